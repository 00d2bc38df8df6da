package runner

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
)

const (
	// roundsPerStart is the fewest rounds that a start is worth.
	roundsPerStart = 3
	// A look follows the one before by a quarter of all rounds, and by two at least.
	lookGrowth, roundsPerLook = 4, 2
	// A second start comes early if it costs less than this part of the budget.
	cheapStart = 0.125
	// namingRounds is how many more rounds a regression gets for its endpoint to show.
	namingRounds = 10
	// slack allows for a step that takes longer than those before it.
	slack = 1.1
)

// roundSource is where rounds come from: real instances, or a simulation of them.
type roundSource interface {
	// restart replaces the instances by fresh, warm ones. It gives up at the deadline, if there is one.
	restart(ctx context.Context, deadline time.Duration) error
	// restartCost is how long the next restart may take.
	restartCost() time.Duration
	// measureRound measures one more.
	measureRound(ctx context.Context) error
	// finish lets the iterations that are under way end, which may add rounds, and stops the load.
	finish(ctx context.Context) error
	// rounds returns all so far. whole is false while the last steps of a journey are not among them.
	rounds() (base, head []artifact.Round, whole bool)
	// elapsed is the time that the comparison has taken, and budget the time by which it must call finish.
	elapsed() time.Duration
	budget() time.Duration
}

var (
	// errBudget ends a restart that would pass the budget.
	errBudget = errors.New("the budget is spent")
	// errStartOver means that a start can give no more rounds, and has been finished.
	errStartOver = errors.New("this start is over")
	// errNoMoreRounds means the same, and that another start would be no use.
	errNoMoreRounds = errors.New("no more rounds can be measured")
)

// restarts says when instances are replaced.
type restarts int

const (
	// restartsSometimes samples as many starts as is worth their cost.
	restartsSometimes restarts = iota
	restartsNever
	restartsAlways
)

// schedule decides when a comparison measures, restarts, looks and stops.
type schedule struct {
	source   roundSource
	restarts restarts
	gate     artifact.Gate
	// patient measures the fewest rounds that a verdict needs, however long they take.
	patient bool
	// concluding, if set, is called before a finish that is likely the last.
	concluding func(compare.Status)
	// base and head gather the rounds, and head's Comparison the looks.
	base, head artifact.Test

	starts, measured, onThisStart int
	// firstRound is when the first round began.
	firstRound time.Duration
	roundCosts []time.Duration
	// status is that of the latest look, which was at so many measured rounds.
	status   compare.Status
	lookedAt int
	// unnamedAt is when a regression was first proven without its endpoint.
	unnamedAt int
	// overrun says why the schedule went beyond the budget, if it did.
	overrun string
}

// run measures until the answer is clear or no further round fits.
func (s *schedule) run(ctx context.Context) error {
	for fresh := true; ; {
		err := s.step(ctx, fresh)
		over, last := errors.Is(err, errStartOver), errors.Is(err, errBudget) || errors.Is(err, errNoMoreRounds)
		if err != nil && !over && !last {
			s.gather()
			return err
		}
		fresh = over || s.restartDue()
		last = last || !s.fits(fresh, 1) && !s.goOvertime(fresh)
		if !last && (!s.mayStop(fresh) || !over && s.followsMemory()) {
			fresh = over || fresh && s.restartDue() && !s.followsMemory() // the look may have put it off
			continue
		}
		if s.concluding != nil {
			s.concluding(s.status)
		}
		// What is still under way may change the answer, so the look is taken again.
		if err := s.source.finish(ctx); err != nil && !errors.Is(err, errStartOver) && !errors.Is(err, errNoMoreRounds) {
			s.gather()
			return err
		}
		if last {
			s.lookLast()
		} else {
			s.lookAgain()
		}
		if fresh = true; s.status.CanStop && !last || errors.Is(err, errNoMoreRounds) {
			return nil
		}
		if last || !s.fits(true, roundsPerStart) {
			if !last {
				s.lookLast()
			}
			if !s.goOvertime(true) {
				return nil
			}
		}
	}
}

func (s *schedule) step(ctx context.Context, fresh bool) error {
	if fresh {
		var deadline time.Duration
		if s.measured >= compare.MinRounds {
			deadline = s.allowed()
		}
		if err := s.source.finish(ctx); err != nil {
			return err
		}
		if err := s.source.restart(ctx, deadline); err != nil {
			return err
		}
		s.starts, s.onThisStart = s.starts+1, 0
	}
	began := s.source.elapsed()
	if s.measured == 0 {
		s.firstRound = began
	}
	err := s.source.measureRound(ctx)
	if err == nil || errors.Is(err, errStartOver) {
		s.roundCosts = append(s.roundCosts, s.source.elapsed()-began)
		s.measured, s.onThisStart = s.measured+1, s.onThisStart+1
	}
	return err
}

func (s *schedule) roundCost() time.Duration {
	if len(s.roundCosts) == 0 {
		return time.Second
	}
	return slices.Max(s.roundCosts[max(len(s.roundCosts)-roundsPerStart, 0):])
}

// allowed is the time that the rounds may take.
func (s *schedule) allowed() time.Duration {
	if s.overrun != "" {
		return compare.Overtime * s.source.budget()
	}
	return s.source.budget()
}

// fits reports whether so many rounds, after a restart if asked, fit the time that is allowed.
func (s *schedule) fits(restart bool, rounds int) bool {
	need := s.roundCost() * time.Duration(rounds)
	if restart {
		need += s.source.restartCost()
	}
	return s.source.elapsed()+scale(need, slack) <= s.allowed()
}

// goOvertime reports whether to go on when the time is up. That takes too few
// rounds for a verdict, or a large change that is not yet proven.
func (s *schedule) goOvertime(restart bool) bool {
	if s.gather(); len(s.head.Rounds) < compare.MinRounds {
		s.overrun = "a verdict takes three rounds"
		return s.patient && s.starts <= 2*compare.MinRounds || s.fits(restart, 1)
	}
	if s.overrun != "" {
		return false
	}
	if s.lookLast(); !s.status.Unproven {
		return false
	}
	s.overrun = "a large change was not yet proven"
	return s.fits(restart, 1)
}

// worth is how many rounds a start should give: as many as its restart costs, and
// more where rounds are noisy (Cochran's optimal allocation in two-stage sampling).
func (s *schedule) worth() int {
	cost := s.source.restartCost().Seconds() / s.roundCost().Seconds()
	return max(roundsPerStart, int(max(cost, math.Sqrt(cost*s.status.NoiseRatio))))
}

// restartDue brings the second start early where that is cheap, as few verdicts come before it.
func (s *schedule) restartDue() bool {
	if s.restarts != restartsSometimes {
		return s.restarts == restartsAlways
	}
	due := s.onThisStart >= s.worth() && (s.starts == 1 || !s.status.WantsRequests)
	if s.starts == 1 && s.source.restartCost() < scale(s.source.budget(), cheapStart) {
		// A large change is proven sooner by a few more rounds than by a restart.
		due = s.onThisStart >= 2*roundsPerStart+1 || s.onThisStart >= roundsPerStart && !s.status.Unproven
	}
	return due && s.restartFits()
}

// followsMemory reports whether to put off a restart or a pass, as only a long start shows a leak.
func (s *schedule) followsMemory() bool {
	if s.restarts == restartsAlways || s.status.Worrying && s.status.CanStop || s.overrun != "" || !s.fits(false, 1) {
		return false
	}
	s.gather()
	return explain.MayLeak(&s.base, &s.head)
}

func (s *schedule) restartFits() bool { return s.fits(true, max(s.worth()/2, roundsPerStart)) }

// mayStop takes a look if one is due, and reports whether it settles the test. A
// verdict waits for a second pair of instances where one can be had, unless no
// difference between two starts could explain it.
func (s *schedule) mayStop(restartDue bool) bool {
	since := s.measured - s.lookedAt
	if s.measured < compare.MinRounds || since < max(roundsPerLook, s.measured/lookGrowth) && (!restartDue || s.restarts != restartsSometimes) {
		return false
	}
	if !s.gather() || len(s.head.Rounds) < compare.MinRounds {
		return false
	}
	s.look(s.progress())
	if s.status.Unnamed && s.overrun == "" {
		if s.unnamedAt = cmp.Or(s.unnamedAt, s.measured); s.measured < s.unnamedAt+namingRounds {
			return false
		}
	}
	awaitsSecond := s.starts == 1 && s.restarts == restartsSometimes && s.restartFits()
	if s.status.CanStop && s.overrun == "" && awaitsSecond && !s.status.Plain {
		return false
	}
	return s.status.CanStop || s.overrun != "" && !s.status.Unproven
}

func (s *schedule) gather() (whole bool) {
	s.base.Rounds, s.head.Rounds, whole = s.source.rounds()
	return whole
}

func (s *schedule) progress() float64 {
	if s.overrun != "" {
		return max(s.source.elapsed().Seconds()/max(s.source.budget(), 1).Seconds(), 1)
	}
	return min((s.source.elapsed()-s.firstRound).Seconds()/max(s.source.budget()-s.firstRound, 1).Seconds(), 0.99)
}

func (s *schedule) look(progress float64) {
	c := s.head.Comparison
	c.Looks = compare.NextLook(c.Looks, len(s.head.Rounds), progress)
	s.status, s.lookedAt = compare.Look(&s.base, &s.head, s.gate), s.measured
}

// lookAgain repeats the latest look on the rounds as they are now, at no further cost.
func (s *schedule) lookAgain() {
	s.gather()
	looks := s.head.Comparison.Looks
	looks[len(looks)-1].Rounds = len(s.head.Rounds)
	s.status = compare.Look(&s.base, &s.head, s.gate)
}

// lookLast spends all that is left for the budget, or for overtime. It replaces a look at the same rounds.
func (s *schedule) lookLast() {
	c := s.head.Comparison
	if len(c.Looks) > 0 && s.lookedAt == s.measured {
		c.Looks = c.Looks[:len(c.Looks)-1]
	}
	if s.gather(); s.overrun != "" {
		s.look(compare.Overtime)
	} else {
		s.look(1)
	}
}
