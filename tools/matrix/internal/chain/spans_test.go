package chain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// stepsOf gives the versions 0, 1 and so on, with changes in percent and a margin of 5%.
func stepsOf(metric string, halfWidth float64, changes ...float64) *artifact.Releases {
	r := &artifact.Releases{Versions: []artifact.Release{{Name: "0"}}}
	for i, change := range changes {
		f := artifact.Finding{
			Test: "search", Metric: metric, Verdict: artifact.Unchanged, HigherIsBetter: metric == artifact.MetricRPS,
			ChangePct: &change, LowPct: new(change - halfWidth), HighPct: new(change + halfWidth), MarginPct: new(5.0),
		}
		f.ChangeAbs, f.LowAbs, f.HighAbs, f.MarginAbs = change, f.LowPct, f.HighPct, f.MarginPct
		if math.Abs(change) >= max(5, halfWidth) {
			f.Verdict = map[bool]artifact.Outcome{true: artifact.Regressed, false: artifact.Improved}[change > 0 != f.HigherIsBetter]
		}
		pair := artifact.Pair{Old: strconv.Itoa(i), New: strconv.Itoa(i + 1), Findings: []artifact.Finding{f}}
		if math.IsNaN(change) {
			pair.Findings = nil
		}
		r.Versions, r.Pairs = append(r.Versions, artifact.Release{Name: pair.New}), append(r.Pairs, pair)
	}
	return r
}

func TestSmallStepsThatAddUpAreMeasuredFromEndToEnd(t *testing.T) {
	for _, c := range []struct {
		name, metric string
		changes      []float64
		want         string
	}{
		{"a steady gain", artifact.MetricCPU, []float64{-4, -4, -4, -4}, "[{0 4}]"},
		{"a very slow loss", artifact.MetricCPU, []float64{1, 1, 1, 1, 1, 1}, "[{0 6}]"},
		{"less than the margin", artifact.MetricCPU, []float64{1, 1, 1, 1}, "[]"},
		{"flat at both ends", artifact.MetricCPU, []float64{0.1, 0.2, 4, 4, 4, 0.1}, "[{2 5}]"},
		{"a loss undoes a gain", artifact.MetricCPU, []float64{-4, -4, -4, 4, 4, 4}, "[{3 6} {0 3}]"},
		{"less is worse", artifact.MetricRPS, []float64{-4, -4, -4, 4, 4, 4}, "[{0 3} {3 6}]"},
		{"points add", artifact.MetricErrors, []float64{2, 2, 2}, "[{0 3}]"},
		{"one large step", artifact.MetricCPU, []float64{0, 30, 0}, "[]"},
		{"on both sides of a large step", artifact.MetricCPU, []float64{3, 3, 30, 4, 4}, "[{3 5} {0 2}]"},
		{"a step was not measured", artifact.MetricCPU, []float64{4, math.NaN(), 4}, "[]"},
	} {
		if got := fmt.Sprint(SpansToMeasure(stepsOf(c.metric, 1, c.changes...))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOneRunServesAllMetricsThatDriftTogether(t *testing.T) {
	r := stepsOf(artifact.MetricCPU, 1, 4, 4, 4, 4)
	for i, pair := range stepsOf(artifact.MetricTTFBMed, 1, -1, 3, 3, 3).Pairs {
		r.Pairs[i].Findings = append(r.Pairs[i].Findings, pair.Findings...)
	}
	if got := fmt.Sprint(SpansToMeasure(r)); got != "[{0 4}]" {
		t.Errorf("got %s", got)
	}
}

// Each step has an error of 2%, and an interval of four times that.
func TestNoiseSeldomCostsARunAndADriftNearlyAlwaysGetsOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	runs := map[float64]int{}
	for _, drift := range []float64{0, 3} {
		for range 1000 {
			changes := make([]float64, 8)
			for i := range changes {
				changes[i] = drift + 2*random.NormFloat64()
			}
			if len(SpansToMeasure(stepsOf(artifact.MetricCPU, 8, changes...))) > 0 {
				runs[drift]++
			}
		}
	}
	t.Logf("of 1,000 lists, %d without a drift get a run, and %d with 3%% a version", runs[0], runs[3])
	if runs[0] > 150 || runs[3] < 950 {
		t.Fail()
	}
}
