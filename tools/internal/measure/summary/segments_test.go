package summary

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestLoadHostsClocksChangeNoFigure(t *testing.T) {
	figures := func(first, second time.Duration) map[string]float64 {
		host := func(ahead time.Duration) *samples {
			s := new(samples)
			s.request(ahead.Seconds()+0.5, 5, "group=::setup", "scenario=")
			return s.steady(ahead.Seconds()+1, 100, 0.01, 5, 0)
		}
		f := newFixture(t, arrivals(200, time.Second))
		f.launch(host(first), host(second)).ClockOffsets = []time.Duration{first, second}
		f.resources(map[string][]float64{"app": {0, 5000, 5400, 5400}})
		return f.head().Rounds[0].Figures
	}
	skewed := figures(time.Minute, -3*time.Second)
	near(t, "CPU without setup()", new(skewed[artifact.MetricCPU]), 2, 0)
	if diff := cmp.Diff(figures(0, 0), skewed); diff != "" {
		t.Error(diff)
	}
}

func TestASegmentWithoutSamplesLeavesTheTestNotMeasured(t *testing.T) {
	f := newFixture(t, arrivals(200, time.Second))
	f.launch(hundred(), new(samples))
	if head := f.head(); head.Passed || !strings.Contains(head.NotMeasured, "share is missing") {
		t.Errorf("passed %v, and the reason is %q", head.Passed, head.NotMeasured)
	}
}
