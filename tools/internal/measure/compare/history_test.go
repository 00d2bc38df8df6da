package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func headWith(figures map[string]float64) *artifact.Test {
	of := func(metric string) *float64 {
		if value, ok := figures[metric]; ok {
			return &value
		}
		return nil
	}
	head := &artifact.Test{
		Name: "search", Variant: artifact.Head, RPS: of(artifact.MetricRPS), Services: make([]artifact.ServiceUsage, 2),
		TTFB:            &artifact.Stats{Med: of(latency), P90: of(artifact.MetricTTFBP90)},
		CPUMsPerRequest: of(artifact.MetricCPU), TotalCPUMsPerRequest: of(artifact.MetricTotalCPU), MemoryPeakBytes: of(artifact.MetricMemory),
	}
	if failed := of(artifact.MetricErrors); failed != nil {
		head.SuccessRate, head.Requests = new(1-*failed/100), new(int64(400))
	}
	return head
}

func TestJudgingAgainstHistory(t *testing.T) {
	const rps, failed = artifact.MetricRPS, artifact.MetricErrors
	for _, c := range []struct {
		name, metric string
		history      []float64
		head         float64
		want         artifact.Outcome
	}{
		{"twice the steady latency", latency, repeated(100, 5), 200, artifact.Regressed},
		{"half the steady throughput", rps, repeated(100, 5), 50, artifact.Regressed},
		{"half the steady latency", latency, repeated(100, 5), 50, artifact.Improved},
		{"the steady latency", latency, repeated(100, 5), 100, artifact.Unchanged},
		{"identical figures are not certain", latency, repeated(100, 5), 106, artifact.Inconclusive},
		{"one fast machine in a short history", rps, []float64{4455, 5259, 9129}, 4485, artifact.Inconclusive},
		{"fast machines in a longer one", rps, []float64{4455, 5259, 9129, 4700, 5100, 9000, 5300}, 4485, artifact.Inconclusive},
		{"one run is too few", latency, []float64{100}, 200, artifact.Inconclusive},
		{"one outlier hides nothing", latency, append(repeated(100, 9), 900), 200, artifact.Regressed},
		{"frequent slow runs widen the interval", latency, slices.Repeat([]float64{100, 101, 99, 180}, 6), 180, artifact.Inconclusive},
		{"the level follows a lasting shift", latency, slices.Concat(repeated(100, 20), repeated(200, 3)), 200, artifact.Unchanged},
		{"a young shift is not blamed on head", latency, slices.Concat(repeated(100, 200), repeated(200, 2)), 200, artifact.Unchanged},
		{"the third run after a rise", latency, slices.Concat(repeated(20, 10), repeated(30, 2)), 30, artifact.Unchanged},
		{"the third run after a fall", latency, slices.Concat(repeated(20, 10), repeated(12, 2)), 12, artifact.Unchanged},
		{"the third run in a short history", latency, slices.Concat(repeated(20, 4), repeated(30, 2)), 90, artifact.Regressed},
		{"the third run after a second step", latency, slices.Concat(repeated(20, 10), repeated(30, 4), repeated(45, 2)), 45, artifact.Unchanged},
		{"far above both levels", latency, slices.Concat(repeated(20, 10), repeated(12, 2)), 26, artifact.Regressed},
		{"far below both levels", latency, slices.Concat(repeated(20, 10), repeated(30, 2)), 12, artifact.Improved},
		{"back at the level before a fall", latency, slices.Concat(repeated(20, 10), repeated(12, 2)), 20, artifact.Inconclusive},
		{"between both levels", latency, slices.Concat(repeated(20, 10), repeated(30, 2)), 25, artifact.Inconclusive},
		{"less throughput than at both levels", rps, slices.Concat(repeated(100, 10), repeated(150, 2)), 70, artifact.Regressed},
		{"errors that the branch has too", failed, slices.Concat(repeated(0, 10), repeated(5, 2)), 5, artifact.Inconclusive},
		{"errors from none", failed, repeated(0, 20), 5, artifact.Regressed},
		{"two errors from none", failed, repeated(0, 20), 0.5, artifact.Inconclusive},
		{"nothing but errors", failed, repeated(0, 20), 100, artifact.Regressed},
	} {
		got := JudgeHistory(storedRuns(c.metric, c.history...), headWith(map[string]float64{c.metric: c.head}), artifact.Hardware{}, artifact.Gate{})
		if got.Verdict != c.want || len(got.Findings) != 1 {
			t.Errorf("%s: got %+v, want %s", c.name, got, c.want)
		}
	}
}

func TestAMixedFleetIsJudgedByTheSameKindOfMachine(t *testing.T) {
	runs := storedRuns(latency, slices.Repeat([]float64{100, 200}, 6)...)
	for i := range runs {
		runs[i].Hardware.Cores = 4 - i%2
	}
	head, fast := headWith(map[string]float64{latency: 200}), artifact.Hardware{Cores: 4}
	if got := JudgeHistory(runs, head, fast, artifact.Gate{}); got.Verdict != artifact.Regressed || got.Runs != 6 {
		t.Errorf("got %+v", got)
	}
	retired := append(runs, slices.Repeat(runs[1:2], freshRuns)...)
	if got := JudgeHistory(retired, head, fast, artifact.Gate{}); got.Verdict != artifact.Inconclusive || !strings.Contains(got.Reason, "hardware") {
		t.Errorf("with only old runs of its kind, got %+v", got)
	}
}

func TestARecentStepIsToldAndIsTheBase(t *testing.T) {
	t.Parallel()
	runs := storedRuns(latency, slices.Concat(repeated(20, 10), repeated(12, 2))...)
	for head, green := range map[float64]bool{12: true, 16: false, 20: false} {
		got := JudgeHistory(runs, headWith(map[string]float64{latency: head}), artifact.Hardware{}, artifact.Gate{})
		if got.Findings[0].Base != 12 || (got.BoundPct != nil) != green || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "new level") {
			t.Errorf("at %g ms: %+v", head, got)
		}
	}
}

func TestRunsStoredWithoutTheirFilesCountUntilTheFilesChange(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		stored, head string // a letter for each run's files, and a space where they are not known
		runs         int
		want         artifact.Outcome
	}{
		{"      ", "a", 6, artifact.Regressed},
		{"    aa", "a", 6, artifact.Regressed},
		{"aaaaaa", "", 6, artifact.Regressed},
		{"     a", "b", 0, artifact.Inconclusive},
		{"     ab", "b", 1, artifact.Inconclusive},
		{"     ab", "a", 6, artifact.Regressed},
	} {
		runs := storedRuns(latency, repeated(100, len(c.stored))...)
		for i, files := range c.stored {
			runs[i].Tests[0].FilesHash = strings.TrimSpace(string(files))
		}
		head := headWith(map[string]float64{latency: 200})
		head.FilesHash = c.head
		got := JudgeHistory(runs, head, artifact.Hardware{}, artifact.Gate{})
		if got.Verdict != c.want || got.Runs != c.runs || strings.Contains(got.Reason, "data file") != (c.runs == 0) {
			t.Errorf("%q after %q: %+v", c.head, c.stored, got)
		}
	}
}

func TestSimulatedVerdictsAgainstHistory(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	for _, c := range []struct {
		runs                       int
		noise, factor, least, most float64
	}{
		{5, 0.03, 1, 0, 1.2}, {5, 0.1, 1, 0, 1.2}, {30, 0.03, 1, 0, 1.2}, {30, 0.1, 1, 0, 1.2},
		{5, 0.03, 1.5, 90, 100}, {30, 0.03, 1.2, 95, 100}, {30, 0.03, 1.1, 25, 100},
	} {
		what := fmt.Sprintf("latency x%g regresses against %d runs with %g%% noise", c.factor, c.runs, 100*c.noise)
		wantRate(t, what, 2000, c.least, c.most, func(random *rand.Rand) bool {
			runs := noisyRuns(random, c.runs+1, c.noise, flat)
			figures := runs[c.runs].Tests[0].Figures
			figures[latency] *= c.factor
			return JudgeHistory(runs[:c.runs], headWith(figures), artifact.Hardware{}, artifact.Gate{}).Verdict == artifact.Regressed
		})
	}
}
