package keeper_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/keeper"
)

const beKeeper = "CPERF_TEST_BE_KEEPER"

// TestMain lets the test binary stand in for baseline-keeper, as a process that can be killed.
func TestMain(m *testing.M) {
	if os.Getenv(beKeeper) != "" {
		entry.Run(keeper.Main)
	}
	m.Run()
}

// process returns an update that runs after a line of shell.
func (s site) process(prelude string, args []string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-c", prelude + `; exec "$0" "$@"`, os.Args[0], "update", "--store", s.store}, args...)...)
	cmd.Env = []string{beKeeper + "=1"}
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// updateHalfWay stops an update of commit n in the middle of writing its record.
func (s site) updateHalfWay(n int) {
	long := func(r *artifact.Results) { r.JobURL = strings.Repeat("x", 4000) }
	args := []string{"--commit", sha(n), "--commit-time", commitTime(n), results(s.t, float64(n), long)}
	server, err := url.Parse(s.store)
	if s.store == "gitlab" {
		server, err = url.Parse(s.env["CI_API_V4_URL"])
	}
	if err != nil || server.Host == "" {
		// The kernel ends the write after 512 bytes.
		if out, err := s.process("ulimit -f 1", args).CombinedOutput(); err == nil || !bytes.Contains(out, []byte("too large")) {
			s.t.Errorf("the write was not cut short: %v\n%s", err, out)
		}
		// A killed writer could not have removed its draft.
		if err := os.WriteFile(filepath.Join(s.store, "shop", ".draft-1"), []byte(`{"schema_ver`), 0o644); err != nil {
			s.t.Error(err)
		}
		return
	}

	// A proxy passes on half of the record, and then kills the writer.
	victim := make(chan *os.Process, 1)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
	relay.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut || strings.HasSuffix(r.URL.Path, "/write") {
			body, _ := io.ReadAll(r.Body)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body[:len(body)/2])), int64(len(body))
			defer (<-victim).Kill() //nolint:errcheck // the exit status shows whether it died
		}
		relay.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	s = s.with("CI_API_V4_URL", proxy.URL+"/api/v4")
	s.store = strings.Replace(s.store, "http://"+server.Host, proxy.URL, 1)
	cmd := s.process(":", args)
	if err := cmd.Start(); err != nil {
		s.t.Error(err)
		return
	}
	victim <- cmd.Process
	if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		s.t.Errorf("the writer was not killed: %v", err)
	}
}

func TestConcurrentUpdatesLoseNothingAndAKilledOneLeavesNothing(t *testing.T) {
	test := func(t *testing.T, s site) {
		var writers sync.WaitGroup
		var all []int
		for i, n := range rand.New(rand.NewPCG(1, 2)).Perm(20) {
			all = append(all, i+1)
			cmd := s.process(":", commit(t, n+1))
			writers.Go(func() {
				if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("warning")) {
					t.Errorf("commit %d: %v\n%s", n+1, err, out)
				}
			})
		}
		writers.Go(func() { s.updateHalfWay(21) })
		writers.Wait()
		if top := s.wantLevels(fmt.Sprint(all)).Commit; top != sha(20) {
			t.Errorf("%s is on top", top)
		}
		s.record(21)
		s.wantLevels(fmt.Sprint(append(all, 21)))
	}
	inEveryStore(t, test)
	t.Run("registry without duplicates or deletes", func(t *testing.T) {
		s, server := registrySite(t, gitlabtest.Developer)
		server.Project.ConfigureRegistry(gitlabtest.RegistrySettings{ForbidDuplicates: true})
		test(t, s)
	})
}
