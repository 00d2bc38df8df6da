package seeder_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/seeder"
)

const (
	projectPath = gitlabtest.Group + "/ci-load"
	// asCommand makes the test binary ci-seeder, so that it can be sent signals.
	asCommand = "RUN_AS_CI_SEEDER"
)

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		entry.Run(seeder.Main)
	}
	m.Run()
}

// instance is a GitLab with real runners of every kind, and a place for seed.json.
type instance struct {
	*gitlabtest.Server
	t   *testing.T
	env map[string]string
	out string
}

func newInstance(t *testing.T) *instance {
	t.Parallel()
	server := gitlabtest.New(t)
	server.AddRunner(gitlabtest.Runner{Kind: gitlabtest.InstanceRunner, Tags: []string{"docker", "linux"}})
	env := server.Env()
	env["CPERF_SEED_PROJECT"] = projectPath
	return &instance{server, t, env, filepath.Join(t.TempDir(), artifact.SeedFile)}
}

// seedArgs ask for 3 pipelines of 4 jobs, unless later flags say otherwise.
func (g *instance) seedArgs(more ...string) []string {
	return append([]string{"seed", "--out", g.out, "--pipelines=3", "--jobs=4", "--trace-size=2KiB", "--artifact-size=1KiB"}, more...)
}

func (g *instance) expect(code int, text string, args ...string) {
	g.t.Helper()
	if got := testenv.Call(g.t, seeder.Main, g.env, args...); got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		g.t.Fatalf("%v: want exit %d and %q, got %+v", args, code, text, got)
	}
}

func (g *instance) client(user *gitlabtest.User) *gitlab.Client {
	g.t.Helper()
	client, err := gitlab.New(gitlab.Config{APIURL: g.APIURL, Token: user.Token})
	if err != nil {
		g.t.Fatal(err)
	}
	return client
}

func (g *instance) seeded() *gitlabtest.Project { return g.Projects()[1] }

// atRequest lets some matching requests pass before the fault befalls one.
func (g *instance) atRequest(passing int, fault gitlabtest.Fault) {
	if passing > 0 {
		g.Inject(gitlabtest.Fault{Method: fault.Method, PathSuffix: fault.PathSuffix, Times: passing})
	}
	g.Inject(fault)
}

func (g *instance) record() (record artifact.Seeded) {
	g.t.Helper()
	if err := artifact.Read(g.out, &record); err != nil {
		g.t.Fatal(err)
	}
	return record
}

// checkSeeded holds seed.json against what the server has.
func (g *instance) checkSeeded(pipelines, jobs int) {
	g.t.Helper()
	record, listed, held := g.record(), map[int]int{}, map[int]int{}
	for _, pipeline := range record.Pipelines {
		for _, job := range pipeline.Jobs {
			listed[job] = pipeline.ID
		}
	}
	for _, job := range g.seeded().Jobs() {
		held[job.ID] = job.Pipeline
		if job.Status != "success" || len(job.Trace) != record.TraceBytes || len(job.Archive) != record.ArtifactBytes {
			g.t.Fatalf("job %d is %s with a trace of %d bytes and an archive of %d", job.ID, job.Status, len(job.Trace), len(job.Archive))
		}
	}
	if diff := cmp.Diff(held, listed); diff != "" || !record.Complete || len(held) != jobs || len(g.seeded().Pipelines()) != pipelines {
		g.t.Fatalf("%d jobs in %d pipelines, complete: %t\n%s", len(held), len(g.seeded().Pipelines()), record.Complete, diff)
	}
	g.checkIdle()
}

func (g *instance) checkIdle() {
	g.t.Helper()
	if offers, runners := g.Offers(), g.Registered(); len(offers)+len(runners) > 0 {
		g.t.Fatalf("offered to real runners: %v; runners left: %v", offers, runners)
	}
}

func (g *instance) checkCleaned() {
	g.t.Helper()
	g.expect(0, "Deleted "+projectPath, "clean")
	if left := g.Projects(); len(left) != 1 || left[0] != g.Project {
		g.t.Fatalf("%d projects are left", len(left))
	}
	g.checkIdle()
}
