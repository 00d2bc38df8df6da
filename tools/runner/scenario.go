package runner

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const (
	// mostUsers bounds the VUs of a scenario, each of which costs memory and start-up time.
	mostUsers = 200
	// chosenUsers is how many a script gets that sets no load.
	chosenUsers = 30
	// A script that starts under sparseRate iterations a second gives too few samples, and is raised to raisedRate.
	sparseRate, raisedRate = 1, 2
)

// loadMode is how far a comparison goes beyond a script's counts. It gives up a
// step whenever the script turns out not to bear it.
type loadMode int

const (
	// ownCount runs no more iterations on a start than the script does.
	ownCount loadMode = iota
	// loop repeats the iterations of a script that counts them.
	loop
	// moreUsers also adds users to a script that sets no load, or a sparse one.
	moreUsers
)

// scenario is one of a script's, held at a steady level.
type scenario struct {
	artifact.Scenario
	users int
	// share is the part of its level that keeps it in proportion to the others.
	share float64
	// raise is the most that its level may be multiplied by.
	raise float64
	// once is true if it must not go beyond its count. chosen is true if cperf chose its users.
	once, chosen bool
	// late is true if the script begins with another scenario.
	late bool
}

// holdScenarios turns a script's timeline into a mix. Each scenario keeps the part
// of all iterations that it has over the whole script.
func holdScenarios(test *artifact.PlanTest, f loadMode) []scenario {
	measured := test.Measured()
	first, span := timeline(measured)
	steadiest := 0.0
	for _, s := range measured {
		if s.Duration > 0 && s.Level > 0 {
			steadiest = max(steadiest, s.MeanLevel/s.Level)
		}
	}
	var held []scenario
	for _, s := range measured {
		if s.Level == 0 {
			continue // a ramp that never leaves zero
		}
		h := scenario{Scenario: s, raise: 1, users: int(math.Ceil(s.Level)), once: f == ownCount && s.Iterations > 0, late: s.StartTime > first}
		if s.Duration > 0 {
			h.share = s.Duration.Seconds() / span.Seconds() * s.MeanLevel / s.Level / steadiest
		}
		if s.ArrivalRate() {
			h.users = min(s.VUs, max(s.PreAllocatedVUs, int(math.Ceil(1.5*s.Level*max(test.ThinkTime.Seconds(), 1)))))
		}
		if h.chosen = test.NoLoad && f == moreUsers; h.chosen {
			h.users = chosenUsers
		}
		h.users = max(min(h.users, mostUsers), 1)
		if s.Executor == artifact.PerVUIterations && !h.chosen {
			h.Iterations = s.Iterations / int64(s.VUs) * int64(h.users)
		}
		held = append(held, h)
	}
	if f == moreUsers {
		raiseSparse(held, test.ThinkTime)
	}
	return held
}

// raiseSparse gives the scenarios the users that raisedRate takes, if they start too
// few iterations. Those that count their iterations are left alone.
func raiseSparse(held []scenario, thinkTime time.Duration) {
	if len(held) == 0 || slices.ContainsFunc(held, func(s scenario) bool { return s.Iterations > 0 }) {
		return
	}
	own := sum(ownRates(held, slices.Repeat([]time.Duration{max(thinkTime, time.Millisecond)}, len(held))))
	if own >= sparseRate {
		return
	}
	for i := range held {
		s := &held[i]
		s.raise = raisedRate / own
		users := s.raise * s.Level
		if s.ArrivalRate() {
			users *= 1.5 * max(thinkTime.Seconds(), 1)
		}
		s.users = min(max(s.users, int(math.Ceil(users))), mostUsers)
	}
}

// mayAddUsers reports whether a script is one that moreUsers changes.
func mayAddUsers(test *artifact.PlanTest) bool {
	return test.NoLoad || !summary.LimitsAmount(test) && slices.ContainsFunc(holdScenarios(test, moreUsers), func(s scenario) bool { return s.raise > 1 })
}

// timeline returns when the first scenario starts, and how long those run that go by the clock.
func timeline(scenarios []artifact.Scenario) (first, span time.Duration) {
	first = slices.MinFunc(scenarios, func(a, b artifact.Scenario) int { return cmp.Compare(a.StartTime, b.StartTime) }).StartTime
	from, to := time.Duration(math.MaxInt64), time.Duration(0)
	for _, s := range scenarios {
		if s.Duration > 0 {
			from, to = min(from, s.StartTime), max(to, s.StartTime+s.Duration)
		}
	}
	return first, max(to-from, 0)
}

// isExtra reports whether an iteration is one that the script would not have run.
func (s scenario) isExtra(r k6.Ready) bool {
	switch {
	case s.raise > 1:
		return true
	case s.chosen:
		return r.VU > 1 || r.OfUser > 0
	case s.Executor == artifact.PerVUIterations:
		return r.OfUser >= s.Iterations/int64(s.users)
	}
	return s.Iterations > 0 && r.InScenario >= s.Iterations
}

// order says which of two waiting users goes first. Counted iterations go in their
// order, as they often index data. Otherwise the same few users serve both sides,
// which keeps their connections open.
func (s scenario) order(a, b k6.Ready) int {
	var counted int
	if s.Executor == artifact.PerVUIterations && !s.chosen {
		counted = cmp.Compare(a.OfUser, b.OfUser)
	} else if s.Iterations > 0 && !s.chosen {
		counted = cmp.Compare(a.InScenario, b.InScenario)
	}
	return cmp.Or(counted, cmp.Compare(a.VU, b.VU))
}

// ownRates returns the iterations a second at which the script itself would run
// each scenario, given how long its journeys take.
func ownRates(scenarios []scenario, journeys []time.Duration) []float64 {
	var all []artifact.Scenario
	var seconds float64
	for i, s := range scenarios {
		all, seconds = append(all, s.Scenario), max(seconds, float64(s.Iterations)*journeys[i].Seconds()/float64(s.users))
	}
	_, span := timeline(all)
	rates := make([]float64, len(scenarios))
	for i, s := range scenarios {
		switch {
		case s.Iterations > 0:
			rates[i] = float64(s.Iterations) / max(seconds, span.Seconds())
		case s.ArrivalRate():
			rates[i] = s.share * s.Level
		default:
			rates[i] = s.share * s.Level / journeys[i].Seconds()
		}
	}
	return rates
}

// pacedLoads returns the scenarios of a paced launch. They follow the script's own warm-up, if that is to run.
func pacedLoads(test *artifact.PlanTest, scenarios []scenario) (loads map[string]*k6.Load, names []string) {
	loads = map[string]*k6.Load{}
	var start time.Duration
	for _, s := range test.Scenarios {
		if s.Warmup && test.Pacing.Warmup == nil {
			first, _ := timeline(test.Measured())
			loads[s.Name], start = nil, max(start, first, s.StartTime+s.Duration)
		}
	}
	for _, s := range scenarios {
		loads[s.Name], names = &k6.Load{Start: start, VUs: s.users}, append(names, s.Name)
	}
	return loads, names
}
