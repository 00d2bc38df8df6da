package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// priorStarts is how many starts' worth of evidence the assumed start-to-start
	// spread counts for. Sampled starts outweigh it as they add up.
	priorStarts = 8
	// priorRounds is the same for the assumed noise of a window, and countedRounds
	// for the noise that counting gives an error rate.
	priorRounds, countedRounds = 2, 10
	// usualCorrelation is assumed of adjacent windows, and counts for priorPairs of
	// them. It is capped at maxCorrelation: slower changes count as variation between starts.
	usualCorrelation, maxCorrelation = 0.3, 0.75
	priorPairs                       = 8
	// huberLimit is how many standard deviations one round may pull a robust estimate.
	huberLimit = 1.5
	// minRobustRounds is the fewest rounds from which an outlier can be told.
	minRobustRounds = 8
	// madToSigma turns a median absolute deviation into a normal standard deviation.
	madToSigma = 1.4826
)

// estimate is a mean difference with its uncertainty.
type estimate struct {
	mean, stdErr float64
	// df is the degrees of freedom of stdErr; at 0 there is no interval.
	df float64
	// noiseRatio is a round's variance over the one assumed between starts, where that is known.
	noiseRatio float64
}

// halfWidth returns the distance from the mean to the bound of Student's t interval
// that is passed with the chance alpha.
func (e estimate) halfWidth(alpha float64) float64 {
	if e.df == 0 {
		return math.Inf(1)
	}
	return -distuv.StudentsT{Sigma: 1, Nu: e.df}.Quantile(alpha) * e.stdErr
}

// within reports whether that bound lies nearer than a distance. It agrees with
// halfWidth, and is much quicker than inverting the distribution.
func (e estimate) within(distance, alpha float64) bool {
	// No bound that is asked for lies within one standard error.
	return e.df > 0 && distance > e.stdErr && distuv.StudentsT{Sigma: 1, Nu: e.df}.Survival(distance/e.stdErr) < alpha
}

// noiseModel is what is known of a metric's differences before they are seen.
type noiseModel struct {
	// startSpread is the standard deviation that is assumed between starts.
	startSpread float64
	// floor is the least variance that a round counts for.
	floor float64
	// adjacent marks rounds that are windows of one load, and so not independent.
	// roundVariance is what is assumed of one, so that a few that agree by chance prove nothing.
	adjacent      bool
	roundVariance float64
	// counted marks a share of requests, whose noise follows from the counts.
	counted bool
}

// estimateMean averages differences that come in groups, one per pair of instances.
// It is a one-way random-effects model with a moderated t statistic (Smyth).
//
// Two starts of the same code differ a little for as long as they live, and no
// number of rounds on them averages that away. The variance between groups holds
// both this and the rounds' own noise, but a few groups estimate it poorly. So it
// is shrunk towards a prior: the variance within groups plus that of startSpread.
// With one group the prior is all there is; with many the data outweigh it.
func estimateMean(values []float64, groups []int, model noiseModel) estimate {
	n := float64(len(values))
	e := estimate{mean: stat.Mean(values, nil)}
	if n < 2 {
		return e
	}
	floor := model.floor
	var between, within, lagged, sizeSquares, k float64
	for _, group := range split(values, groups) {
		size, mean := float64(len(group)), stat.Mean(group, nil)
		between += size * (mean - e.mean) * (mean - e.mean)
		for i, v := range group {
			if within += (v - mean) * (v - mean); i > 0 {
				lagged += (v - mean) * (group[i-1] - mean)
			}
		}
		sizeSquares += size * size
		k++
	}
	starts := model.startSpread * model.startSpread * sizeSquares / n

	if n == k {
		// One round a start: the plain t interval, but no narrower than the spread between starts allows.
		e.stdErr, e.df = math.Sqrt(max(between/(k-1), starts+floor)/n), k-1
		return e
	}
	noise, noiseDF := within/(n-k), n-k
	if model.adjacent {
		assumed, rounds, correlation := model.roundVariance, float64(priorRounds), usualCorrelation
		if model.counted {
			assumed, rounds, correlation = floor, countedRounds, 0
		}
		if assumed > 0 {
			noise, noiseDF = (within+rounds*assumed)/(noiseDF+rounds), noiseDF+rounds
		}
		factor := inflation(lagged/max(within, math.SmallestNonzeroFloat64), correlation, n, k)
		noise, noiseDF = noise*factor, max(noiseDF/factor, 1)
	}
	noise = max(noise, floor)
	expected := noise + starts
	if model.startSpread > 0 {
		e.noiseRatio = noise / (model.startSpread * model.startSpread)
	}
	// Satterthwaite: the expectation is no better known than the noise in it.
	weight := min(priorStarts, noiseDF*(expected/noise)*(expected/noise))
	if model.counted {
		weight = expected * expected / (noise*noise/noiseDF + starts*starts/priorStarts)
	}
	e.df = weight + k - 1
	e.stdErr = math.Sqrt((weight*expected + max(between, (k-1)*floor)) / e.df / n)
	return e
}

// inflation turns the variance within k starts of n adjacent rounds into the one
// that their means behave by, taking the rounds for a first-order autoregression.
// The correlation seen in a start of m rounds is too low by about (1+3ρ)/m (Marriott
// and Pope), and short starts estimate it poorly, so it is shrunk towards a usual one.
func inflation(seen, usual, n, k float64) float64 {
	m := n / k
	told := max(n-2*k, 0)
	rho := (told*(seen+(1+3*max(seen, 0))/m) + priorPairs*usual) / (told + priorPairs)
	rho = min(max(rho, 0), maxCorrelation)
	ofMean := (1+rho)/(1-rho) - 2*rho*(1-math.Pow(rho, m))/(m*(1-rho)*(1-rho))
	return ofMean * (m - 1) / (m - ofMean)
}

// split gathers values by group, in order of first appearance.
func split(values []float64, groups []int) [][]float64 {
	var grouped [][]float64
	index := map[int]int{}
	for i, group := range groups {
		at, ok := index[group]
		if !ok {
			at, index[group] = len(grouped), len(grouped)
			grouped = append(grouped, nil)
		}
		grouped[at] = append(grouped[at], values[i])
	}
	return grouped
}

// huberValues replaces values by the pseudo-values of Huber's estimator: their
// mean is that estimate, and their spread gives its standard error.
func huberValues(values []float64) []float64 {
	if len(values) < minRobustRounds {
		return values
	}
	centre := median(values)
	clipped := make([]float64, len(values))
	for i, v := range values {
		clipped[i] = math.Abs(v - centre)
	}
	limit := huberLimit * madToSigma * median(clipped)
	if limit == 0 {
		return values
	}
	var inside float64
	for range 20 {
		inside = 0
		for i, v := range values {
			clipped[i] = min(max(v-centre, -limit), limit)
			if clipped[i] == v-centre {
				inside++
			}
		}
		step := stat.Mean(clipped, nil)
		if centre += step; math.Abs(step) < limit*1e-9 {
			break
		}
	}
	pull := stat.Mean(clipped, nil)
	for i := range clipped {
		clipped[i] = centre + (clipped[i]-pull)*float64(len(values))/max(inside, 1)
	}
	return clipped
}

func median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
