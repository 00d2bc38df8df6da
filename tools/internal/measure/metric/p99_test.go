package metric_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
	"gitlab.com/cperf/cperf/tools/internal/render/cireport"
)

// served returns 40 rounds of requests that take about 10 ms, of which a share takes ten times as long.
func served(random *rand.Rand, policy artifact.Policy, requests int64, slowShare float64) *artifact.Test {
	stats := func(s *sketch.Sketch) metric.Stats {
		q := s.Quantiles(0.5, 0.9, 0.99)
		return metric.Stats{Med: &q[0], P90: &q[1], P99: &q[2]}
	}
	test := &artifact.Test{Name: "search", Policy: policy, Requests: new(40 * requests), Comparison: &artifact.Comparison{Paced: true}}
	var all sketch.Sketch
	for round := range 40 {
		var times sketch.Sketch
		for range requests {
			ms := 10 * math.Exp(0.1*random.NormFloat64())
			if random.Float64() < slowShare {
				ms *= 10
			}
			times.Add(ms)
		}
		all.Merge(&times)
		figures := metric.Measured{TTFB: stats(&times), Duration: stats(&times)}.Figures()
		test.Rounds = append(test.Rounds, artifact.Round{Round: round, Start: round / 20, Requests: requests, Figures: figures})
	}
	test.Duration = new(stats(&all))
	return test
}

func TestP99IsJudgedOnceItHasAMargin(t *testing.T) {
	t.Parallel()
	const p99 = "duration_p99_ms"
	file, problems := config.Parse("cperf.yml", []byte("tests: {search: {margins: {p99: 20%}}}"))
	if len(problems) > 0 {
		t.Fatal(problems.Err())
	}
	off, on, random := file.Settings.Policy, file.Tests["search"].Policy, rand.New(rand.NewPCG(1, 1))

	for _, c := range []struct {
		name        string
		policy      artifact.Policy
		requests    int64
		base, head  float64
		least, most int
	}{
		{"a slower tail", on, 100, 0, 0.02, 19, 20},
		{"a slower tail in rounds too short to show it", on, 40, 0, 0.02, 17, 20},
		{"the same code", on, 40, 0, 0, 0, 0},
		{"the same code, with a tail at the percentile", on, 100, 0.01, 0.01, 0, 0},
		{"a slower tail, without the margin", off, 100, 0, 0.02, 0, 0},
	} {
		regressed := 0
		for range 20 {
			result := compare.Judge(served(random, c.policy, c.requests, c.base), served(random, c.policy, c.requests, c.head), artifact.Gate{})
			if result.Verdict == artifact.Regressed && result.Findings[0].Metric == p99 {
				regressed++
			}
		}
		if regressed < c.least || regressed > c.most {
			t.Errorf("%s: regressed %d times in 20, want %d to %d", c.name, regressed, c.least, c.most)
		}
	}

	few := compare.Judge(served(random, on, 2, 0), served(random, on, 2, 0), artifact.Gate{})
	if few.Verdict != artifact.Inconclusive || few.BoundPct != nil || !strings.Contains(strings.Join(few.Warnings, "\n"), "at least 100") {
		t.Errorf("on 80 requests: %+v", few)
	}

	var runs []artifact.HistoryRun
	for range 6 {
		levels, _ := artifact.NewHistoryTest(served(random, off, 50, 0))
		runs = append(runs, artifact.HistoryRun{Tests: []artifact.HistoryTest{levels}})
	}
	head := served(random, on, 50, 0.02)
	if got := compare.JudgeHistory(runs, head, artifact.Hardware{}, artifact.Gate{}); got.Verdict != artifact.Regressed || got.Findings[0].Metric != p99 {
		t.Errorf("against runs stored before the margin was set: %+v", got)
	}
	if report := cireport.OpenMetrics("shop", []*artifact.Test{head}); !slices.ContainsFunc(strings.Split(report, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "cperf_"+p99)
	}) {
		t.Errorf("the metrics report lacks it:\n%s", report)
	}
}
