package summary

import (
	"cmp"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// maxScenarios bounds memory when a script abuses the scenario tag.
const maxScenarios = 1000

// span is a stretch of time in nanoseconds.
type span struct{ start, end int64 }

func (s span) holds(moment int64) bool { return s.start <= moment && moment <= s.end }

// activity is when a scenario was seen at work.
type activity struct {
	span
	// lastIteration is when its latest iteration began.
	lastIteration int64
}

func (a *activity) cover(start, end int64) {
	a.start, a.end = min(a.start, start), max(a.end, end)
}

// window finds the time that rates are taken over, from each scenario's activity.
type window map[string]*activity

func (w window) scenario(name []byte, now int64) *activity {
	if len(w) >= maxScenarios && w[string(name)] == nil {
		name = nil
	}
	a := w[string(name)]
	if a == nil {
		a = &activity{span: span{now, now}}
		w[string(name)] = a
	}
	return a
}

// seconds returns the time in which any scenario ran. planned holds the scenarios
// that are known to have run to their end; the others are taken as observed.
func (w window) seconds(planned []artifact.Scenario) float64 {
	var spans []span
	for name, a := range w {
		i := slices.IndexFunc(planned, func(s artifact.Scenario) bool { return s.Name == name || name == "" && len(planned) == 1 })
		if i < 0 {
			spans = append(spans, a.span)
		} else {
			spans = append(spans, span{a.start, a.start + a.length(planned[i])})
		}
	}
	return covered(spans).Seconds()
}

// length is how long the load was offered. Users are busy until their last
// iteration ends, sleep included. Arrivals keep to their schedule however long
// the last reply takes, and each takes up one interval of it: k6 may start one
// more at the very end, which at 2 a second would otherwise read as 2.5.
func (a *activity) length(s artifact.Scenario) int64 {
	switch {
	case s.Executor == artifact.ConstantArrivalRate && s.Rate > 0:
		interval := int64(float64(time.Second) / s.Rate)
		return max(int64(s.Duration), min(a.lastIteration-a.start, int64(s.Duration))+interval)
	case s.ArrivalRate() && s.Duration > 0:
		return int64(s.Duration)
	}
	return max(int64(s.Duration), a.end-a.start)
}

// covered returns the length of the spans' union.
func covered(spans []span) time.Duration {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var total, reached int64
	for i, s := range spans {
		if i == 0 || s.start > reached {
			reached = s.start
		}
		if s.end > reached {
			total, reached = total+s.end-reached, s.end
		}
	}
	return time.Duration(total)
}

// scheduled returns the time in which the scenarios are meant to run.
func scheduled(scenarios []artifact.Scenario) time.Duration {
	var spans []span
	for _, s := range scenarios {
		spans = append(spans, span{int64(s.StartTime), int64(s.StartTime + s.Duration)})
	}
	return covered(spans)
}

// iterationRate returns the iterations a second that the scenarios fix, or nil.
func iterationRate(scenarios []artifact.Scenario) *float64 {
	total := 0.0
	for _, s := range scenarios {
		if s.Executor != artifact.ConstantArrivalRate {
			return nil
		}
		total += s.Rate * s.Duration.Seconds()
	}
	return figure(total / scheduled(scenarios).Seconds())
}
