package judge

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

func runOf(tests ...[]artifact.Test) *artifact.Results {
	return &artifact.Results{
		Subject: artifact.Subject{Component: "shop", MergeRequest: 7},
		Time:    time.Date(2026, 3, 4, 10, 30, 0, 0, time.UTC),
		Gate:    artifact.Gate{FalseAlarmRate: artifact.DefaultFalseAlarmRate, Tests: len(tests)},
		Tests:   slices.Concat(tests...),
	}
}

// compared returns base and head of a test whose head takes cost times the CPU and the time.
func compared(name string, cost float64, rounds int) []artifact.Test {
	base, head := measured(name, artifact.Base, 1, rounds), measured(name, artifact.Head, cost, rounds)
	head.Comparison = &artifact.Comparison{Against: artifact.Base, BudgetS: 60, WallS: float64(3 * rounds)}
	return []artifact.Test{base, head}
}

// measured returns seeded figures for 100 requests a second, with a fresh start every two rounds.
func measured(name, variant string, cost float64, rounds int) artifact.Test {
	random := rand.New(rand.NewPCG(uint64(variant[0]), uint64(rounds)))
	near := func(value, spread float64) float64 { return value * math.Exp(spread*random.NormFloat64()) }
	requests := int64(200 * rounds)
	var latency sketch.Sketch
	for range requests {
		latency.Add(near(2*cost, 0.2))
	}
	stats := &artifact.Stats{
		Min: new(latency.Min()), Avg: new(latency.Sum() / latency.Count()), Med: new(latency.Quantile(0.5)),
		P90: new(latency.Quantile(0.9)), P95: new(latency.Quantile(0.95)), P99: new(latency.Quantile(0.99)), Max: new(latency.Max()),
	}
	test := artifact.Test{
		Name: name, Variant: variant, Passed: true, FixedRate: true,
		Requests: &requests, RPS: new(100.0), TargetRPS: new(100.0), SuccessRate: new(1.0),
		Checks: &artifact.Checks{Passes: requests}, TTFB: stats, Duration: stats,
		Sketches:        map[string][]byte{"ttfb_ms": latency.Encode(), "duration_ms": latency.Encode()},
		CPUMsPerRequest: new(1.7 * cost), MemoryPeakBytes: new(40e6),
		Names: []artifact.RequestName{
			{Name: "GET /items", Requests: requests - 20, SuccessRate: new(1.0), Duration: stats},
			{Name: "POST /cart", Requests: 20, SuccessRate: new(1.0), Duration: &artifact.Stats{Med: new(near(5, 0.01))}},
		},
		Services: []artifact.ServiceUsage{
			{Name: "db", CPUMsPerRequest: new(0.4), MemoryPeakBytes: new(90e6), NetRxBytes: new(3e5), DiskWriteBytes: new(4e6)},
			{Name: "web", Main: true, CPUMsPerRequest: new(1.7 * cost), MemoryPeakBytes: new(40e6), NetRxBytes: new(9e5), DiskWriteBytes: new(0.0)},
		},
		Thresholds: []artifact.Threshold{{Metric: "http_req_waiting", Expression: "p(90)<500", Value: stats.P90, Passed: true}},
	}
	for i := range rounds {
		drift := 1 + 0.05*math.Sin(float64(i))
		test.Rounds = append(test.Rounds, artifact.Round{Round: i + 1, Start: i/2 + 1, MeasuredS: 2, Requests: 200, Figures: map[string]float64{
			artifact.MetricCPU:     near(1.7*cost*drift, 0.005),
			artifact.MetricTTFBMed: near(2*cost*drift, 0.01),
			artifact.MetricTTFBP90: near(2.6*cost*drift, 0.02),
			artifact.MetricMemory:  near(40e6, 0.01),
			artifact.MetricErrors:  0,
		}})
	}
	return test
}
