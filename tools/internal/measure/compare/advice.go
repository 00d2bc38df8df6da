package compare

import (
	"fmt"
	"math"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	fewRounds = 4
	// fewRequests leave the percentiles and the error rate mostly to chance.
	fewRequests = 500
	// hopelessFactor is the multiple of the budget beyond which more time is poor advice.
	hopelessFactor = 10
)

// advise says what would most likely settle the open questions.
func advise(changes []change, pairs []pair, run *artifact.Comparison) string {
	if len(pairs) < fewRounds {
		return fmt.Sprintf("The budget had room for only %d of the %d or more rounds that a verdict usually takes: raise it, or make rounds shorter.", len(pairs), fewRounds)
	}
	var requests int64
	for _, p := range pairs {
		requests += p.head.Requests
	}
	var factor float64
	for _, c := range changes {
		if c.outcome == artifact.Inconclusive {
			factor = max(factor, c.timeFactor())
		}
	}
	switch {
	case factor == 0:
		return ""
	case requests < fewRequests && requests > 0:
		return fmt.Sprintf("Only %d requests a side were measured: give the script more users or a higher rate; if you cannot, raise the budget.", requests)
	case factor > hopelessFactor || run == nil || run.WallS == 0:
		return "More time alone is unlikely to settle this: use a quieter runner, a higher request rate or a wider margin."
	}
	const step = 30
	budget := step * math.Ceil(max(run.WallS, run.BudgetS)*max(factor, 1.5)/step)
	return fmt.Sprintf("A budget of about %.0f s, or a quieter runner, would probably settle this.", budget)
}

// timeFactor is how many times as many rounds would shrink the interval to a
// verdict, were the estimate to stay where it is.
func (c change) timeFactor() float64 {
	shrink := c.halfWidth(unchangedAlpha) / (c.worseMargin() - c.worsening())
	if c.worsening() >= c.worseMargin() {
		shrink = c.halfWidth(c.alpha*worseShare) / c.worsening()
	}
	return shrink * shrink
}
