package compare_test

import (
	"math"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

func TestAKnownStepIsDecidedInFewerRounds(t *testing.T) {
	t.Parallel()
	rounds := func(factor float64, focus *artifact.Focus) (total int) {
		wrong := 0
		for seed := range uint64(50) {
			for n := compare.MinRounds; n <= 16; n++ {
				base, head := sides(artifact.MetricCPU, around(2*seed, 1, 0.04)[:n], around(2*seed+1, factor, 0.04)[:n])
				if head.Policy.Focus = focus; compare.Look(base, head, artifact.Gate{}).CanStop || n == 16 {
					if step, _, _ := compare.StepIn(base, head, artifact.Focus{Metric: artifact.MetricCPU}); step > 7 != (factor > 1) {
						wrong++
					}
					total += n
					break
				}
			}
		}
		if wrong > 2 {
			t.Errorf("at a factor of %g, %d of 50 stopped on the wrong side", factor, wrong)
		}
		return total
	}
	for _, factor := range []float64{1, 1.15} {
		if probe, plain := rounds(factor, &artifact.Focus{Metric: artifact.MetricCPU, Step: 14, Probe: true}), rounds(factor, nil); probe >= plain {
			t.Errorf("at a factor of %g the probes took %d rounds, and plain comparisons %d", factor, probe, plain)
		}
	}
}

func TestStepsAddUpAndArePositiveForWorse(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		metric           string
		base, head, want float64
	}{
		{artifact.MetricCPU, 1, 2, 100 * math.Ln2},
		{artifact.MetricCPU, 1, 4, 200 * math.Ln2},
		{artifact.MetricRPS, 100, 50, 100 * math.Ln2},
		{artifact.MetricErrors, 1, 4, 3},
	} {
		base, head := sides(c.metric, around(1, c.base, 0), around(2, c.head, 0))
		if got, _, found := compare.StepIn(base, head, artifact.Focus{Metric: c.metric}); !found || math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%+v: got %g", c, got)
		}
		if _, _, found := compare.StepIn(base, head, artifact.Focus{Metric: c.metric, Request: "GET /"}); found {
			t.Errorf("%s has a step in a request that was not sent", c.metric)
		}
	}
}
