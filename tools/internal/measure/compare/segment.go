package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// lastingRuns is how many runs a level must hold to count as one.
	lastingRuns = 3
	// outlierLimit is the distance from its neighbours, in standard deviations,
	// beyond which a run is left out of the search for change points.
	outlierLimit = 4
	// firstPenalty is low enough for the first pass to find every real shift, so
	// that none of them is taken for noise in the next.
	firstPenalty = 6
	maxPasses    = 5
)

func successiveDifferences(values []float64) []float64 {
	differences := make([]float64, len(values)-1)
	for i := range differences {
		differences[i] = values[i+1] - values[i]
	}
	return differences
}

// roughNoise is the median absolute deviation of successive differences, as a standard
// deviation. Neither shifts nor slopes inflate it.
func roughNoise(values []float64, least float64) float64 {
	return max(robustSpread(successiveDifferences(values))/math.Sqrt2, least)
}

// withoutOutliers is a Hampel filter: a run far from the median of the five
// around it becomes that median. A level that lasts for three runs stays.
func withoutOutliers(values []float64, leastNoise float64) []float64 {
	const window = 2*lastingRuns - 1
	filtered := slices.Clone(values)
	if len(values) < window {
		return filtered
	}
	limit := outlierLimit * roughNoise(values, leastNoise)
	for i, value := range values {
		from := min(max(i-window/2, 0), len(values)-window)
		if local := median(values[from : from+window]); math.Abs(value-local) > limit {
			filtered[i] = local
		}
	}
	return filtered
}

// segment returns the index at which each level begins, and then the length.
// A change point must pass a t-test whose alpha is shared among all the places
// where it could have been (Bonferroni). The noise in that test is what the levels leave
// unexplained, so the two are estimated in turn until they agree.
func segment(values []float64, leastNoise, alpha float64) []int {
	n := len(values)
	if n < 2*lastingRuns {
		return []int{0, n}
	}
	// Tests at neighbouring places mostly agree, so two count as one.
	places := max(float64(n)/2, 2*lastingRuns)
	noise := roughNoise(values, leastNoise)
	bounds := partition(values, firstPenalty*noise*noise)
	for pass := 0; pass < maxPasses && len(bounds) > 2; pass++ {
		df := float64(n - len(bounds) + 1)
		noise = max(math.Sqrt(squaresWithin(values, bounds)/df), leastNoise)
		halfWidth := estimate{stdErr: noise, df: df}.halfWidth(alpha / 2 / places)
		next := partition(values, halfWidth*halfWidth)
		if slices.Equal(next, bounds) {
			break
		}
		bounds = next
	}
	return bounds
}

// partition finds the segments with the least sum of squares, given a penalty
// for each (optimal partitioning, after Jackson and others). Unlike binary
// segmentation, it also sees a shift that was later undone.
func partition(values []float64, penalty float64) []int {
	n := len(values)
	sums := make([]float64, n+1)
	for i, value := range values {
		sums[i+1] = sums[i] + value - values[0]
	}
	// gain[i] is the most that segments can explain of the first i values.
	gain, begins := make([]float64, n+1), make([]int, n+1)
	for to := 1; to <= n; to++ {
		gain[to] = math.Inf(-1)
		for from := 0; from+lastingRuns <= to; from++ {
			sum := sums[to] - sums[from]
			if g := gain[from] + sum*sum/float64(to-from) - penalty; g > gain[to] {
				gain[to], begins[to] = g, from
			}
		}
	}
	bounds := []int{n}
	for at := n; at > 0; at = begins[at] {
		bounds = append(bounds, begins[at])
	}
	slices.Reverse(bounds)
	return bounds
}

func squaresWithin(values []float64, bounds []int) float64 {
	var squares float64
	for i := 1; i < len(bounds); i++ {
		level := values[bounds[i-1]:bounds[i]]
		squares += stat.PopVariance(level, nil) * float64(len(level))
	}
	return squares
}

// slopes reports whether a ramp over several runs, level before and after, fits
// the move at an index better than a step does, by least squares.
func slopes(values []float64, at int) bool {
	n := len(values)
	total, step := squaresWithin(values, []int{0, n}), squaresWithin(values, []int{0, at, n})
	// The ramp has a choice of widths, so it must fit better by one variance.
	step -= step / float64(n-2)
	widths := []int{lastingRuns, 6, 10, 16, n}
	ramp := make([]float64, n)
	for _, before := range widths {
		for _, after := range widths {
			for i := range ramp {
				ramp[i] = float64(min(max(i, at-1-before), at+after))
			}
			if r := stat.Correlation(ramp, values, nil); (1-r*r)*total < step {
				return true
			}
		}
	}
	return false
}
