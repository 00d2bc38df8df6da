// Package bisection finds where a slowdown lies in a line of commits. It does no I/O, and
// the same answers always lead to the same questions, which is how a search is resumed.
//
// Quick probes halve the line, and may be wrong. So only a confirming comparison of two
// neighbours makes a step. Whatever that step leaves unexplained is looked for on both
// sides of it. That one rule recovers from a wrong probe, finds a second step, and tells a drift.
package bisection

import (
	"math/bits"
	"slices"
)

const (
	// A remainder of less than negligibleShare of a slowdown is not looked for.
	negligibleShare = 0.2
	// driftShare is the least that each side must hold for a slowdown to be spread over both.
	driftShare = 0.25
	// deepest bounds the searches within searches.
	deepest = 3
	// mostFailures is how many commits in a row may fail before the rest between them is given up.
	mostFailures = 12
)

// Question asks for a paired run of two commits, given by their places in the line.
type Question struct {
	Base, Head int
	// Step is the worsening to look for.
	Step float64
	Kind Kind
	// Left is how many runs remain if all goes well, this one included.
	Left int
}

// Kind says how firm an answer must be.
type Kind string

// The kinds of Question.
const (
	// Probe asks whether head has the step. Only here may head prove unmeasurable.
	Probe Kind = "probe"
	// Confirm asks for proof of a step between neighbours, and for its causes.
	Confirm Kind = "confirm"
	// Remainder asks for proof that a range holds a part of the slowdown.
	Remainder Kind = "remainder"
)

// Answer is a run's result.
type Answer struct {
	// Step is the measured worsening, in a unit in which steps add up.
	Step float64
	// Proven is true for a regression at the confidence of an alarm.
	Proven       bool
	Unmeasurable bool
}

// Part is a share of the slowdown. It lies after the commit From, and no later than To.
type Part struct {
	From, To int
	Shape    Shape
}

// Shape says what is known of a Part.
type Shape int

// The shapes of a Part.
const (
	// Step was confirmed between two commits that have no measurable one between them.
	Step Shape = iota
	// Gradual is spread over its range.
	Gradual
	// Unresolved is somewhere in its range.
	Unresolved
)

// Search traces a proven slowdown from commit 0 to commit last, and returns its parts in order.
// margin is the smallest change that matters.
func Search(last int, slowdown, margin float64, measure func(Question) (Answer, error)) ([]Part, error) {
	s := search{measure: measure, margin: margin, unmeasurable: map[int]bool{}}
	return s.trace(span{to: last, step: slowdown})
}

type search struct {
	measure      func(Question) (Answer, error)
	margin       float64
	unmeasurable map[int]bool
}

// span is a range whose ends were proven to differ by step.
type span struct {
	from, to int
	step     float64
	depth    int
	// halved is true if the range around it was already found to be spread over two sides.
	halved bool
}

func (s *search) trace(whole span) (parts []Part, err error) {
	before, after, err := s.halve(whole)
	if err != nil {
		return nil, err
	}
	// Half is looked for, as this may be one of two steps.
	confirmation := Question{Base: before, Head: after, Step: whole.step / 2, Kind: Confirm, Left: 1}
	middle, err := s.measure(confirmation)
	if err == nil && middle.Proven && (whole.depth > 0 || s.matters(whole.step-middle.Step, whole)) {
		// Once the runs have disagreed, a false alarm is likelier, so a step has to show twice.
		middle, err = s.measure(confirmation)
	}
	if err != nil {
		return nil, err
	}
	rest := whole.step
	if middle.Proven {
		parts, rest = []Part{{before, after, Step}}, rest-middle.Step
	}
	sides, holding, err := s.remainders(whole, before, after, rest)
	if err != nil {
		return nil, err
	}
	spread := !middle.Proven && holding == 2
	if !spread || !whole.halved {
		if parts, err = s.traceEach(sides, spread, parts); err != nil {
			return nil, err
		}
	}
	switch {
	case spread && !slices.ContainsFunc(parts, func(p Part) bool { return p.Shape == Step }):
		return []Part{{whole.from, whole.to, Gradual}}, nil
	case len(parts) > 0:
		slices.SortFunc(parts, func(a, b Part) int { return a.From - b.From })
		return parts, nil
	}
	// It is on neither side, so the confirmation may have been the wrong answer.
	if middle, err = s.measure(confirmation); middle.Proven {
		return []Part{{before, after, Step}}, err
	}
	return []Part{{whole.from, whole.to, Unresolved}}, err
}

func (s *search) matters(rest float64, whole span) bool {
	return rest >= max(s.margin, negligibleShare*whole.step)
}

func (s *search) traceEach(sides []span, halved bool, parts []Part) ([]Part, error) {
	for _, side := range sides {
		if side.halved = halved; side.depth > deepest {
			parts = append(parts, Part{side.from, side.to, Unresolved})
			continue
		}
		found, err := s.trace(side)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return parts, nil
}

// remainders looks for the rest of a slowdown before and after two neighbours. It returns the
// sides that were proven to hold some, and how many seem to hold a good share of the whole.
func (s *search) remainders(whole span, before, after int, rest float64) (proven []span, holding int, err error) {
	for _, side := range []span{{from: whole.from, to: before}, {from: after, to: whole.to}} {
		if side.from == side.to || !s.matters(rest, whole) {
			continue
		}
		answer, err := s.measure(Question{Base: side.from, Head: side.to, Step: max(rest/2, s.margin), Kind: Remainder, Left: runsFor(side.to-side.from) + 1})
		if err != nil {
			return nil, 0, err
		}
		if answer.Step >= driftShare*whole.step {
			holding++
		}
		if answer.Proven {
			side.step, side.depth = answer.Step, whole.depth+1
			proven, rest = append(proven, side), rest-answer.Step
		}
	}
	return proven, holding, nil
}

// halve returns the two neighbours between which the level passes half of the step.
func (s *search) halve(whole span) (before, after int, err error) {
	before, after = whole.from, whole.to
	for failures := 0; ; {
		next, found := s.next(before, after, failures < mostFailures)
		if !found {
			return before, after, nil
		}
		answer, err := s.measure(Question{Base: whole.from, Head: next, Step: whole.step, Kind: Probe, Left: runsFor(after - before)})
		switch {
		case err != nil:
			return 0, 0, err
		case answer.Unmeasurable:
			s.unmeasurable[next], failures = true, failures+1
		case answer.Step >= whole.step/2:
			after, failures = next, 0
		default:
			before, failures = next, 0
		}
	}
}

// next picks the middle of the longest stretch of untried commits. Broken commits tend to
// come in a row, so a stretch between two of them is tried last, and only if inner is set.
func (s *search) next(before, after int, inner bool) (commit int, found bool) {
	best, start := 0, before
	for end := before + 1; end <= after; end++ {
		if end < after && !s.unmeasurable[end] {
			continue
		}
		rank, outer := end-start-1, start == before || end == after
		if rank > 0 && outer {
			rank += after - before
		}
		if rank > best && (outer || inner) {
			best, commit = rank, (start+end)/2
		}
		start = end
	}
	return commit, best > 0
}

// runsFor counts the probes and the confirmation for so many commits.
func runsFor(commits int) int { return bits.Len(uint(commits-1)) + 1 }
