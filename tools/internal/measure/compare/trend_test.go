package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const latency = artifact.MetricTTFBMed

// storedRuns gives one test with one metric, in the commits c0, c1 and so on.
func storedRuns(metric string, figures ...float64) []artifact.HistoryRun {
	runs := make([]artifact.HistoryRun, len(figures))
	for i, figure := range figures {
		runs[i].Commit = fmt.Sprint("c", i)
		runs[i].Tests = []artifact.HistoryTest{{Name: "search", Figures: map[string]float64{metric: figure}}}
	}
	return runs
}

var usualLevels = []struct {
	metric string
	level  float64
}{
	{latency, 100}, {artifact.MetricTTFBP90, 150}, {artifact.MetricCPU, 2}, {artifact.MetricTotalCPU, 3},
	{artifact.MetricRPS, 500}, {artifact.MetricMemory, 4e7}, {artifact.MetricErrors, 0},
}

// noisyRuns gives one test with seven metrics, each with noise of its own.
// factor multiplies the median latency of a run.
func noisyRuns(random *rand.Rand, n int, noise float64, factor func(run int) float64) []artifact.HistoryRun {
	runs := storedRuns(latency, make([]float64, n)...)
	for i, run := range runs {
		for _, usual := range usualLevels {
			run.Tests[0].Figures[usual.metric] = usual.level * (1 + noise*random.NormFloat64())
		}
		run.Tests[0].Figures[latency] *= factor(i)
	}
	return runs
}

func flat(int) float64 { return 1 }

func analysed(runs []artifact.HistoryRun, pinned *artifact.HistoryRun) []artifact.Trend {
	b := artifact.NewBaseline("", "", runs, pinned)
	Analyze(b)
	return b.Trends
}

func latencyTrend(runs []artifact.HistoryRun, pinned *artifact.HistoryRun) artifact.Trend {
	trends := analysed(runs, pinned)
	return trends[slices.IndexFunc(trends, func(t artifact.Trend) bool { return t.Metric == latency })]
}

// wantRate checks how often, in percent, something holds of seeded simulations.
func wantRate(t *testing.T, what string, trials int, least, most float64, holds func(*rand.Rand) bool) {
	t.Helper()
	hits := 0
	for trial := range trials {
		if holds(rand.New(rand.NewPCG(uint64(trial), 5))) {
			hits++
		}
	}
	rate := 100 * float64(hits) / float64(trials)
	t.Logf("%5.1f%% of %d: %s", rate, trials, what)
	if rate < least || rate > most {
		t.Errorf("%s: want %g%% to %g%%", what, least, most)
	}
}

func TestSimulatedStepsAreFoundAndPlaced(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	for _, c := range []struct {
		before int
		step   float64
		least  float64
	}{{10, 1.1, 80}, {20, 1.1, 90}, {50, 1.1, 90}, {195, 1.1, 90}, {50, 0.9, 90}} {
		what := fmt.Sprintf("a step of x%g after %d runs is placed within one commit 5 runs later", c.step, c.before)
		wantRate(t, what, 500, c.least, 100, func(random *rand.Rand) bool {
			runs := noisyRuns(random, c.before+5, 0.03, func(run int) float64 { return math.Pow(c.step, float64(min(run/c.before, 1))) })
			return slices.ContainsFunc(latencyTrend(runs, nil).ChangePoints, func(p artifact.ChangePoint) bool {
				return p.Run >= c.before-1 && p.Run <= c.before+1 && p.Worse == (c.step > 1)
			})
		})
	}
}

func TestSimulatedFlatHistoriesStayFlat(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	for _, n := range []int{10, 30, 200} {
		wantRate(t, fmt.Sprintf("%d flat runs show a change point in any metric", n), 1000, 0, 5, func(random *rand.Rand) bool {
			return slices.ContainsFunc(analysed(noisyRuns(random, n, 0.03, flat), nil), func(t artifact.Trend) bool { return len(t.ChangePoints) > 0 })
		})
		wantRate(t, fmt.Sprintf("%d flat runs show drift in any metric", n), 500, 0, 5, func(random *rand.Rand) bool {
			return slices.ContainsFunc(analysed(noisyRuns(random, n, 0.03, flat), nil), func(t artifact.Trend) bool { return t.Drift != nil })
		})
	}
}

func TestSimulatedSlowDriftIsReported(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	for _, c := range []struct {
		before, runs int
		each         float64
	}{{0, 20, 1.01}, {50, 20, 1.01}, {0, 10, 1.05}, {50, 10, 1.05}} {
		what := fmt.Sprintf("%d runs of x%g each, after %d flat ones, are drift", c.runs, c.each, c.before)
		wantRate(t, what, 500, 95, 100, func(random *rand.Rand) bool {
			runs := noisyRuns(random, c.before+c.runs, 0.03, func(run int) float64 { return math.Pow(c.each, float64(max(run+1-c.before, 0))) })
			drift := latencyTrend(runs, nil).Drift
			return drift != nil && drift.Worse
		})
	}
}

func TestSimulatedSlopesAreToldFromSteps(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	blames := func(n int, factor func(int) float64) func(*rand.Rand) bool {
		return func(random *rand.Rand) bool {
			return slices.ContainsFunc(latencyTrend(noisyRuns(random, n, 0.03, factor), nil).ChangePoints, func(p artifact.ChangePoint) bool { return !p.Gradual })
		}
	}
	wantRate(t, "a step of x1.1 after 50 runs names commits 5 runs later", 300, 90, 100, blames(55, func(run int) float64 { return 1 + float64(run/50)/10 }))
	wantRate(t, "20 runs of x1.01 each, after 50 flat ones, name commits", 300, 0, 50, blames(70, func(run int) float64 { return math.Pow(1.01, float64(max(run-49, 0))) }))
}

func TestOneOutlierMovesNothing(t *testing.T) {
	for _, at := range []int{0, 14, 28, 29} {
		for _, factor := range []float64{0.3, 1.2, 10} {
			runs := noisyRuns(rand.New(rand.NewPCG(1, 2)), 30, 0.03, flat)
			runs[at].Tests[0].Figures[latency] *= factor
			trend := latencyTrend(runs, nil)
			if math.Abs(trend.Level-100) > 2 || *trend.Spread > 5 || trend.Runs != 30 || trend.Drift != nil {
				t.Errorf("run %d times %g gave %+v", at, factor, trend)
			}
		}
	}
}

func repeated(figure float64, n int) []float64 { return slices.Repeat([]float64{figure}, n) }

func TestAShiftThatWasUndoneIsShownWithBothItsCommitRanges(t *testing.T) {
	trend := latencyTrend(storedRuns(latency, slices.Concat(repeated(100, 40), repeated(150, 4), repeated(100, 40))...), nil)
	var got []string
	for _, p := range trend.ChangePoints {
		got = append(got, fmt.Sprintf("%s..%s %.0f %t %t", p.LastBefore, p.FirstAfter, *p.ChangePct, p.Worse, p.Gradual))
	}
	if want := []string{"c39..c40 50 true false", "c43..c44 -33 false false"}; !slices.Equal(got, want) || trend.Since != "c44" || trend.Drift != nil {
		t.Errorf("got %q in %+v", got, trend)
	}
}

func TestASlopeBlamesNoCommit(t *testing.T) {
	trend := latencyTrend(noisyRuns(rand.New(rand.NewPCG(1, 2)), 11, 0, func(run int) float64 { return math.Pow(1.05, float64(run)) }), nil)
	if trend.Drift == nil || slices.ContainsFunc(trend.ChangePoints, func(p artifact.ChangePoint) bool { return !p.Gradual }) {
		t.Errorf("got %+v", trend)
	}
}

func TestDriftIsMeasuredFromAComparablePinnedRelease(t *testing.T) {
	runs, pinned := storedRuns(latency, repeated(130, 8)...), &storedRuns(latency, 100)[0]
	pinned.Tag, pinned.Commit = "v1.0", "older"
	if d := latencyTrend(runs, pinned).Drift; d == nil || d.Release != "v1.0" || *d.ChangePct != 30 {
		t.Errorf("got %+v", d)
	}
	pinned.Tests[0].Pairing = artifact.PairingTogether
	if d := latencyTrend(runs, pinned).Drift; d != nil {
		t.Errorf("a release that was measured otherwise gave %+v", d)
	}
	runs = storedRuns(latency, slices.Concat(repeated(50, 6), repeated(100, 6), []float64{104}, repeated(130, 8))...)
	if d := latencyTrend(runs, &runs[12]).Drift; d == nil || d.From != "c12" || d.Before != 100 {
		t.Errorf("a release within the window gave %+v", d)
	}
}

func TestOtherConditionsAreABreakAndNoChangePoint(t *testing.T) {
	for cause, set := range map[string]func(*artifact.HistoryRun, int){
		artifact.BreakScript:   func(r *artifact.HistoryRun, era int) { r.Tests[0].ScriptHash = fmt.Sprint(era) },
		artifact.BreakHardware: func(r *artifact.HistoryRun, era int) { r.Hardware.Cores = 2 + era },
		artifact.BreakPairing:  func(r *artifact.HistoryRun, era int) { r.Tests[0].Pairing = []string{"", "together"}[era] },
	} {
		runs := storedRuns(latency, slices.Concat(repeated(100, 10), repeated(200, 10))...)
		for i := range runs {
			set(&runs[i], i/10)
		}
		trend := latencyTrend(runs, nil)
		if !slices.Equal(trend.Breaks, []artifact.Break{{Run: 10, Commit: "c10", Cause: cause}}) ||
			len(trend.ChangePoints) > 0 || trend.Drift != nil || trend.Level != 200 || trend.Runs != 10 {
			t.Errorf("%s: got %+v", cause, trend)
		}
	}
}

func TestAnyHistoryGivesALevelWithinItsFiguresAndValidJSON(t *testing.T) {
	figure := rapid.OneOf(rapid.SampledFrom([]float64{0, 1, 100, -5, 1e-9, 1e12}), rapid.Float64Range(90, 110))
	rapid.Check(t, func(t *rapid.T) {
		figures := rapid.SliceOfN(figure, 1, 40).Draw(t, "figures")
		runs := storedRuns(latency, figures...)
		trend := latencyTrend(runs, &runs[0])
		result := JudgeHistory(runs, headWith(map[string]float64{latency: figure.Draw(t, "head")}), artifact.Hardware{}, artifact.Gate{})
		if _, err := json.Marshal([]any{trend, result}); err != nil || trend.Level < slices.Min(figures) || trend.Level > slices.Max(figures) {
			t.Fatalf("%v: %+v, %+v", err, trend, result)
		}
	})
}

func BenchmarkAnalyze500RunsOf70Series(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	runs := make([]artifact.HistoryRun, 500)
	for test := range 10 {
		for i, run := range noisyRuns(random, len(runs), 0.03, func(run int) float64 { return 1 + float64(run/100)/10 }) {
			run.Tests[0].Name = fmt.Sprint(test)
			runs[i].Tests = append(runs[i].Tests, run.Tests[0])
		}
	}
	for b.Loop() {
		analysed(runs, nil)
	}
}
