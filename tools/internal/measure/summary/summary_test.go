package summary

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

func TestRatesAreOverTheMeasuredWindow(t *testing.T) {
	users := artifact.Scenario{Name: "load", Executor: artifact.ConstantVUs, Duration: time.Minute}
	once := artifact.Scenario{Name: "load", Executor: "shared-iterations"}
	for name, c := range map[string]struct {
		scenario artifact.Scenario
		samples  *samples
		want     float64
	}{
		"arrivals":              {arrivals(100, time.Minute), new(samples).steady(0, 200, 0.01, 2, 0), 100},
		"slow replies":          {arrivals(100, time.Minute), new(samples).steady(0, 200, 0.01, 800, 0), 100},
		"an arrival at the end": {arrivals(2, time.Minute), new(samples).steady(0, 5, 0.5, 2, 0), 2},
		"arrivals dropped":      {arrivals(100, time.Minute), new(samples).steady(0, 2, 1, 1000, 0), 1},
		"two users who sleep":   {users, new(samples).steady(0, 2, 1.015, 15, 1000).steady(0, 2, 1.015, 15, 1000), 1.9704},
		"saturating":            {users, new(samples).steady(0, 286, 0.007, 7, 0), 1000.0 / 7},
		"a single iteration":    {once, new(samples).steady(0, 1, 0, 50, 0), 20},
	} {
		f := newFixture(t, c.scenario)
		if launch := f.launch(c.samples); c.scenario.Duration > 0 {
			f.shorten(launch, 2*time.Second)
		}
		near(t, name, f.head().RPS, c.want, 1e-4)
	}
}

func TestRoundsAreTheSameBetweenLaunchesAndAfterwards(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Minute))
	f.test.Policy.Metrics = []artifact.CustomMetric{{Name: "rows"}, {Name: "rows{kind:b}", Stat: "max"}, {Name: "absent"}}
	var want []artifact.Round
	for i := range 4 {
		s := new(samples).steady(0, 90, 0.01, 10.1+float64(i), 0).steady(0.9, 10, 0.01, 0.1, 0, failing)
		s.declare("rows", "trend")
		s.point("rows", 0.5, 30)
		s.point("rows", 0.5, 10, "kind=b")
		launch := f.launch(s)
		f.shorten(launch, time.Second)
		launch.Variant = []string{artifact.Base, artifact.Head}[i%2]
		f.resources(map[string][]float64{"app": {50, 250}, "db": {0, 100}})
		want = append(want, Launches(f.dir, f.plan(), &f.test, f.launches[i:]).Rounds...)
	}
	figures := artifact.Figures{
		"rps": 100, "error_pct": 10, "ttfb_med_ms": 10.1, "ttfb_p90_ms": 10.1, "duration_med_ms": 10.1, "duration_p90_ms": 10.1,
		"cpu_ms_per_request": 2, "total_cpu_ms_per_request": 3, "memory_peak_bytes": 101, "rows": 20, "rows{kind:b}": 10,
	}
	if diff := cmp.Diff(figures, want[0].Figures); diff != "" {
		t.Error(diff)
	}

	ran := artifact.TestRun{Name: "search", Launches: f.launches, Comparison: &artifact.Comparison{Against: artifact.Base}}
	results := f.results(artifact.Run{Plan: *f.plan(), Tests: []artifact.TestRun{ran}})
	base, head := results.Find("search", artifact.Base), results.Find("search", artifact.Head)
	if diff := cmp.Diff([]artifact.Round{want[0], want[2], want[1], want[3]}, append(base.Rounds, head.Rounds...)); diff != "" {
		t.Error(diff)
	}
	if base.Comparison != nil || head.Comparison == nil || !head.FixedRate || *head.Requests != 200 {
		t.Errorf("head is %+v", head)
	}
	near(t, "the pooled minimum, failures included", head.TTFB.Min, 0.1, 0)
	near(t, "target", head.TargetRPS, 100, 0)
	near(t, "bytes received", head.Services[0].NetRxBytes, 20, 0)
	near(t, "cores", head.Services[0].CPUCores, 0.2, 0)
	if s, err := sketch.Decode(head.Sketches["ttfb_ms"]); err != nil || s.Quantile(0.9) != *head.TTFB.P90 {
		t.Errorf("the sketch differs from the figures: %v", err)
	}
}

func TestLoadHostsAreMergedSampleBySample(t *testing.T) {
	f := newFixture(t, arrivals(100, time.Second))
	f.launch(new(samples).steady(0, 80, 0.0125, 100, 0), new(samples).steady(0, 20, 0.05, 900, 0))
	head := f.head()
	near(t, "median", head.TTFB.Med, 100, 0)
	near(t, "p95", head.TTFB.P95, 900, 0)
	near(t, "rate", head.RPS, 100, 0)
}

func TestWhatCannotBeJudgedIsNotMeasured(t *testing.T) {
	cut, idle := hundred(), new(samples)
	cut.Truncate(cut.Len() - 20)
	idle.request(0, 5, "group=::setup::login")
	idle.point(iterations, 1, 1)
	idle.point(checks, 1, 1)
	for want, c := range map[string]struct {
		samples *samples
		change  func(*artifact.Launch)
	}{
		"aborted the test (k6 exit code 108); k6 said: stop": {hundred(), func(l *artifact.Launch) { l.ExitCode, l.Error = 108, "stop" }},
		"exit code 255":            {hundred(), func(l *artifact.Launch) { l.ExitCode = 255 }},
		"interrupted":              {hundred(), func(l *artifact.Launch) { l.Interrupted = true }},
		"gone cannot be used: no ": {hundred(), func(l *artifact.Launch) { l.Samples = append(l.Samples, "gone") }},
		"cut off":                  {cut, func(*artifact.Launch) {}},
		"empty":                    {new(samples), func(*artifact.Launch) {}},
		"warm-up; k6 said: boom":   {idle, func(l *artifact.Launch) { l.Error = "boom" }},
	} {
		f := newFixture(t)
		c.change(f.launch(c.samples))
		head := f.head()
		if head.Passed || !strings.Contains(head.NotMeasured, want) || head.Rounds != nil {
			t.Errorf("want %q, got %q", want, head.NotMeasured)
		}
	}
}

func TestATestThatNeverRanStillHasAnEntry(t *testing.T) {
	f := newFixture(t)
	results := f.results(artifact.Run{Plan: *f.plan(), Failure: "app did not start"})
	if head := results.Find("search", artifact.Head); head == nil || head.Passed || head.NotMeasured == "" || results.Failure != "app did not start" {
		t.Errorf("got %+v", results)
	}
}

func TestOnlyABareStreamTellsTheWarmupByItsName(t *testing.T) {
	f := newFixture(t)
	launch := f.launch(hundred().steady(0, 7, 0.1, 5, 0, "scenario=Warm_Up"))
	if planned, bare := *f.head().Requests, *f.file(launch.Samples[0]).Requests; planned != 107 || bare != 100 {
		t.Errorf("%d requests with a plan, %d without", planned, bare)
	}
}

func TestADeadServiceHasNoLatency(t *testing.T) {
	f := newFixture(t)
	f.test.Thresholds = map[string][]string{httpDuration: {"p(95)<100"}}
	f.launch(new(samples).steady(0, 10, 0.1, 0, 1, failing))
	head := f.head()
	_, timed := head.Rounds[0].Figures[artifact.MetricTTFBMed]
	if head.TTFB != nil || head.Duration != nil || timed || head.Passed || !head.Thresholds[0].NoData || *head.SuccessRate != 0 {
		t.Errorf("got %+v", head)
	}
}

func TestGRPCCallsAreRequests(t *testing.T) {
	f, s := newFixture(t), new(samples)
	s.request(0, 1, "group=::setup")
	for i, status := range []string{"0", "0", "0", "14"} {
		s.point(grpcDuration, 1.25+float64(i)/4, 250, "status="+status, "name=/Shop/List")
	}
	f.launch(s)
	head := f.head()
	near(t, "rate", head.RPS, 4, 0)
	near(t, "success", head.SuccessRate, 0.75, 0)
	near(t, "median", head.Duration.Med, 250, 0)
	if head.Passed || head.TTFB != nil || head.Names[0].Name != "/Shop/List" {
		t.Errorf("got %+v", head)
	}
}

func TestWhatWeakensTheFiguresIsAWarning(t *testing.T) {
	f, s := newFixture(t, arrivals(50, 2*time.Second)), new(samples).steady(0, 34, 0.058, 50, 0)
	s.point(droppedIterations, 1, 66)
	s.point(checks, 1, 0, "check=has body")
	launch := f.launch(s)
	launch.Error, launch.GeneratorBusy = "TypeError: x", new(0.9)
	head := f.head()
	for _, part := range []string{"dropped 66 of 100 iterations, reaching 17.0 a second against a target of 50.0", `1 of 1 checks failed, most often "has body"`, "part-way: TypeError", "bottleneck"} {
		wantWarning(t, head, part)
	}
	if !head.Passed || *head.DroppedIterations != 66 {
		t.Errorf("got %+v", head)
	}
}

func TestTheBusiestNamesSurviveAFloodOfOthers(t *testing.T) {
	f, s := newFixture(t), new(samples)
	for i := range 4000 {
		s.request(0, 1, fmt.Sprint("name=item ", i))
		s.point(checks, 0, float64(min(i, 1)), fmt.Sprint("check=check ", i))
		if i >= 2000 && i%20 == 0 {
			s.request(0, 7, "name="+baseURL+"/late")
			s.request(0, 7, "name="+baseURL+"1/elsewhere")
		}
	}
	f.launch(s)
	head := f.head()
	var total int64
	for _, name := range head.Names {
		total += name.Requests
	}
	first, second, last := head.Names[0], head.Names[1], head.Names[len(head.Names)-1]
	if len(head.Names) != 101 || total != 4200 || first.Name != "/late" || first.Requests != 100 || second.Name != "localhost/elsewhere" || last.Name != "other" {
		t.Errorf("%d names with %d requests: %+v, %+v … %+v", len(head.Names), total, first, second, last)
	}
	if diff := cmp.Diff(&artifact.Checks{Passes: 3999, Fails: 1, Failing: []artifact.Check{{Name: "check 0", Fails: 1}}}, head.Checks); diff != "" {
		t.Error(diff)
	}
}

func TestCPUPerRequest(t *testing.T) {
	ten := func(start float64, tags ...string) *samples {
		return new(samples).steady(start, 10, 0.05, 5, 0, tags...)
	}
	const warmup, setup = "scenario=warmup", "group=::setup"
	slowSetup := ten(2.1)
	slowSetup.request(0.1, 1500, setup)
	for name, c := range map[string]struct {
		samples *samples
		cpu     []float64
		want    float64
	}{
		"last minus first":         {ten(1.1), []float64{100, 105, 125, 130}, 3},
		"clocks that differ":       {ten(60), []float64{0, 20}, 2},
		"clean intervals":          {ten(0.1, warmup).steady(2.1, 10, 0.05, 5, 0), []float64{0, 500, 600, 620, 700}, 2},
		"a setup over two seconds": {slowSetup, []float64{0, 500, 900, 920}, 2},
		"too few clean requests":   {ten(0, warmup).steady(0.5, 10, 0.01, 5, 0).steady(1.5, 2, 0.1, 5, 0), []float64{0, 80, 88}, 4},
		"no last reading":          {ten(0.1).steady(1.1, 10, 0.05, 5, 0), []float64{0, 20, -1}, 2},
		"a restart":                {ten(0.1), []float64{50, 10, 90}, 0},
		"one reading":              {ten(0.1), []float64{50}, 0},
	} {
		f := newFixture(t, artifact.Scenario{Name: "warmup", Warmup: true})
		f.launch(c.samples)
		f.resources(map[string][]float64{"app": c.cpu})
		head := f.head()
		if _, ok := head.Rounds[0].Figures[artifact.MetricTotalCPU]; ok {
			t.Errorf("%s: a round of one service has a total", name)
		}
		if c.want > 0 {
			near(t, name, head.CPUMsPerRequest, c.want, 0)
			near(t, name+", in total", head.TotalCPUMsPerRequest, c.want, 0)
		} else if head.CPUMsPerRequest != nil || head.TotalCPUMsPerRequest != nil {
			t.Errorf("%s gives a figure", name)
		}
	}
}

func BenchmarkRoundOf200Requests(b *testing.B) {
	f := newFixture(b, arrivals(100, 2*time.Second))
	launch := f.launch(new(samples).steady(0, 200, 0.01, 2, 0))
	b.ReportAllocs()
	for b.Loop() {
		if test := Launches(f.dir, f.plan(), &f.test, []artifact.Launch{*launch}); test.NotMeasured != "" {
			b.Fatal(test.NotMeasured)
		}
	}
}
