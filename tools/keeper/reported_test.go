package keeper

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// issuesOver looks at a noisy history of three metrics after each run, and returns the issues that it got.
func issuesOver(random *rand.Rand, length int, noise float64, level func(run int) float64) (issues []changeIssue) {
	var runs []artifact.HistoryRun
	for n := range length {
		figures := artifact.Figures{}
		for _, name := range []string{artifact.MetricCPU, artifact.MetricTTFBMed, artifact.MetricTTFBP90} {
			figures[name] = level(n) * math.Exp(noise*random.NormFloat64())
		}
		runs = append(runs, artifact.HistoryRun{Subject: artifact.Subject{Commit: fmt.Sprint("c", n)}, Tests: []artifact.HistoryTest{{Name: "search", Figures: figures}}})
		h := newTrendHistory(artifact.NewBaseline("", "shop", runs, nil))
		for i, issue := range issues {
			if h.recovery(issue.reported) != nil {
				issues[i].Closed, issues[i].Labels = true, []string{gitlab.LabelRecovered}
			}
		}
		for _, group := range h.unreported(issues) {
			issues = append(issues, changeIssue{reported: reportedBy(h.markerFor(group))})
		}
	}
	return issues
}

func TestNoisyHistoriesGetOneIssueForEachChange(t *testing.T) {
	t.Parallel()
	testenv.Slow(t, "analyses each history after each of its runs")
	const trials = 100
	between := func(from, to int, level float64) func(int) float64 {
		return func(run int) float64 {
			if run >= from && run < to {
				return level
			}
			return 100
		}
	}
	for name, c := range map[string]struct {
		noise        float64
		level        func(int) float64
		open, closed int
		least        int
	}{
		"flat":         {0.04, between(0, 0, 0), 0, 0, 98},
		"a step":       {0.04, between(20, 99, 120), 1, 0, 95},
		"a small step": {0.04, between(20, 99, 110), 1, 0, 90},
		"a mended one": {0.02, between(15, 30, 115), 0, 1, 95},
		"two steps":    {0.02, func(run int) float64 { return between(15, 99, 115)(run) * between(35, 99, 115)(run) }, 2, 0, 95},
		"a slope":      {0.02, func(run int) float64 { return 100 + float64(run)/2 }, 1, 0, 90},
		"a steep one":  {0.02, func(run int) float64 { return 100 + float64(run) }, 1, 0, 85},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, seen := rand.New(rand.NewPCG(1, 2)), map[[2]int]int{}
			for range trials {
				var counts [2]int
				for _, issue := range issuesOver(random, 50, c.noise, c.level) {
					if issue.Closed {
						counts[1]++
					} else {
						counts[0]++
					}
				}
				seen[counts]++
			}
			if t.Logf("histories by their open and closed issues: %v", seen); seen[[2]int{c.open, c.closed}] < c.least {
				t.Errorf("want %d of %d to end with %d open and %d closed", c.least, trials, c.open, c.closed)
			}
		})
	}
}
