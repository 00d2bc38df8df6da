package compare

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

const (
	// largeMargins is how many margins make a change too large to pass unproven.
	largeMargins = 4
	// hugeMargins is how many make it so even where the rounds are erratic.
	hugeMargins = 10
	// plainMargins is how many make it too large for any difference between two starts.
	plainMargins = 5
	// openMargins is how many margins a request name may leave open when a test stops early.
	openMargins = 2
)

// Status is what a look tells the runner.
type Status struct {
	// CanStop is true after a regression, or a slowdown firmly ruled out in every metric.
	CanStop bool
	// Regressed is true if something regressed, and Worrying also if something is suspect.
	Regressed, Worrying bool
	// MoreCPU is true if the main service's CPU per request seems to have risen by its margin.
	MoreCPU bool
	// Plain is true for a regression so large that a second start could not explain it.
	Plain bool
	// Unnamed is true for a regression whose endpoint a few more rounds may show.
	Unnamed bool
	// Unproven is true while a change of many times its margin is still open, or base's failures hide whether there is one.
	Unproven bool
	// WantsRequests is true while the open question is a count of errors, which
	// more requests settle and more starts do not.
	WantsRequests bool
	// NoiseRatio is how much more the rounds vary than starts do, in the weightiest open metric, as variances.
	NoiseRatio float64
}

// Look tells how firm Judge's verdict is.
func Look(base, head *artifact.Test, gate artifact.Gate) (s Status) {
	j := judgeRounds(base, head, gate)
	all := slices.Concat(j.whole, j.requests)
	s.Regressed = j.verdict() == artifact.Regressed
	s.Unproven = !s.Regressed && (j.interrupted || slices.ContainsFunc(all, change.large))
	s.Worrying = slices.ContainsFunc(all, change.worrying)
	s.MoreCPU = slices.ContainsFunc(j.whole, func(c change) bool { return c.Name == metric.CPU && c.margins() >= 1 })
	s.Plain = slices.ContainsFunc(all, func(c change) bool { return c.outcome == artifact.Regressed && c.margins() >= plainMargins })
	s.Unnamed = s.Regressed &&
		!slices.ContainsFunc(j.requests, func(c change) bool { return c.outcome == artifact.Regressed && c.Name != metric.Burst }) &&
		slices.ContainsFunc(j.requests, func(c change) bool { return c.ofSeveral && c.Median && c.margins() >= 1 })
	s.WantsRequests = slices.ContainsFunc(j.whole, func(c change) bool { return c.inPoints() && c.outcome == artifact.Inconclusive })
	if open := only(j.whole, func(c change) bool { return !c.settled() }); len(open) > 0 {
		s.NoiseRatio = slices.MaxFunc(open, func(a, b change) int { return cmp.Compare(a.Weight, b.Weight) }).noiseRatio
	}
	settled := len(j.whole) > 0 && !j.unlike && len(only(j.whole, change.settled)) == len(j.whole) &&
		!slices.ContainsFunc(j.requests, func(c change) bool { return c.open(len(j.pairs)) })
	s.CanStop = settled || s.Regressed
	if focus := head.Policy.Focus; focus != nil {
		return j.focusOn(*focus, s)
	}
	return s
}

// settled reports whether a slowdown is firmly ruled out, and no gain is still waiting for its proof.
func (c change) settled() bool {
	promising := c.worsening() <= c.betterMargin() && c.within(-c.worsening(), unchangedAlpha)
	return c.outcome == artifact.Improved ||
		c.within(c.worseMargin()-c.worsening(), settledAlpha) && !promising
}

// open reports whether a request name's change is worth more rounds: it is
// suspect, or it is a common name's median and could still hide a slowdown.
func (c change) open(rounds int) bool {
	common := 2*c.rounds >= rounds
	return c.suspect() || common && c.Median && !c.within(openMargins*c.worseMargin()-c.worsening(), unchangedAlpha)
}
