// Package chain adds up the changes from each version to the next. A sum is an
// estimate: it says which versions to compare directly, and judges nothing.
package chain

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// Key names one metric of a test, or of one of its request names.
type Key struct{ Test, Request, Metric string }

// KeyOf returns what a finding is about.
func KeyOf(f artifact.Finding) Key { return Key{f.Test, f.Request, f.Metric} }

// In returns a pair's finding, if that can be added to others. A change from or to zero cannot.
func (k Key) In(pair *artifact.Pair) (artifact.Finding, bool) {
	if pair == nil {
		return artifact.Finding{}, false
	}
	findings := pair.Findings
	if k.Request != "" {
		findings = pair.RequestFindings
	}
	i := slices.IndexFunc(findings, func(f artifact.Finding) bool { return KeyOf(f) == k })
	if i < 0 {
		return artifact.Finding{}, false
	}
	a := compare.AmountsOf(findings[i])
	return findings[i], a.InPoints || a.Relative && a.Change > -100
}

// Sum is several steps' changes in one metric. Ratios are added as logarithms,
// and shares as points. The steps are measured apart, so their errors are taken
// as independent: the squared distances to their bounds add up.
type Sum struct {
	change, below, above float64
	// unbounded is set once a step has no interval.
	unbounded bool
	last      artifact.Finding
}

// Plus adds a finding that Key.In accepts.
func (s Sum) Plus(f artifact.Finding) Sum {
	a := compare.AmountsOf(f)
	scaled := func(amount float64) float64 {
		if a.InPoints {
			return amount
		}
		return math.Log1p(amount / 100)
	}
	step := scaled(a.Change)
	s.change, s.last = s.change+step, f
	if a.Low == nil || a.High == nil || a.Relative && *a.Low <= -100 {
		s.unbounded = true
		return s
	}
	s.below, s.above = math.Hypot(s.below, step-scaled(*a.Low)), math.Hypot(s.above, scaled(*a.High)-step)
	return s
}

// Finding returns the sum with its interval, and with no verdict and no levels.
func (s Sum) Finding() artifact.Finding {
	l := s.last
	f := artifact.Finding{Test: l.Test, Request: l.Request, Metric: l.Metric, HigherIsBetter: l.HigherIsBetter, MarginPct: l.MarginPct, MarginAbs: l.MarginAbs}
	percent := func(log float64) *float64 { return new(100 * math.Expm1(log)) }
	if compare.AmountsOf(l).InPoints {
		f.ChangeAbs, f.LowAbs, f.HighAbs = s.change, new(s.change-s.below), new(s.change+s.above)
	} else {
		f.ChangePct, f.LowPct, f.HighPct = percent(s.change), percent(s.change-s.below), percent(s.change+s.above)
	}
	if s.unbounded {
		f.LowAbs, f.HighAbs, f.LowPct, f.HighPct = nil, nil, nil, nil
	}
	return f
}

// Counts reports whether the sum reaches its margin, and is further from zero
// than a part of the way to its bound. With 1, its interval excludes zero.
func (s Sum) Counts(part float64) bool {
	a, toZero := compare.AmountsOf(s.Finding()), s.below
	if s.change < 0 {
		toZero = s.above
	}
	return !s.unbounded && a.Margin != nil && math.Abs(a.Change) >= *a.Margin && math.Abs(s.change) > part*toZero
}

// Over adds up steps. It reports false if one of them has nothing to add.
func (k Key) Over(steps []*artifact.Pair) (sum Sum, whole bool) {
	for _, step := range steps {
		f, ok := k.In(step)
		if !ok {
			return Sum{}, false
		}
		sum = sum.Plus(f)
	}
	return sum, len(steps) > 0
}
