package gitlab_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

var mergeRequest = gitlab.MergeRequest{Project: gitlabtest.ProjectPath, IID: gitlabtest.MergeRequestIID}

func connect(t *testing.T, config gitlab.Config) *gitlab.Client {
	t.Helper()
	client, err := gitlab.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func start(t *testing.T) (*gitlabtest.Server, *gitlab.Client) {
	t.Helper()
	server := gitlabtest.New(t)
	return server, connect(t, gitlab.Config{APIURL: server.APIURL, Token: server.Bot.Token + "\r\n"})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestThereIsNoDefaultHost(t *testing.T) {
	for _, address := range []string{"", "localhost/api/v4", "/api/v4", "http://", "ftp://127.0.0.1", "http://me:hunter2@127.0.0.1"} {
		_, err := gitlab.New(gitlab.Config{APIURL: address, Token: "token"})
		wantError(t, err, "CI_API_V4_URL")
		if entry.ExitCode(err) != entry.ExitBadInput || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q: exit %d, %v", address, entry.ExitCode(err), err)
		}
	}
}

func TestNotesAreReadPastShortAndEmptyPages(t *testing.T) {
	server, client := start(t)
	for i := range 320 {
		server.MergeRequest.AddNote(gitlabtest.Note{Author: server.Bot, Body: fmt.Sprint(i), Hidden: i >= 90 && i < 200, System: i == 0})
	}
	notes, err := client.Notes(t.Context(), mergeRequest)
	if err != nil || len(notes) != 209 || notes[0].Body != "1" || notes[208].Body != "319" {
		t.Errorf("got %d notes and error %v, want 1-89 and 200-319", len(notes), err)
	}
}

func TestPagingFollowsLinkWithoutItsHost(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the link's host was called") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "1" {
			w.Header().Set("Link", "<"+elsewhere+`/notes?page=2>; rel="next"`)
		}
		fmt.Fprintf(w, `[{"id": %s}]`, r.FormValue("page"))
	})
	notes, err := connect(t, gitlab.Config{APIURL: address, Token: "token"}).Notes(t.Context(), mergeRequest)
	if err != nil || len(notes) != 2 {
		t.Errorf("got %v, %v; want two notes", notes, err)
	}
}

func TestReadsAreRepeatedAndWritesAreNot(t *testing.T) {
	for _, fault := range []gitlabtest.Fault{{Status: 502}, {Status: 429, RetryAfter: "0"}, {Drop: true}} {
		server, client := start(t)
		server.Inject(fault)
		if id, err := client.CurrentUserID(t.Context()); err != nil || id != server.Bot.ID {
			t.Errorf("%+v: read gave %d, %v", fault, id, err)
		}
		server.Inject(fault)
		if err := client.CreateNote(t.Context(), mergeRequest, "text"); err == nil || len(server.Requests()) != 3 {
			t.Errorf("%+v: write gave %v after %v", fault, err, server.Requests())
		}
	}
}

func TestNestedRetriesDoNotMultiply(t *testing.T) {
	server, client := start(t)
	server.Inject(gitlabtest.Fault{Status: 503, RetryAfter: "0", Times: 100})
	err := gitlab.Retry(t.Context(), func() error {
		_, err := client.CurrentUserID(t.Context())
		return err
	})
	wantError(t, err, "503")
	if got := len(server.Requests()); got != 6 {
		t.Errorf("%d requests, want 6", got)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	server, client := start(t)
	server.Inject(gitlabtest.Fault{Status: 429, RetryAfter: "3600"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := gitlab.Retry(ctx, func() error {
		defer cancel()
		return client.CreateNote(ctx, mergeRequest, "text")
	})
	wantError(t, err, "not tried again")
}

func TestASilentServerTimesOut(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	address := serve(t, func(http.ResponseWriter, *http.Request) { <-release })
	client := connect(t, gitlab.Config{APIURL: address, Token: "token", Timeout: 50 * time.Millisecond})
	wantError(t, client.CreateNote(t.Context(), mergeRequest, "text"), "no reply in time")
}

func TestRefusalsSayWhatToChange(t *testing.T) {
	server := gitlabtest.New(t)
	reader := server.AddUser("reader", gitlabtest.ScopeReadAPI)
	server.Project.AddMember(reader)
	for token, want := range map[string]string{
		"expired":           "has not expired",
		server.Bot.JobToken: "a job token will not do",
		reader.Token:        "the api scope",
		server.AddUser("stranger", gitlabtest.ScopeAPI).Token: "is a member of the project",
	} {
		client := connect(t, gitlab.Config{APIURL: server.APIURL, Token: token})
		wantError(t, gitlab.Retry(t.Context(), func() error { return client.CreateNote(t.Context(), mergeRequest, "text") }), want)
	}
	if got := server.Requests(); len(got) != 4 {
		t.Errorf("a refusal was retried: %v", got)
	}
}

func TestAnErrorNeverHoldsTheToken(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"message": "bad token %s"}`, r.Header.Get("Private-Token")), http.StatusBadRequest)
	})
	_, err := connect(t, gitlab.Config{APIURL: address, Token: "hunter2"}).CurrentUserID(t.Context())
	wantError(t, err, "bad token [masked]")
}

func TestAnotherServerIsNotTakenForGitLab(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", "[]", "{}", "null"} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		_, err := connect(t, gitlab.Config{APIURL: address, Token: "token"}).CurrentUserID(t.Context())
		wantError(t, err, "/api/v4")
	}
}

func TestATokenFollowsARedirectOnlyOnItsOwnHost(t *testing.T) {
	tokens := make(chan string, 2)
	store := serve(t, func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Private-Token")
		fmt.Fprint(w, `{"id": 1}`)
	})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusFound)
			return
		}
		tokens <- r.Header.Get("Private-Token")
		http.Redirect(w, r, store, http.StatusFound)
	})
	client := connect(t, gitlab.Config{APIURL: address, Token: "token"})
	if _, err := client.CurrentUserID(t.Context()); err != nil {
		t.Fatal(err)
	}
	if own, other := <-tokens, <-tokens; own != "token" || other != "" {
		t.Errorf("its own host got %q and the other %q", own, other)
	}
	// Followed, this write would become a read, and seem to succeed.
	wantError(t, client.CreateNote(t.Context(), mergeRequest, "text"), "final address")
}

func TestAPrivateAuthorityIsTrustedByItsFile(t *testing.T) {
	fake := gitlabtest.New(t)
	server := httptest.NewTLSServer(fake)
	defer server.Close()
	config := gitlab.Config{APIURL: server.URL, Token: fake.Bot.Token}
	_, err := connect(t, config).CurrentUserID(t.Context())
	wantError(t, err, "CI_SERVER_TLS_CA_FILE")

	config.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	_, err = gitlab.New(config)
	wantError(t, err, "no certificate")

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(config.CAFile, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := connect(t, config).CurrentUserID(t.Context()); err != nil {
		t.Error(err)
	}
}
