package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// ownSpreadRuns is the length from which a segment needs no earlier ones to know its spread.
	ownSpreadRuns = 10
	// outlierAlpha is the chance that an ordinary history loses a run as a freak.
	outlierAlpha = 0.01
	// oneError is the least standard deviation of a count of errors. Rare counts
	// are far from normal, and this keeps one or two from raising an alarm.
	oneError = 0.75
)

// predict estimates head's distance from the current level. The interval holds
// the noise of one more run, which no length of history averages away.
func (s series) predict(head *artifact.HistoryTest) change {
	runs := len(s.raw) - s.current()
	c := change{rule: s.rule, scale: s.scale, base: s.levelOf(s.current(), len(s.raw))}
	c.mean = s.scale.difference(c.base, head.Figures[s.Name])
	if len(s.raw) >= minHistory {
		least := s.scale.inner(s.StartSpread) / 2
		if s.inPoints() {
			least = max(least, s.countingNoise(head))
		}
		spread, df := s.spread(least)
		// A median's variance is π/2 times a mean's.
		c.stdErr, c.df = spread*math.Sqrt(1+math.Pi/2/float64(runs)), df
	}
	if !s.scale.log && !s.inPoints() && c.base != 0 {
		// Percentages are of the level, not of the average over all segments.
		factor := s.scale.unit / math.Abs(c.base)
		c.scale.unit, c.mean, c.stdErr = math.Abs(c.base), c.mean*factor, c.stdErr*factor
	}
	return c
}

// spread is a standard deviation and not a robust measure, because a runner that
// often gives an odd run may have given head one. Only a rare freak is left out:
// one, and another for each hundred runs.
func (s series) spread(least float64) (spread, df float64) {
	var residuals []float64
	var levels int
	for i := len(s.bounds) - 1; i > 0 && len(residuals) < ownSpreadRuns; i-- {
		part := s.values[s.bounds[i-1]:s.bounds[i]]
		centre := median(part)
		for _, value := range part {
			residuals = append(residuals, value-centre)
		}
		levels++
	}
	slices.SortFunc(residuals, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	of := func(n int) estimate {
		mean, variance := stat.PopMeanVariance(residuals[:n], nil)
		df := float64(n - levels)
		return estimate{mean: mean, stdErr: max(math.Sqrt(variance*float64(n)/df), least), df: df}
	}
	n := len(residuals)
	kept := n
	for without := n - 1; without >= n-1-n/100; without-- {
		rest := of(without)
		rest.stdErr *= math.Sqrt(1 + 1/float64(without))
		if rest.within(math.Abs(residuals[without]-rest.mean), outlierAlpha/2/float64(n)) {
			kept = without
		}
	}
	all := of(kept)
	return all.stdErr, all.df
}

// countingNoise is the standard deviation, in points, that chance alone gives head's error rate.
func (s series) countingNoise(head *artifact.HistoryTest) float64 {
	if head.Requests <= 0 {
		return 0
	}
	share := min(max(s.levelOf(s.current(), len(s.raw))/100, 0), 1)
	requests := float64(head.Requests)
	return 100 * max(math.Sqrt(requests*share*(1-share)), oneError) / requests
}
