package git

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// faultyOrigin returns a shallow clone, a commit that it lacks, and how many
// requests its origin has failed. That fails a number of them, and then works.
func faultyOrigin(t *testing.T, faults int64, fail http.HandlerFunc) (clone, lacking string, failed *atomic.Int64) {
	ownConfig(t, "")
	t.Setenv("no_proxy", "127.0.0.1")
	usual := firstPause
	firstPause = time.Millisecond
	t.Cleanup(func() { firstPause = usual })
	origin, commits := history(t, 2)
	backend := &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + origin, "GIT_HTTP_EXPORT_ALL=1"}}
	failed = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if failed.Load() == faults {
			backend.ServeHTTP(w, r)
			return
		}
		failed.Add(1)
		fail(w, r)
	}))
	t.Cleanup(server.Close)
	clone = shallowClone(t, origin)
	do(t, clone, "remote", "set-url", "origin", server.URL+"/.git")
	return clone, commits[0], failed
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func TestFetchOutlastsAPassingFault(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"502": answer(http.StatusBadGateway), "429": answer(http.StatusTooManyRequests),
		"a cut connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			clone, lacking, _ := faultyOrigin(t, fetchTries-1, fail)
			if sha, err := Fetch(t.Context(), clone, lacking); sha != lacking {
				t.Errorf("got %q, %v", sha, err)
			}
		})
	}
}

func TestFetchSaysWhatFailedAndRepeatsNoRefusal(t *testing.T) {
	for status, want := range map[int]struct {
		text  string
		tries int64
	}{http.StatusBadGateway: {"502 (tried 5 times)", fetchTries}, http.StatusForbidden: {"403", 1}} {
		clone, lacking, failed := faultyOrigin(t, 100, answer(status))
		_, err := Fetch(t.Context(), clone, lacking)
		if err == nil || !strings.Contains(err.Error(), want.text) || !strings.Contains(err.Error(), lacking) || failed.Load() != want.tries {
			t.Errorf("%d tries, and the error %v", failed.Load(), err)
		}
	}
}

func TestACallEndsAtItsDeadline(t *testing.T) {
	clone, lacking, _ := faultyOrigin(t, 1, func(http.ResponseWriter, *http.Request) { time.Sleep(500 * time.Millisecond) })
	stalled := fetchCall(clone, lacking)
	stalled.timeout = 100 * time.Millisecond
	if _, err := stalled.run(t.Context()); err == nil || !strings.Contains(err.Error(), "not finished after 100ms") {
		t.Errorf("got %v", err)
	}
}
