package timer_test

import (
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const (
	generated = "--generate=small"
	ownConfig = "--ref=main"
	create    = "/pipeline"
	// lenient keeps a busy machine from missing the target.
	lenient = "--target=50s"
)

// instance is a GitLab whose project has a real job, and a pipeline that is not the probe's.
type instance struct {
	*gitlabtest.Server
	t       *testing.T
	env     map[string]string
	foreign []int
}

func newInstance(t *testing.T) *instance {
	t.Parallel()
	g := &instance{Server: gitlabtest.New(t), t: t}
	g.Project.SetRole(g.Bot, gitlabtest.Owner)
	g.Project.PutFiles("main", map[string]string{".gitlab-ci.yml": "deploy: {script: ship}"})
	g.addForeign()
	g.env = g.Env()
	g.env["CPERF_TIMER_PROJECT"], g.env["CPERF_TIMER_PER_MINUTE"] = gitlabtest.ProjectPath, "60000"
	return g
}

func (g *instance) addForeign() {
	g.foreign = append(g.foreign, g.Project.AddPipeline(gitlabtest.Pipeline{Source: "api", User: g.Bot}))
}

// delays makes the next creations take these times, and those after them none.
func (g *instance) delays(times ...time.Duration) {
	g.Project.ConfigureCreation(gitlabtest.Creation{Delay: func() (delay time.Duration) {
		if len(times) > 0 {
			delay, times = times[0], times[1:]
		}
		return delay
	}})
}

func (g *instance) probe(code int, args ...string) outcome {
	g.t.Helper()
	o := run(g.t, g.env, code, append([]string{"probe"}, args...)...)
	g.checkNothingIsLeft()
	return o
}

func (g *instance) checkNothingIsLeft() {
	g.t.Helper()
	var pipelines []int
	for _, pipeline := range g.Project.Pipelines() {
		pipelines = append(pipelines, pipeline.ID)
	}
	if branches := g.Project.Branches(); !slices.Equal(pipelines, g.foreign) || len(branches) != 1 {
		g.t.Errorf("branches %v and pipelines %v, want main and %v", branches, pipelines, g.foreign)
	}
}

func (g *instance) sent(method, suffix string) int {
	return len(slices.DeleteFunc(g.Requests(), func(r string) bool { return !strings.HasPrefix(r, method) || !strings.HasSuffix(r, suffix) }))
}

// A sample is its delay plus the machine's overhead, so no figure may read low,
// and none may read higher than the overhead that the whole run had room for.
func TestTheProbeRecoversKnownPercentiles(t *testing.T) {
	testenv.Slow(t, "waits for a hundred delayed replies")
	g := newInstance(t)
	var delays []time.Duration
	for ms, count := range map[int]int{5: 40, 20: 50, 120: 8, 400: 3} {
		delays = append(delays, slices.Repeat([]time.Duration{time.Duration(ms) * time.Millisecond}, count)...)
	}
	slices.Sort(delays)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(delays), func(i, j int) { delays[i], delays[j] = delays[j], delays[i] })
	g.delays(delays...)
	// Cancelling is no part of a sample.
	g.Inject(gitlabtest.Fault{PathSuffix: "/cancel", Times: 101, Before: func() { time.Sleep(10 * time.Millisecond) }})
	start := time.Now()
	o := g.probe(entry.ExitGate, generated, "--count=101", "--target=399ms")
	spare := time.Since(start).Seconds()*1000 - 3360 - 101*10
	got := figures(o.head(total))
	for i, want := range []struct {
		name string
		// samples is how many must be late to move the figure.
		ms, samples float64
	}{{"mean", 3360.0 / 101, 101}, {"p50", 20, 40}, {"p95", 120, 3}, {"p99", 400, 2}} {
		t.Logf("%s: %.1f ms, set to %.1f", want.name, got[i+1], want.ms)
		if got[i+1] < want.ms || got[i+1] > want.ms+spare/want.samples {
			t.Errorf("%s is off; the run had %.0f ms to spare", want.name, spare)
		}
	}
	if got[0] != 101 || g.sent("POST", create) != 101 || g.sent("POST", "/cancel") != 101 || len(g.Offers()) > 0 || strings.Contains(o.text, "too few") {
		t.Errorf("%v samples of %d requests, offers %v\n%s", got[0], g.sent("POST", create), g.Offers(), o.text)
	}
}

func TestGeneratedConfigurationsHaveTheirSizeAndTargetAndRunNothing(t *testing.T) {
	for args, want := range map[string]struct {
		jobs   int
		target string
	}{"--generate=small": {5, "p(99)<=400"}, "--generate=large": {500, "p(99)<=5000"}, "--jobs=30 --includes=7": {30, "p(99)<=5000"}} {
		t.Run(args, func(t *testing.T) {
			g := newInstance(t)
			var jobs atomic.Int64
			g.Inject(gitlabtest.Fault{PathSuffix: "/cancel", Before: func() { jobs.Store(int64(len(g.Project.Jobs()))) }})
			// A failed request misses any target, whatever the machine's speed.
			g.Inject(gitlabtest.Fault{PathSuffix: create, Status: http.StatusBadGateway, AfterWrite: true})
			test := g.probe(entry.ExitGate, append(strings.Fields(args), "--count=2")...).says("too few samples for a p99").head(total)
			if int(jobs.Load()) != want.jobs || test.Thresholds[0].Expression != want.target || len(g.Offers()) > 0 {
				t.Errorf("%d jobs, the target %s, offers %v", jobs.Load(), test.Thresholds[0].Expression, g.Offers())
			}
		})
	}
}

func TestATimeoutCountsAsSlow(t *testing.T) {
	for _, mode := range []string{generated, ownConfig} {
		t.Run(mode, func(t *testing.T) {
			g := newInstance(t)
			g.delays(0, 700*time.Millisecond)
			test := g.probe(entry.ExitGate, mode, "--count=4", "--timeout=500ms", "--target=400ms").says("of 4 creations timed out").head(total)
			if *test.Requests != 4 || *test.Duration.Max < 700 || *test.SuccessRate > 0.75 {
				t.Errorf("%d samples, up to %v ms, success rate %v", *test.Requests, *test.Duration.Max, *test.SuccessRate)
			}
		})
	}
}

func TestALintDryRunCreatesNothing(t *testing.T) {
	for _, mode := range []string{generated, ownConfig} {
		t.Run(mode, func(t *testing.T) {
			g := newInstance(t)
			g.Project.SetRole(g.Bot, gitlabtest.Developer)
			g.delays(30*time.Millisecond, 30*time.Millisecond, 30*time.Millisecond)
			test := g.probe(entry.ExitOK, mode, lenient, "--lint", "--count=3").says("it reads low").head(total + "_dry_run")
			if *test.Duration.Min < 30 || g.sent("", "/ci/lint") != 3 || g.sent("POST", "") != g.sent("POST", "/ci/lint") {
				t.Errorf("from %v ms, with the requests %v", *test.Duration.Min, g.Requests())
			}
		})
	}
}

func TestTheProbeKeepsItsPace(t *testing.T) {
	g := newInstance(t)
	start := time.Now()
	g.probe(entry.ExitOK, generated, lenient, "--count=4", "--per-minute=300")
	if took := time.Since(start); took < 600*time.Millisecond {
		t.Errorf("4 creations, 200 ms apart, took %s", took)
	}
}

func TestTheCreationLimitIsWaitedOutAndIsNoSample(t *testing.T) {
	g := newInstance(t)
	g.Inject(gitlabtest.Fault{PathSuffix: create, Status: http.StatusTooManyRequests, Times: 2})
	if test := g.probe(entry.ExitOK, generated, lenient, "--count=3", "--limit-wait=1ms").says("not samples: 2").head(total); *test.Requests != 3 {
		t.Errorf("%d samples", *test.Requests)
	}
	g.Project.ConfigureCreation(gitlabtest.Creation{Limit: 2, Window: time.Hour})
	g.probe(entry.ExitNotMeasured, generated, "--count=3", "--limit-wait=1ms").says("Too many pipelines", "5 times in a row")
}

func TestAProbeIsComparedWithAnEarlierOne(t *testing.T) {
	g := newInstance(t)
	// Failed requests count as the timeout, which no machine's noise comes near.
	for range 10 {
		g.Inject(gitlabtest.Fault{PathSuffix: create, Status: http.StatusBadGateway, AfterWrite: true})
		g.Inject(gitlabtest.Fault{PathSuffix: create})
	}
	base := filepath.Join(g.probe(entry.ExitGate, generated, "--count=20").dir, artifact.ResultsFile)
	v := g.probe(entry.ExitOK, generated, lenient, "--count=20", "--base", base, "--gain=50").verdict()
	if v.Verdict != artifact.Improved || !v.Criteria[0].Met {
		t.Errorf("%s, %+v", v.Verdict, v.Criteria)
	}
	g.probe(entry.ExitBadInput, "--lint", "--base", base).says("holds no finished probe of pipeline_creation_dry_run")
}

func TestBadInputCreatesNothing(t *testing.T) {
	g := newInstance(t)
	for args, text := range map[string]string{
		"":                              "nothing to time",
		"--generate=huge":               "give small or large",
		"--ref=main --count=1001":       "give 1 to 1000",
		"--ref=main --per-minute=0":     "--per-minute is too small",
		"--ref=main --timeout=5s":       "would meet the target",
		"--jobs=3 --includes=4":         "--includes is out of range",
		"--lint --variable=A=1":         "a dry run takes no variables",
		"--ref=gone":                    "Reference not found",
		"--generate=small --ref=gone":   "could not create the branch",
		"--ref=main --api-url=gitlab:/": "not an http or https address",
	} {
		if v := g.probe(entry.ExitBadInput, strings.Fields(args)...).says(text).verdict(); v.Verdict != artifact.NotMeasured {
			t.Errorf("%s: the verdict is %s", args, v.Verdict)
		}
	}
	g.Project.PutFiles("main", map[string]string{".gitlab-ci.yml": "deploy: {stage: test}"})
	g.probe(entry.ExitBadInput, "--lint").says("should implement the script keyword")
	g.Project.SetConfigPath("ci/main.yml")
	g.probe(entry.ExitBadInput, generated).says("its real jobs would run")
	if offers := g.Offers(); len(offers) > 0 {
		t.Errorf("offers: %v", offers)
	}
}
