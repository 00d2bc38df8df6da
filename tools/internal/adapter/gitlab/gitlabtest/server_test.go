package gitlabtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const notesPath = "/api/v4/projects/team%2Fshop/merge_requests/7/notes"

func send(t *testing.T, s *Server, method, path, header, token, body string) int {
	t.Helper()
	payload, err := json.Marshal(map[string]string{"body": body})
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(string(payload)))
	request.Header.Set(header, token)
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	return response.Code
}

func TestRefusesWhatGitLabRefuses(t *testing.T) {
	testenv.Slow(t, "sends a note of the largest size")
	s := New(t)
	own := fmt.Sprint(notesPath, "/", s.MergeRequest.AddNote(Note{Author: s.Bot, Body: "mine"}))
	other := fmt.Sprint(notesPath, "/", s.MergeRequest.AddNote(Note{Author: s.AddUser("author", ScopeAPI), Body: "theirs"}))
	const access, job = "Private-Token", "Job-Token"
	for _, c := range []struct {
		name, method, path, header, token, body string
		want                                    int
	}{
		{"no token", http.MethodGet, notesPath, access, "", "", 401},
		{"a job token lists", http.MethodGet, notesPath, job, s.Bot.JobToken, "", 200},
		{"a job token writes", http.MethodPost, notesPath, job, s.Bot.JobToken, "text", 401},
		{"a job token asks for its user", http.MethodGet, "/api/v4/user", job, s.Bot.JobToken, "", 401},
		{"blank", http.MethodPost, notesPath, access, s.Bot.Token, " \n", 400},
		{"at the limit", http.MethodPut, own, access, s.Bot.Token, strings.Repeat("é", MaxNoteCharacters), 200},
		{"too long to create", http.MethodPost, notesPath, access, s.Bot.Token, strings.Repeat("x", MaxNoteCharacters+1), 400},
		{"too long to edit", http.MethodPut, own, access, s.Bot.Token, strings.Repeat("x", MaxNoteCharacters+1), 400},
		{"editing another's", http.MethodPut, other, access, s.Bot.Token, "text", 403},
		{"deleting another's", http.MethodDelete, other, access, s.Bot.Token, "", 403},
		{"only commands", http.MethodPost, notesPath, access, s.Bot.Token, "/close", 202},
		{"an edit to only commands", http.MethodPut, own, access, s.Bot.Token, "/close", 200},
		{"which deleted the note", http.MethodPut, own, access, s.Bot.Token, "text", 404},
	} {
		if got := send(t, s, c.method, c.path, c.header, c.token, c.body); got != c.want {
			t.Errorf("%s: status %d, want %d", c.name, got, c.want)
		}
	}
}

func TestRecordsWhatATextSetsOff(t *testing.T) {
	for text, want := range map[string][]string{
		"text\r\n/MERGE now":             {"/merge"},
		"see /merge, me@example.com":     nil,
		"```\n/merge @all\n```":          nil,
		"````\n```\n/merge\n````\n@all":  {"@all"},
		"```\n```\n/close\n```":          {"/close"},
		"`@all` ``a ` #1`` \\@all":       nil,
		"`a`` @all":                      {"@all"},
		"&#64;all fixes #1 and !2":       {"@all", "#1", "!2"},
		"| `@all |x|` |":                 {"@all"},
		"| `@all \\|x\\|` |":             nil,
		"[@all](/x) <code>@all</code>":   nil,
		"<!-- @all --> <b>@everyone</b>": {"@everyone"},
	} {
		s := New(t)
		send(t, s, http.MethodPost, notesPath, "Private-Token", s.Bot.Token, text)
		if got := s.Effects(); !slices.Equal(got, want) {
			t.Errorf("%q set off %q, want %q", text, got, want)
		}
	}
}
