package cperf_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gitlab.com/cperf/cperf/tools/cperf"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// initAndRun loads a handler with the script that init writes for a repository.
func initAndRun(t *testing.T, archive string, handler http.HandlerFunc) (run testenv.Result, names []string) {
	t.Helper()
	testenv.Tool(t, "k6")
	server, dir := httptest.NewServer(handler), repository(t, archive)
	defer server.Close()
	expect(t, testenv.Call(t, cperf.Main, nil, "init", "--url", server.URL, dir), 0)
	run = testenv.Call(t, cperf.Main, nil, "run", "--out", filepath.Join(dir, "out"), dir)
	var results artifact.Results
	if err := artifact.Read(filepath.Join(dir, "out", artifact.ResultsFile), &results); err != nil {
		t.Fatal(err)
	}
	for _, test := range results.Tests {
		for _, name := range test.Names {
			names = append(names, name.Name)
		}
	}
	slices.Sort(names)
	return run, names
}

func TestADocumentsTextReachesTheServiceAsText(t *testing.T) {
	t.Parallel()
	const odd = "'\"`$\\ */ \u2028 é"
	value := odd + "${x}\n&=#"
	quoted, _ := json.Marshal(value)
	document := `{"openapi": "3.1.0", "servers": [{"url": "https://example.invalid/v1/"}], "paths": {
		` + strconv.Quote("/a"+odd) + `: {"get": {"parameters": [{"name": "q", "in": "query", "required": true, "example": ` + string(quoted) + `}]}},
		"/gone/{id}": {"get": {"parameters": [{"name": "id", "in": "path", "example": 7}]}},
		"/left\nthrow 1\u2028throw 2": {"get": {"deprecated": true}}}}`
	var seen sync.Map
	run, names := initAndRun(t, "-- docs/spec.json --\n"+document, func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.URL.Path, r.URL.Query().Get("q"))
		if !strings.HasPrefix(r.URL.Path, "/v1/a") {
			http.NotFound(w, r)
		}
	})
	expect(t, run, 0, `\| api .*100%.* Passed`)
	if got, _ := seen.Load("/v1/a" + odd); got != value {
		t.Errorf("the service got q=%q, want %q", got, value)
	}
	if want := []string{"GET /a" + odd, "GET /gone/{id}"}; !slices.Equal(names, want) {
		t.Errorf("request names %q, want %q", names, want)
	}
}

func TestTheStarterScriptIsGreenOnlyForAPathThatWorks(t *testing.T) {
	t.Parallel()
	for status, code := range map[int]int{http.StatusOK: 0, http.StatusInternalServerError: 1, http.StatusNotFound: 3} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			run, names := initAndRun(t, "", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/healthz" {
					w.WriteHeader(status)
				} else {
					http.NotFound(w, r)
				}
			})
			if expect(t, run, code); status == http.StatusNotFound {
				expect(t, run, code, "none of the paths in smoke.js")
			} else if !slices.Equal(names, []string{"GET /healthz"}) {
				t.Errorf("measured %q, want /healthz alone", names)
			}
		})
	}
}
