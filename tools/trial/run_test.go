package trial

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// TestMain lets the test binary stand in for flag-trial, so that it can be killed.
func TestMain(m *testing.M) {
	if os.Getenv("BE_FLAG_TRIAL") != "" {
		entry.Run(Main)
	}
	m.Run()
}

var flagsBefore = map[string]gitlabtest.Feature{
	"fresh":  {},
	"shared": {Stored: true, Actors: []string{"Project:7"}},
	"ours":   {Stored: true, Actors: []string{"Project:42"}},
}

const (
	quickPlan = "pilot: 10ms\nwindow: 10ms\nsettle: 0s\ncycles: 2\n"
	longPilot = "pilot: 1h\nguardrail: {check_every: 10ms}\n"
)

type fixture struct {
	*gitlabtest.Server
	t           *testing.T
	plan, state string
}

func newFixture(t *testing.T, plan string) *fixture {
	t.Helper()
	dir := t.TempDir()
	f := &fixture{gitlabtest.New(t), t, filepath.Join(dir, "plan.yml"), filepath.Join(dir, "state.json")}
	f.MakeAdministrator(f.Bot)
	f.Project.SetRole(f.Bot, gitlabtest.Developer)
	for name, feature := range flagsBefore {
		f.SetFeature(name, feature)
	}
	writeFile(t, f.plan, "project: team/shop\nflags: [fresh, shared, ours]\n"+plan)
	return f
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) call(code int, said string, args ...string) {
	f.t.Helper()
	got := testenv.Call(f.t, Main, f.Env(), append(args, "--state", f.state)...)
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, said) {
		f.t.Fatalf("%v: want exit %d and %q, got %+v", args, code, said, got)
	}
}

func (f *fixture) wantRestored() {
	f.t.Helper()
	for name, want := range flagsBefore {
		if diff := cmp.Diff(want, f.Feature(name), cmpopts.EquateEmpty()); diff != "" {
			f.t.Errorf("%s was not restored:\n%s", name, diff)
		}
	}
}

func (f *fixture) saved() *state {
	f.t.Helper()
	s, err := place{address: f.state}.mustLoad(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return s
}

func (f *fixture) addPipelines(n int, pipeline gitlabtest.Pipeline) {
	for range n {
		f.Project.AddPipeline(pipeline)
	}
}

func TestATrialAlternatesForOneProjectAndRestores(t *testing.T) {
	f := newFixture(t, quickPlan)
	var seen []string
	f.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/features/shared", Times: 6, Before: func() {
		flag := f.Feature("fresh")
		if flag.On || len(f.saved().Earlier) != 3 {
			t.Error("a flag is on for everyone, or was changed before its state was saved")
		}
		seen = append(seen, strings.Join(flag.Actors, ","))
		f.addPipelines(1, gitlabtest.Pipeline{Duration: time.Millisecond})
	}})
	f.call(0, "The trial is complete", "run", f.plan)
	if diff := cmp.Diff([]string{"Project:42", "", "Project:42", "", "Project:42", ""}, seen); diff != "" {
		t.Error(diff)
	}
	f.wantRestored()
	f.call(0, "Nothing to restore", "restore")
}

func TestWindowsGetTheirPipelinesFigures(t *testing.T) {
	f := newFixture(t, "")
	start := time.Now().Add(-time.Hour)
	f.addPipelines(3, gitlabtest.Pipeline{Created: start.Add(time.Minute), Duration: 90 * time.Second})
	f.addPipelines(1, gitlabtest.Pipeline{Created: start.Add(time.Minute), Duration: time.Second, Status: "failed"})
	f.addPipelines(2, gitlabtest.Pipeline{Created: start.Add(time.Minute), Status: "canceled"})
	f.addPipelines(2, gitlabtest.Pipeline{Created: start.Add(time.Minute), Status: "failed", Ref: "topic"})
	client, err := gitlab.New(gitlab.Config{APIURL: f.APIURL, Token: f.Bot.Token})
	if err != nil {
		t.Fatal(err)
	}
	w := &watch{client, gitlab.Project{ID: gitlabtest.ProjectID, DefaultBranch: "main"}, start, map[int]gitlab.Pipeline{}}
	windows := []window{{Kind: onWindow, Settled: start, End: time.Now()}}
	if err := w.refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := w.record(t.Context(), windows); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]pipelineFigures{defaultBranch: {4, 3, new(90.0)}}, windows[0].Pipelines); diff != "" {
		t.Error(diff)
	}
}

func TestAFallingSuccessRateBacksOutForGood(t *testing.T) {
	for scope, kind := range map[string]gitlabtest.Pipeline{defaultBranch: {}, mergeRequests: {Source: "merge_request_event", Ref: "topic"}} {
		f := newFixture(t, longPilot)
		earlier := kind
		earlier.Created = time.Now().Add(-time.Hour)
		f.addPipelines(40, earlier)
		f.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/features/shared", Before: func() {
			f.addPipelines(12, kind)
			kind.Status = "failed"
			f.addPipelines(8, kind)
		}})
		f.call(1, scope+": 12 of 20 succeeded", "run", f.plan)
		f.wantRestored()
		f.call(1, "backed out", "run", "--step", f.plan)
		if windows := f.saved().Windows; len(windows) != 1 {
			t.Errorf("the trial went on: %+v", windows)
		}
	}
}

func TestTheGuardrailTellsAFallFromChance(t *testing.T) {
	rail := config.Guardrail{MaxDropPoints: 10, MinPipelines: 20}
	for _, c := range []struct {
		succeeded, failed int
		broken            bool
	}{{0, 0, false}, {0, 1, false}, {3, 2, false}, {0, 5, true}, {16, 4, false}, {15, 5, true}, {500, 5, false}, {500, 10, true}} {
		exposed := make([]gitlab.Pipeline, c.succeeded+c.failed)
		for i := range c.succeeded {
			exposed[i].Status = "success"
		}
		if got := fall(rail, exposed, pipelineFigures{Finished: 100, Succeeded: 90}); (got != "") != c.broken {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestASignalRestoresAndAKillIsRestoredFromTheState(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		f := newFixture(t, longPilot)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		process := exec.CommandContext(ctx, os.Args[0], "run", "--state", f.state, f.plan)
		process.Env, process.Stderr = []string{"BE_FLAG_TRIAL=1", "CI_API_V4_URL=" + f.APIURL, "CPERF_GITLAB_TOKEN=" + f.Bot.Token}, io.Discard
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		for len(f.Feature("shared").Actors) < 2 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		if err := process.Process.Signal(signal); err != nil || process.Wait() == nil {
			t.Fatalf("%v: the run ended well, or not by the signal: %v", signal, err)
		}
		if signal == syscall.SIGKILL {
			if len(f.Feature("fresh").Actors) != 1 {
				t.Fatal("the kill left nothing to restore")
			}
			f.call(0, "as they were before", "restore")
		}
		f.wantRestored()
		if w := f.saved().Windows[0]; w.End.IsZero() || !w.Settled.IsZero() {
			t.Errorf("the broken window is %+v", w)
		}
	}
}

func TestAnErrorRestoresAndAFailedRestoreIsMadeUpFor(t *testing.T) {
	f := newFixture(t, quickPlan)
	f.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/features/shared", Before: func() {
		f.Inject(gitlabtest.Fault{PathSuffix: "/pipelines", Status: http.StatusForbidden})
		f.Inject(gitlabtest.Fault{PathSuffix: "/features/fresh", Status: http.StatusForbidden})
	}})
	f.call(3, "the flags may still be on", "run", f.plan)
	if len(f.Feature("shared").Actors) != 1 {
		t.Error("one flag's failure kept another on")
	}
	writeFile(t, f.plan, "flags: [")
	f.call(2, "plan.yml", "run", f.plan)
	f.wantRestored()
}

func TestStepsKeepTheirStateInThePackageRegistry(t *testing.T) {
	f := newFixture(t, quickPlan)
	f.state = "gitlab:demo"
	for _, said := range []string{"Step 1 of 4", "Step 2 of 4", "Step 3 of 4", "is complete", "is complete"} {
		f.call(0, said, "run", "--step", f.plan)
		f.wantRestored()
	}
}

func TestNoFlagIsTouchedUnlessAllIsWell(t *testing.T) {
	for said, spoil := range map[string]func(*fixture){
		"for everyone":         func(f *fixture) { f.SetFeature("shared", gitlabtest.Feature{Stored: true, On: true}) },
		"by default":           func(f *fixture) { f.SetFeature("shared", gitlabtest.Feature{DefaultOn: true}) },
		"percentage_of_actors": func(f *fixture) { f.SetFeature("shared", gitlabtest.Feature{Stored: true, PercentOfActors: 25}) },
		"no feature flag typo": func(f *fixture) { writeFile(t, f.plan, "project: team/shop\nflags: [fresh, typo]") },
		"names no project":     func(f *fixture) { writeFile(t, f.plan, "flags: [fresh]") },
		"one project's full":   func(f *fixture) { writeFile(t, f.plan, "project: a/b,c/d\nflags: [fresh]") },
		"plan.yml:3":           func(f *fixture) { writeFile(t, f.plan, "project: team/shop\nflags: fresh\nwindwo: 1h") },
		"over 3h":              func(f *fixture) { writeFile(t, f.plan, "project: team/shop\nflags: fresh\nwindow: 12h") },
		"not the state":        func(f *fixture) { f.state = f.plan },
		"could not be saved": func(f *fixture) {
			f.state = "gitlab:x"
			f.Inject(gitlabtest.Fault{Method: http.MethodPut, Status: 403})
		},
	} {
		f := newFixture(t, quickPlan)
		spoil(f)
		code := entry.ExitBadInput
		if f.state == "gitlab:x" {
			code = entry.ExitNotMeasured
		}
		f.call(code, said, "run", f.plan)
		if requests := strings.Join(f.Requests(), "\n"); strings.Contains(requests, "POST") {
			t.Errorf("%s:\n%s", said, requests)
		}
	}
}
