package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// suspectAlpha is the chance that a change beyond its margin is noise, below which it is suspect.
	suspectAlpha      = 0.05
	unprovenTailAlpha = 0.005
	outageAlpha       = 0.001
)

// change is one metric's estimated difference, head minus base.
type change struct {
	rule
	estimate
	scale scale
	// request is set for a change in one request name. rounds is how many had the figure.
	request string
	// ofSeveral is true if the test has other request names, and the margin was widened for that.
	ofSeveral bool
	rounds    int
	// againstPeers is set for a request name that may have slowed more than the others.
	againstPeers *estimate
	// failed counts base's and head's errors, for a share of requests in paced rounds.
	failed *[2]Count
	// base is base's level, in the metric's own unit.
	base float64
	// alpha is the chance of a false alarm allowed in both directions together.
	alpha float64
	// suspectAlpha replaces the constant of that name where many changes share it.
	suspectAlpha float64
	outcome      artifact.Outcome
}

// scale is the unit in which differences are averaged.
type scale struct {
	// log selects log ratios. Otherwise differences are hundredths of unit.
	log  bool
	unit float64
}

// shown converts a difference to percent or points; inner converts back.
func (s scale) shown(difference float64) float64 {
	if s.log {
		return 100 * math.Expm1(min(difference, 30))
	}
	return difference
}

func (s scale) inner(shown float64) float64 {
	if s.log {
		return math.Log1p(max(shown/100, -0.999))
	}
	return shown
}

func (s scale) difference(base, head float64) float64 {
	if s.log {
		return math.Log(head / base)
	}
	return 100 * (head - base) / s.unit
}

// scaleFor prefers ratios, which cancel whatever slows both sides alike. A
// metric that can be zero is measured against its average level instead.
func scaleFor(m rule, base, head []float64) scale {
	if m.inPoints() {
		return scale{unit: 100}
	}
	if slices.Min(base) > 0 && slices.Min(head) > 0 {
		return scale{log: true}
	}
	for _, side := range [][]float64{base, head} {
		if level := math.Abs(stat.Mean(side, nil)); level > 0 {
			return scale{unit: level}
		}
	}
	return scale{unit: 1}
}

// measure estimates a metric's change from the rounds that have it on both sides.
func measure(m rule, pairs []pair, paced bool) (change, bool) {
	if !slices.ContainsFunc(pairs, func(p pair) bool { _, ok := p.head.Figures[m.Name]; return ok }) {
		return change{}, false
	}
	if m.TailRequests > 0 {
		pairs = joinForTail(m, pairs)
	}
	base, head, used := make([]float64, 0, len(pairs)), make([]float64, 0, len(pairs)), make([]pair, 0, len(pairs))
	for _, p := range pairs {
		b, inBase := p.base.Figures[m.Name]
		h, inHead := p.head.Figures[m.Name]
		if inBase && inHead {
			base, head, used = append(base, b), append(head, h), append(used, p)
		}
	}
	if len(base) == 0 {
		return change{}, false
	}
	c := change{rule: m, scale: scaleFor(m, base, head), base: stat.Mean(base, nil), rounds: len(used)}
	differences, starts := make([]float64, len(used)), make([]int, len(used))
	for i, p := range used {
		differences[i], starts[i] = c.scale.difference(base[i], head[i]), p.head.Start
		if m.Median && c.scale.log && len(p.head.Names) > 1 {
			if ratio, ok := p.ratioByName(m.Name); ok {
				differences[i] = ratio
			}
		}
	}
	if m.Robust && c.scale.log {
		differences, c.base = huberValues(differences), median(base)
	}
	noise := noiseModel{startSpread: c.scale.inner(m.StartSpread), adjacent: paced, counted: paced && m.inPoints()}
	if m.inPoints() {
		noise.floor = countingVariance(m.Name, pairs)
	}
	if c.scale.log {
		noise.roundVariance = m.RequestSpread * m.RequestSpread / 1e4 * meanInverseRequests(used)
	}
	if noise.counted {
		c.failed = new(failureCounts(pairs))
	}
	c.estimate = estimateMean(differences, starts, noise)
	return c, true
}

func meanInverseRequests(pairs []pair) (mean float64) {
	for _, p := range pairs {
		mean += 1 / float64(max(p.head.Requests, 1)) / float64(len(pairs))
	}
	return mean
}

// countingVariance is the variance that chance alone gives one round's
// difference in a percentage of requests. Rounds without an error all agree,
// yet forty requests cannot rule out one error in a hundred; two imagined
// errors, as in the Agresti-Coull interval, allow for that.
func countingVariance(name string, pairs []pair) float64 {
	var hits, requests float64
	for _, p := range pairs {
		for _, round := range []*artifact.Round{p.base, p.head} {
			hits += round.Figures[name] / 100 * float64(round.Requests)
			requests += float64(round.Requests)
		}
	}
	share := (hits + 2) / (requests + 4)
	perRound := max(requests/float64(2*len(pairs)), 1)
	return 100 * 100 * share * (1 - share) * 2 / perRound
}

// direction is 1 where a rise is a worsening, and -1 where a fall is.
func (c change) direction() float64 {
	if c.HigherIsBetter {
		return -1
	}
	return 1
}

// worsening, worseMargin and betterMargin are on the inner scale, positive for worse.
func (c change) worsening() float64 { return c.direction() * c.mean }
func (c change) worseMargin() float64 {
	return c.direction() * c.scale.inner(c.direction()*c.Margin)
}

func (c change) betterMargin() float64 {
	return c.direction() * c.scale.inner(-c.direction()*c.Margin)
}

// size is the change in margins, or for an open question how large it may be.
func (c change) size() float64 {
	if c.outcome == artifact.Inconclusive {
		return (c.worsening() + 2*c.stdErr) / c.worseMargin()
	}
	return math.Abs(c.mean) / c.worseMargin()
}

// proven reports whether the change is more than noise, in its own direction, by a
// one-sided t-test. A few errors are far from normal, so those must also pass Fisher's exact test.
func (c change) proven(alpha float64) bool {
	switch {
	case !c.within(math.Abs(c.mean), c.overRounds(alpha)):
		return false
	case c.failed == nil:
		return true
	case c.mean > 0:
		return c.failed[1].Exceeds(c.failed[0], alpha)
	}
	return c.failed[0].Exceeds(c.failed[1], alpha)
}

// overRounds is the level of the test over rounds. For counted errors the exact test
// keeps the false-alarm rate, and this one only has to tell them from one outage.
func (c change) overRounds(alpha float64) float64 {
	if c.failed == nil {
		return alpha
	}
	return max(alpha, outageAlpha)
}

// verdict calls a change unchanged by a one-sided test of non-inferiority against its margin.
func (c change) verdict() artifact.Outcome {
	worse := c.worsening()
	switch {
	case worse >= c.worseMargin() && c.proven(c.alpha*worseShare):
		return artifact.Regressed
	case worse <= c.betterMargin() && c.proven(c.alpha*(1-worseShare)):
		return artifact.Improved
	case c.within(c.worseMargin()-worse, unchangedAlpha):
		return artifact.Unchanged
	}
	return artifact.Inconclusive
}

// margins is the worsening, counted in margins.
func (c change) margins() float64 { return c.worsening() / c.worseMargin() }

// large reports an open worsening of many times the margin that cperf.yml sets, which is worth overtime.
// A request name's must be suspect, as one of many rare names is often far off by chance.
func (c change) large() bool {
	if c.ofSeveral {
		return c.margins()*requestMargins >= largeMargins && c.suspect()
	} else if c.request != "" {
		return c.margins() >= largeMargins && c.suspect()
	}
	return c.outcome == artifact.Inconclusive && c.margins() >= largeMargins && c.worsening() > c.stdErr
}

// unproven reports a large change that is too likely to be real for a pass. A tail
// needs more, as a few stalls of the machine double it.
func (c change) unproven() bool {
	if c.Bounded {
		return c.large() && (c.suspect() || c.margins() >= hugeMargins)
	}
	return c.large() && c.proven(unprovenTailAlpha)
}

// suspect reports a change that looks like a regression and was not proven: it
// is beyond its margin and unlikely to be noise, or proven and perhaps over its margin.
func (c change) suspect() bool {
	if c.outcome != artifact.Inconclusive {
		return false
	}
	if c.margins() >= 1 {
		return c.df == 0 || c.proven(cmp.Or(c.suspectAlpha, suspectAlpha))
	}
	return c.worsening() > 0 && c.proven(c.alpha*worseShare)
}

func (c change) worrying() bool { return c.outcome == artifact.Regressed || c.suspect() }

// boundless reports an interval that only says that rounds were few: even the
// 95% bound lies a hundred times beyond the estimate.
func (c change) boundless() bool {
	return c.outcome == artifact.Inconclusive && c.scale.log && c.halfWidth(unchangedAlpha) > math.Log(100)
}

func (c change) finding(test string) artifact.Finding {
	shown := c.scale.shown(c.mean)
	f := artifact.Finding{
		Test: test, Request: c.request, Metric: c.Name, Base: c.base, HigherIsBetter: c.HigherIsBetter, Verdict: c.outcome,
		ChangeAbs: shown / 100 * c.scale.unit,
	}
	if c.outcome == artifact.Inconclusive {
		f.Suspect = new(c.suspect())
	}
	if c.scale.log {
		f.ChangeAbs = shown / 100 * c.base
	}
	// Head's level follows from the paired change, so that the three figures agree.
	f.Head = f.Base + f.ChangeAbs
	if c.base != 0 {
		f.ChangePct = new(100 * f.ChangeAbs / math.Abs(c.base))
	}

	// Without a base level there is no percentage, so the bounds are absolute.
	absolute := c.inPoints() || c.base == 0
	low, high, rulesOut, margin, unit := &f.LowPct, &f.HighPct, &f.RulesOutPct, &f.MarginPct, 1.0
	if absolute {
		low, high, rulesOut, margin, unit = &f.LowAbs, &f.HighAbs, &f.RulesOutAbs, &f.MarginAbs, c.scale.unit/100
	}
	*margin = new(unit * c.Margin)
	if c.df > 0 && !c.boundless() {
		bound := func(distance float64) float64 {
			shown := unit * c.scale.shown(c.mean+distance)
			if c.inPoints() { // a share of requests stays between none and all
				return min(max(shown, -c.base), 100-c.base)
			}
			return shown
		}
		best := bound(-c.direction() * c.halfWidth(c.overRounds(c.alpha*worseShare)))
		worst := bound(c.direction() * c.halfWidth(c.overRounds(c.alpha*(1-worseShare))))
		*low, *high = new(min(best, worst)), new(max(best, worst))
		*rulesOut = new(c.direction() * bound(c.direction()*c.halfWidth(unchangedAlpha)))
	}
	return f
}
