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
	// outlierAlpha is the chance that an ordinary history loses a run as an outlier.
	outlierAlpha = 0.01
	// oneError is the least standard deviation of a count of errors. Rare counts
	// are far from normal, and this keeps one or two from raising an alarm.
	oneError = 0.75
)

// level is the median of some runs, in the metric's unit.
type level struct {
	value float64
	runs  int
}

func (s series) currentLevel() level {
	return level{s.levelOf(s.current(), len(s.raw)), len(s.raw) - s.current()}
}

// predict estimates a run's distance from a level, with Student's prediction interval.
// That holds the noise of one more run, which no length of history averages away.
func (s series) predict(run *artifact.HistoryTest, from level) change {
	c := change{rule: s.rule, scale: s.scale, base: from.value}
	c.mean = s.scale.difference(c.base, run.Figures[s.Name])
	if len(s.raw) >= lastingRuns {
		least := s.scale.inner(s.StartSpread) / 2
		if s.inPoints() {
			least = max(least, countingNoise(from.value, run.Requests))
		}
		spread, df := s.spread(least)
		// A median's variance is π/2 times a mean's.
		c.stdErr, c.df = spread*math.Sqrt(1+math.Pi/2/float64(from.runs)), df
	}
	if !s.scale.log && !s.inPoints() && c.base != 0 {
		// Percentages are of the level, not of the average over all segments.
		factor := s.scale.unit / math.Abs(c.base)
		c.scale.unit, c.mean, c.stdErr = math.Abs(c.base), c.mean*factor, c.stdErr*factor
	}
	return c
}

// spread is a standard deviation and not a robust measure, because a runner that
// often gives an odd run may have given head one. Only a rare outlier is left out:
// one, and another for each hundred runs (Rosner's generalised ESD test).
func (s series) spread(least float64) (spread, df float64) {
	var residuals []float64
	var levels int
	for i := len(s.bounds) - 1; i > 0 && len(residuals) < ownSpreadRuns; i-- {
		segment := s.values[s.bounds[i-1]:s.bounds[i]]
		centre := median(segment)
		for _, value := range segment {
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

// countingNoise is the binomial standard deviation of an error rate, in points.
func countingNoise(errorPct float64, requests int64) float64 {
	if requests <= 0 {
		return 0
	}
	share, n := min(max(errorPct/100, 0), 1), float64(requests)
	return 100 * max(math.Sqrt(n*share*(1-share)), oneError) / n
}
