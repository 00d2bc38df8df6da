package chain

import (
	"cmp"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// Span is two versions with several steps between them.
type Span struct{ Old, New string }

// worthARun is the part of its interval by which a sum must clear zero. An
// interval has the confidence that an alarm needs, and here a wrong guess costs only time.
const worthARun = 2.0 / 3

// A drift is a run of steps, none of which counts alone, that add up in one metric.
type drift struct {
	key   Key
	worse bool
	// from and to index the chain, as in a slice.
	from, to int
	// margins is its size.
	margins float64
}

// SpansToMeasure returns the versions between which small steps seem to add up
// to a margin or more: losses first, then the largest. It depends on the chain
// alone, and asks for two runs, or half as many as the chain took if that is more.
func SpansToMeasure(r *artifact.Releases) []Span {
	steps := r.Chain()
	var drifts []drift
	for _, key := range keysOf(steps) {
		drifts = slices.Concat(drifts, driftsOf(steps, key, true), driftsOf(steps, key, false))
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(drifts, func(a, b drift) int { return cmp.Or(rank[a.worse]-rank[b.worse], cmp.Compare(b.margins, a.margins)) })

	var chosen []drift
	var spans []Span
	for _, d := range drifts {
		if len(chosen) < max(2, len(steps)/2) && !slices.ContainsFunc(chosen, func(other drift) bool { return d.showsIn(steps, other) }) {
			chosen, spans = append(chosen, d), append(spans, Span{steps[d.from].Old, steps[d.to-1].New})
		}
	}
	return spans
}

func keysOf(steps []*artifact.Pair) []Key {
	var keys []Key
	seen := map[Key]bool{}
	for _, step := range steps {
		for _, f := range slices.Concat(step.Findings, step.RequestFindings) {
			if key := KeyOf(f); !seen[key] {
				keys, seen[key] = append(keys, key), true
			}
		}
	}
	return keys
}

// driftsOf returns the largest drift of each stretch that no proven step interrupts.
func driftsOf(steps []*artifact.Pair, key Key, worse bool) []drift {
	var found []drift
	for begin, i := 0, 0; i <= len(steps); i++ {
		if i < len(steps) && isSmall(steps[i], key, worse) {
			continue
		}
		if d := largestDrift(steps[begin:i], key, worse); d.margins > 0 {
			d.from, d.to = d.from+begin, d.to+begin
			found = append(found, d)
		}
		begin = i + 1
	}
	return found
}

// isSmall is false for a step that is news by itself. A regression in any metric
// is, for a loss, as a test's degradations do not overlap.
func isSmall(step *artifact.Pair, key Key, worse bool) bool {
	f, ok := key.In(step)
	if !worse {
		return ok && f.Verdict != artifact.Improved
	}
	return ok && !slices.ContainsFunc(step.FindingsOf(key.Test), func(f artifact.Finding) bool { return f.Verdict == artifact.Regressed })
}

// flatStep is the share of a drift's average step below which a step at either end
// is left out. Noise would otherwise add the versions around it, and name too early a one as the last good.
const flatStep = 0.3

func largestDrift(steps []*artifact.Pair, key Key, worse bool) drift {
	best := drift{key: key, worse: worse}
	for from := range steps {
		var sum Sum
		for to := from + 1; to <= len(steps); to++ {
			f, _ := key.In(steps[to-1])
			if sum = sum.Plus(f); to-from > 1 && sum.margins(worse) > best.margins {
				best.from, best.to, best.margins = from, to, sum.margins(worse)
			}
		}
	}
	whole, _ := key.Over(steps[best.from:best.to])
	average := whole.change / float64(best.to-best.from)
	canDrop := func(step, from, to int) bool {
		end, _ := key.Over(steps[step : step+1])
		rest, _ := key.Over(steps[from:to])
		return end.change/average < flatStep && rest.margins(worse) > 0
	}
	for best.to-best.from > 2 && canDrop(best.from, best.from+1, best.to) {
		best.from++
	}
	for best.to-best.from > 2 && canDrop(best.to-1, best.from, best.to-1) {
		best.to--
	}
	return best
}

// margins is the sum's size in one direction, or 0 if it is not worth a run.
func (s Sum) margins(worse bool) float64 {
	a := compare.AmountsOf(s.Finding())
	if !s.Counts(worthARun) || a.Worsening > 0 != worse {
		return 0
	}
	return math.Abs(a.Change) / max(*a.Margin, 1e-9)
}

// showsIn reports whether measuring another drift's span would show most of this one too.
func (d drift) showsIn(steps []*artifact.Pair, other drift) bool {
	span := steps[other.from:other.to]
	if other.from >= d.to || d.from >= other.to || slices.ContainsFunc(span, func(step *artifact.Pair) bool { return !isSmall(step, d.key, d.worse) }) {
		return false
	}
	sum, _ := d.key.Over(span)
	return sum.margins(d.worse) > d.margins*2/3
}
