package keeper_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/keeper"
)

// site is a store, and the variables with which a job reaches it.
type site struct {
	t     testing.TB
	store string
	env   map[string]string
}

func folderSite(t testing.TB) site {
	return site{t: t, store: filepath.Join(t.TempDir(), "history"), env: map[string]string{}}
}

func registrySite(t testing.TB, role gitlabtest.Role) (site, *gitlabtest.Server) {
	server := gitlabtest.New(t)
	server.Project.SetRole(server.Bot, role)
	server.Project.UseObjectStore(t)
	return site{t, "gitlab", map[string]string{"CI_API_V4_URL": server.APIURL, "CI_PROJECT_ID": "42", "CI_JOB_TOKEN": server.Bot.JobToken}}, server
}

func inEveryStore(t *testing.T, test func(*testing.T, site)) {
	t.Run("folder", func(t *testing.T) { test(t, folderSite(t)) })
	t.Run("registry", func(t *testing.T) {
		s, _ := registrySite(t, gitlabtest.Maintainer)
		test(t, s)
	})
	t.Run("influxdb", func(t *testing.T) { test(t, site{t, testenv.InfluxDB(t) + "?bucket=history", map[string]string{}}) })
}

func (s site) with(name, value string) site {
	s.env = maps.Clone(s.env)
	s.env[name] = value
	return s
}

func (s site) call(command string, args ...string) testenv.Result {
	return testenv.Call(s.t, keeper.Main, s.env, append([]string{command, "--store", s.store}, args...)...)
}

// want runs a command, and checks its exit code and a part of what it says.
func (s site) want(code int, says, command string, args ...string) testenv.Result {
	s.t.Helper()
	got := s.call(command, args...)
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, says) {
		s.t.Fatalf("%s %q: want exit %d and %q, got %+v", command, args, code, says, got)
	}
	return got
}

func sha(n int) string { return fmt.Sprintf("%08x%032d", n, 0) }

func commitTime(n int) string {
	return time.Date(2025, time.January, 1, 0, n, 0, 0, time.UTC).Format(time.RFC3339)
}

// results writes those of a run with a latency.
func results(t testing.TB, ms float64, edits ...func(*artifact.Results)) string {
	t.Helper()
	r := &artifact.Results{Subject: artifact.Subject{Component: "shop"}, Tests: []artifact.Test{{
		Name: "search", Variant: artifact.Head, Requests: new(int64(600)), SuccessRate: new(1.0), TTFB: &artifact.Stats{Med: &ms},
	}}}
	for _, edit := range edits {
		edit(r)
	}
	path := filepath.Join(t.TempDir(), "results.json")
	if err := artifact.Write(path, r); err != nil {
		t.Fatal(err)
	}
	return path
}

// commit gives the arguments that record commit n, whose latency is n.
func commit(t testing.TB, n int, more ...string) []string {
	return append(more, "--commit", sha(n), "--commit-time", commitTime(n), results(t, float64(n)))
}

func (s site) record(n int, more ...string) {
	s.t.Helper()
	s.want(0, "Recorded", "update", commit(s.t, n, more...)...)
}

func (s site) get(args ...string) *artifact.Baseline {
	s.t.Helper()
	out := filepath.Join(s.t.TempDir(), "baseline.json")
	s.want(0, "aseline", "get", append(args, "--out", out)...)
	var baseline artifact.Baseline
	if err := artifact.Read(out, &baseline); err != nil {
		s.t.Fatal(err)
	}
	return &baseline
}

// wantLevels checks the latencies of the baseline's runs, given as "[1 2]".
func (s site) wantLevels(want string, args ...string) *artifact.Baseline {
	s.t.Helper()
	baseline := s.get(args...)
	var levels []float64
	for _, run := range baseline.Runs {
		levels = append(levels, run.Tests[0].Figures[artifact.MetricTTFBMed])
	}
	if got := fmt.Sprint(levels); got != want {
		s.t.Errorf("get %q: got %s, want %s", args, got, want)
	}
	return baseline
}

func git(t *testing.T, date string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_COMMITTER_DATE=" + date}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
