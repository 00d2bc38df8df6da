package seeder_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/cperf"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// runPack runs cperf as a user who can only read. A busy machine may break a limit.
func (g *instance) runPack(folder, token string, args ...string) (results artifact.Results) {
	g.t.Helper()
	out := g.t.TempDir()
	args = append([]string{"run", "--k6", testenv.Tool(g.t, "k6"), "--out", out, "--secret", "GITLAB_READ_TOKEN", folder}, args...)
	got := testenv.Call(g.t, cperf.Main, map[string]string{"GITLAB_READ_TOKEN": token}, args...)
	if err := artifact.Read(filepath.Join(out, artifact.ResultsFile), &results); err != nil || got.Code > 1 {
		g.t.Fatalf("%v: %+v", err, got)
	}
	g.t.Log(got.Stdout)
	return results
}

func TestAThousandJobsAreSeededReadAndRemoved(t *testing.T) {
	testenv.Tool(t, "k6")
	g := newInstance(t)
	reader := g.AddUser("reader", gitlabtest.ScopeReadAPI)
	g.JoinGroup(reader)
	g.expect(0, "holds 20 pipelines, 1000 jobs", g.seedArgs("--pipelines=20", "--jobs=50", "--public")...)
	g.checkSeeded(20, 1000)
	folder := filepath.Join(t.TempDir(), "ci-api")
	g.expect(0, "cperf run --secret GITLAB_READ_TOKEN", "pack", "--seed", g.out, folder)

	seeding := len(g.Requests())
	tests := g.runPack(folder, reader.Token, "--set=RATE=50", "--set=DURATION=1s").Tests
	for _, test := range tests {
		if test.SuccessRate == nil || *test.SuccessRate != 1 || len(test.Thresholds) == 0 {
			t.Errorf("%s must succeed and have limits: %+v", test.Name, test)
		}
	}
	if len(tests) != 8 {
		t.Errorf("want five endpoints, two pages and the mix, got %d tests", len(tests))
	}
	singles := len(g.Requests())
	g.runPack(folder, reader.Token, "--test=mix", "--set=RATE=100", "--set=DURATION=3s")
	checkMix(t, g.Requests()[singles:])
	for _, request := range g.Requests()[seeding:] {
		if !strings.HasPrefix(request, "GET ") {
			t.Errorf("the pack sent %s", request)
		}
	}
	g.checkCleaned()
}

// checkMix counts what the server saw.
func checkMix(t *testing.T, requests []string) {
	t.Helper()
	shares := map[string]float64{"jobs/N/trace": 32, "pipelines": 9.5, "jobs/N": 7, "pipelines/N/jobs": 4, "jobs/N/artifacts": 1.4}
	number, counts, distinct, total := regexp.MustCompile(`\d+`), map[string]float64{}, map[string]bool{}, 0.0
	for _, request := range requests {
		if endpoint, ok := strings.CutPrefix(number.ReplaceAllString(request, "N"), "GET /api/vN/projects/N/"); ok {
			counts[endpoint]++
			distinct[request], total = true, total+1
		}
	}
	if total == 0 || float64(len(distinct)) < total/2 {
		t.Fatalf("%v requests went to %d addresses", total, len(distinct))
	}
	for endpoint, share := range shares {
		got, want := 100*counts[endpoint]/total, 100*share/53.9
		if t.Logf("%s: %.1f%% of %v, for %.1f%%", endpoint, got, total, want); math.Abs(got-want) > 2 {
			t.Errorf("%s is more than 2 points from its share", endpoint)
		}
	}
}

func TestThePackOfAPrivateProjectHasNoWebPages(t *testing.T) {
	g := newInstance(t)
	g.expect(0, "holds", g.seedArgs()...)
	folder := t.TempDir()
	g.expect(0, "seed with --public", "pack", "--seed", g.out, folder)
	if scripts, _ := filepath.Glob(filepath.Join(folder, "k6-test", "*.js")); len(scripts) != 6 {
		t.Errorf("want five endpoints and the mix, got %v", scripts)
	}
	g.expect(2, "not an empty folder", "pack", "--seed", g.out, folder)
}

func TestTheSignInPageIsNoSuccess(t *testing.T) {
	g := newInstance(t)
	g.expect(0, "holds", g.seedArgs()...)
	record := g.record()
	record.Public = true
	if err := artifact.Write(g.out, &record); err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	g.expect(0, "Wrote", "pack", "--seed", g.out, folder)
	for _, name := range []string{"job", "job_artifacts", "job_trace", "list_pipelines", "mix", "pipeline_jobs", "web_pipelines"} {
		if err := os.Remove(filepath.Join(folder, "k6-test", name+".js")); err != nil {
			t.Fatal(err)
		}
	}
	test := g.runPack(folder, "unused-token", "--set=DURATION=1s").Tests[0]
	if test.SuccessRate == nil || *test.SuccessRate != 0 {
		t.Errorf("redirects passed for pages: %+v", test)
	}
}
