package explain

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// A leak is of leakBytes a request, leakFactor times base's growth, and shows from round to round by growthAlpha.
	leakBytes   = 1000
	leakFactor  = 3
	growthAlpha = 0.002
	// mostSteps is how long a growth that stays unsure is followed.
	mostSteps = 20
)

// A step is how each side's memory changed from one round to the next.
type step struct{ base, head, requests float64 }

// leads and lags report whether head, or base, gained on the other as a leak would.
func (s step) leads() bool { return s.head-s.base > leakBytes/2*s.requests }
func (s step) lags() bool  { return s.base-s.head > leakBytes/2*s.requests }

// stepsByStart has an entry for each start.
func stepsByStart(base, head *artifact.Test) (starts [][]step) {
	var last [2]artifact.Round
	for before, after := range artifact.PairedRounds(base, head) {
		from := [2]float64{last[0].Figures[metric.Memory], last[1].Figures[metric.Memory]}
		to := [2]float64{before.Figures[metric.Memory], after.Figures[metric.Memory]}
		if len(starts) == 0 || after.Start != last[1].Start {
			starts = append(starts, nil)
		} else if min(from[0], from[1], to[0], to[1]) > 0 && after.Requests > 0 {
			starts[len(starts)-1] = append(starts[len(starts)-1], step{to[0] - from[0], to[1] - from[1], float64(after.Requests)})
		}
		last = [2]artifact.Round{before, after}
	}
	return starts
}

// keepsLeading is a sign test, so that one jump, as when a heap or a pool expands, is no leak.
func keepsLeading(steps []step) bool {
	var leads, lags float64
	for _, s := range steps {
		if s.leads() {
			leads++
		} else if s.lags() {
			lags++
		}
	}
	return leads > 0 && (distuv.Binomial{N: leads + lags, P: 0.5}).Survival(leads-1) <= growthAlpha
}

// growingMemory reads only the longest start, as a fresh heap has room for a leak's first requests.
func growingMemory(base, head *artifact.Test) []artifact.Notice {
	starts := stepsByStart(base, head)
	if len(starts) == 0 {
		return nil
	}
	steps := slices.MaxFunc(starts, func(a, b []step) int { return cmp.Compare(len(a), len(b)) })
	if !keepsLeading(steps) {
		return nil
	}
	var sum step
	for _, s := range steps {
		sum = step{sum.base + s.base, sum.head + s.head, sum.requests + s.requests}
	}
	before, after := max(sum.base, 0)/sum.requests, sum.head/sum.requests
	if after < max(leakBytes, leakFactor*before) {
		return nil
	}
	return []artifact.Notice{{Metric: artifact.MetricMemoryGrowth, Base: before, Head: after}}
}

// MayLeak reports whether head's memory is gaining on base's in the latest start, and
// no start has yet lasted long enough to tell.
func MayLeak(base, head *artifact.Test) bool {
	starts := stepsByStart(base, head)
	if len(starts) == 0 || slices.ContainsFunc(starts, func(steps []step) bool { return len(steps) >= mostSteps || keepsLeading(steps) }) {
		return false
	}
	steps := starts[len(starts)-1]
	ledAt := func(back int) bool { return len(steps) >= back && steps[len(steps)-back].leads() }
	return ledAt(1) || ledAt(2) && ledAt(3)
}
