package timer

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

const (
	testName       = "pipeline_creation"
	durationMetric = "duration_ms"
	// Below this many samples, none lies in the slowest hundredth.
	samplesForP99 = 100
)

// newTest gives head's figures from durations in milliseconds, of which there is at least one.
func newTest(name string, durations *sketch.Sketch, target time.Duration) artifact.Test {
	test := artifact.Test{
		Name: name, Variant: artifact.Head, Requests: new(int64(durations.Count())), Duration: new(statsOf(durations)),
		Sketches: map[string][]byte{durationMetric: durations.Encode()}, Thresholds: []artifact.Threshold{}, Passed: true,
	}
	if *test.Requests < samplesForP99 {
		test.Warnings = []string{fmt.Sprintf("too few samples for a p99: it takes %d, and from %d it is little more than the slowest", samplesForP99, *test.Requests)}
	}
	if target > 0 {
		test.Passed = *test.Duration.P99 <= milliseconds(target)
		test.Thresholds = []artifact.Threshold{{
			Metric: durationMetric, Expression: "p(99)<=" + strconv.FormatFloat(milliseconds(target), 'f', -1, 64),
			Passed: test.Passed, Value: test.Duration.P99, Source: "--target",
		}}
	}
	return test
}

func statsOf(s *sketch.Sketch) artifact.Stats {
	q := s.Quantiles(0, 0.5, 0.9, 0.95, 0.99, 1)
	at := func(i int) *float64 { return new(tidy(q[i])) }
	return artifact.Stats{Avg: new(tidy(s.Sum() / s.Count())), Min: at(0), Med: at(1), P90: at(2), P95: at(3), P99: at(4), Max: at(5)}
}

// tidy drops the noise of binary fractions, which could tip a figure over its target.
func tidy(value float64) float64 { return math.Round(value*1e6) / 1e6 }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func asBase(test artifact.Test) artifact.Test {
	test.Variant, test.Comparison, test.Policy.Metrics = artifact.Base, nil, nil
	return test
}

func gainCriterion(percent float64) artifact.Criterion {
	return artifact.Criterion{
		Text: fmt.Sprintf("The mean creation time falls by %g%% or more", percent),
		Goal: artifact.GoalGain, Metric: artifact.MetricTime, GainPct: percent,
	}
}
