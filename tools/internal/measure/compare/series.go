package compare

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// series is one metric over comparable runs, cut at its change points.
type series struct {
	rule
	scale   scale
	entries []entry
	// raw is in the metric's unit, and values on the scale. filtered is values
	// without the outliers.
	raw, values, filtered []float64
	// bounds holds the index at which each segment begins, and then the length.
	bounds []int
}

// newSeries takes alpha for the chance of a change point where there is none.
// others are figures that the scale must also hold. It reports false if no run has the metric.
func newSeries(m rule, entries []entry, alpha float64, others ...float64) (series, bool) {
	s := series{rule: m}
	for _, e := range entries {
		if value, ok := e.Figures[m.Name]; ok {
			s.entries, s.raw = append(s.entries, e), append(s.raw, value)
		}
	}
	if len(s.raw) == 0 {
		return s, false
	}
	s.scale = scaleFor(m, s.raw, slices.Concat(others, s.raw))
	for _, value := range s.raw {
		s.values = append(s.values, s.place(value))
	}
	s.filtered = withoutOutliers(s.values, s.leastNoise())
	s.bounds = s.withoutSmallShifts(segment(s.filtered, s.leastNoise(), alpha))
	return s, true
}

// place puts a figure on the series' scale.
func (s series) place(figure float64) float64 {
	if s.scale.log {
		return math.Log(figure)
	}
	return s.scale.difference(0, figure)
}

// leastNoise keeps figures that happen to be identical from making every difference certain.
func (s series) leastNoise() float64 { return s.scale.inner(s.StartSpread) / 4 }

// levelOf is the median of the runs from one index up to another.
func (s series) levelOf(from, to int) float64 { return median(s.raw[from:to]) }

// current returns the index at which the last segment begins.
func (s series) current() int { return s.bounds[len(s.bounds)-2] }

// marginsBetween measures a move in margins, whichever its direction.
func (s series) marginsBetween(before, after float64) float64 {
	return math.Abs(s.scale.shown(s.scale.difference(before, after))) / s.Margin
}

// withoutSmallShifts joins segments, the closest first, until all neighbours are a margin apart.
func (s series) withoutSmallShifts(bounds []int) []int {
	for {
		weakest, least := 0, 1-1e-9
		for i := 1; i < len(bounds)-1; i++ {
			if size := s.marginsBetween(s.levelOf(bounds[i-1], bounds[i]), s.levelOf(bounds[i], bounds[i+1])); size < least {
				weakest, least = i, size
			}
		}
		if weakest == 0 {
			return bounds
		}
		bounds = slices.Delete(bounds, weakest, weakest+1)
	}
}

func (s series) shift(before, after float64) artifact.Shift {
	shift := artifact.Shift{Before: before, After: after, Worse: (after > before) != s.HigherIsBetter}
	if percent := 100 * (after - before) / math.Abs(before); !math.IsInf(percent, 0) && !math.IsNaN(percent) {
		shift.ChangePct = &percent
	}
	return shift
}

// robustSpread is the standard deviation that the median absolute deviation implies.
func robustSpread(values []float64) float64 {
	centre := median(values)
	deviations := make([]float64, len(values))
	for i, value := range values {
		deviations[i] = math.Abs(value - centre)
	}
	return madToSigma * median(deviations)
}
