package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// harmonics are the standard deviations expected of the waves that make up a
// daily cycle, from once to four times a day. Together they swing by about two to one.
var harmonics = []float64{0.3, 0.1, 0.04, 0.02}

// spellSpread is the step that a busy spell is taken to make, if it lasts as long as a period and so leaves no trace within it.
const spellSpread = 0.015

// The first terms of a cycleFit. The waves' sines and cosines follow.
const (
	levelTerm = iota
	stepTerm
	firstWave
)

// acrossTheSwitch suits one period that follows the other. A daily cycle is
// smooth and a switch is a step, so both are fitted at once. The waves are held
// to a likely size: over minutes they explain nothing, and over hours all they can.
func acrossTheSwitch(base, head []block, whole float64) (estimate, bool) {
	values := slices.Concat(valuesOf(base), valuesOf(head))
	design := mat.NewDense(len(values), firstWave+2*len(harmonics), nil)
	for i, b := range slices.Concat(base, head) {
		row := []float64{levelTerm: 1, stepTerm: 0}
		if i >= len(base) {
			row[stepTerm] = 1
		}
		for k, size := range harmonics {
			sin, cos := math.Sincos(2 * math.Pi * float64(k+1) * math.Mod(b.middle(), daySeconds) / daySeconds)
			row = append(row, whole*size*sin, whole*size*cos)
		}
		design.SetRow(i, row)
	}
	// The first fit serves to measure the noise without the cycle in it.
	fit, ok := fitCycle(design, values, (jitter(values[:len(base)])+jitter(values[len(base):]))/2)
	if !ok {
		return estimate{}, false
	}
	fit, ok = fitCycle(design, values, fit.noise)
	// Neighbouring blocks are alike, so their noise is known less well than their number says.
	fit.step.df = max(fit.step.df/2, MinBlocks-1)
	fit.step.stdErr = math.Hypot(fit.step.stdErr, whole*spellSpread)
	return fit.step, ok
}

type cycleFit struct {
	step estimate
	// noise is the variance that the residuals have in the long run.
	noise float64
}

// fitCycle is a ridge regression in which each wave's coefficient has a standard normal prior.
func fitCycle(design *mat.Dense, values []float64, noise float64) (cycleFit, bool) {
	n, terms := design.Dims()
	noise = max(noise, 1e-8)
	var precision, inverse mat.Dense
	precision.Mul(design.T(), design)
	for i := firstWave; i < terms; i++ {
		precision.Set(i, i, precision.At(i, i)+noise)
	}
	if inverse.Inverse(&precision) != nil {
		return cycleFit{}, false
	}
	observed := mat.NewVecDense(n, values)
	var moments, coefficients, residuals mat.VecDense
	moments.MulVec(design.T(), observed)
	coefficients.MulVec(&inverse, &moments)
	residuals.MulVec(design, &coefficients)
	residuals.SubVec(observed, &residuals)

	df := float64(n - terms)
	for i := firstWave; i < terms; i++ {
		df += noise * inverse.At(i, i) // what the prior settled cost the data nothing
	}
	df = max(df, 1)
	return cycleFit{
		step:  estimate{mean: coefficients.AtVec(stepTerm), stdErr: math.Sqrt(noise * inverse.At(stepTerm, stepTerm)), df: df},
		noise: mat.Dot(&residuals, &residuals) / df * persistence(residuals.RawVector().Data),
	}, true
}

const (
	// hourSpread is how far two times of day are taken to differ when nothing shows it.
	hourSpread = 0.12
	// driftShare makes a steady slope count as about one standard error over a period's length.
	driftShare = 5
)

// unmatched is the last resort. The level may have drifted between the periods,
// the more so if it drifted within them, and no number of blocks averages that away.
func unmatched(base, head []block, whole float64) estimate {
	before, after := valuesOf(base), valuesOf(head)
	variance := hourSpread * hourSpread * whole * whole
	for _, values := range [][]float64{before, after} {
		n, spread := float64(len(values)), stat.Variance(values, nil)
		// By chance alone, the spread passes the jitter by about one part in the root of n.
		variance += spread/n + driftShare*max(spread*(1-1/math.Sqrt(n))-jitter(values), 0)
	}
	return estimate{mean: stat.Mean(after, nil) - stat.Mean(before, nil), stdErr: math.Sqrt(variance), df: float64(len(base) + len(head) - 2)}
}
