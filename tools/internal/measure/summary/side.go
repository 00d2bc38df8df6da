package summary

import (
	"cmp"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/evidence"
)

// side is all launches of one test against one variant, once they are read.
type side struct {
	pool   *pool
	meters []*meter
	// alone is head's run at the script's own rate, if there was one.
	alone *artifact.Test
}

func readSide(runDir string, plan *artifact.Plan, test *artifact.PlanTest, launches []artifact.Launch) *side {
	s := &side{pool: newPool(test)}
	for _, launch := range launches {
		m := measure(runDir, plan, test, launch, s.pool)
		s.pool.include(m)
		s.meters = append(s.meters, m)
	}
	return s
}

func (s *side) names() (names []string) {
	for _, table := range s.pool.names {
		names = slices.AppendSeq(names, maps.Keys(table.entries))
	}
	return names
}

// checkRateOn has the limits on the rate tested on another launch.
func (s *side) checkRateOn(alone *side) {
	s.alone, s.pool.ownRate = new(alone.pool.entry(nil)), alone.pool
	if s.alone.NotMeasured != "" {
		s.pool.notMeasured = cmp.Or(s.pool.notMeasured, "alone at the script's own rate, "+s.alone.NotMeasured)
	}
}

func (s *side) entry(plan *artifact.Plan, n naming) artifact.Test {
	entry := s.pool.entry(n.folded)
	entry.Rounds = n.roundsOf(s.meters)
	var usage usages
	for _, m := range s.meters {
		usage.add(m.usage)
	}
	usage.describe(&entry)
	if s.alone != nil {
		entry.RPS, entry.DroppedIterations = s.alone.RPS, s.alone.DroppedIterations
	}
	if entry.NotMeasured == "" && missedComponent(plan, &entry) {
		entry.NotMeasured, entry.Passed = evidence.NotReached(entry.OtherHost), false
	}
	return entry
}

// No server answers a request in less CPU time than idleMs, or reads one of fewer bytes than idleBytes.
const (
	idleMs    = 0.003
	idleBytes = 5
	// A script that names another host is believed unless a command did workMs for each request.
	workMs = 0.03
)

// missedComponent reports whether requests were answered by something else than the component.
func missedComponent(plan *artifact.Plan, test *artifact.Test) bool {
	if test.Requests == nil || test.SuccessRate == nil || *test.SuccessRate == 0 {
		return false
	}
	cpu := test.TotalCPUMsPerRequest
	if plan.Target.Kind == artifact.TargetCommand {
		return cpu != nil && (*cpu < idleMs || test.OtherHost != "" && *cpu < workMs)
	}
	if plan.Target.Kind != artifact.TargetCompose || slices.Contains(plan.Target.Allow, artifact.AllowHostNetwork) {
		return false
	}
	var received *float64
	for _, service := range test.Services {
		received = plus(received, service.NetRxBytes)
	}
	// An engine before 25.0 may tell the bytes a second late, so they are believed only beside the CPU time.
	quiet := received != nil && *received < idleBytes*float64(*test.Requests) && cpu != nil && *cpu < workMs
	return test.OtherHost != "" || quiet
}

// NeedsOwnRate reports whether an entry of paced rounds leaves a limit on the rate
// unsettled: one that it broke, or one on dropped iterations where the load was lowered.
func NeedsOwnRate(runDir string, plan *artifact.Plan, test *artifact.PlanTest, launches []artifact.Launch, lowered bool) bool {
	if test.TargetRPS == nil && !newPool(test).anyLimit(func(l *limit, e threshold.Expression) bool {
		// A custom metric's type is not known before its samples.
		return boundsRate(l, e) || l.metricType == "" && e.Stat == "rate" && !e.Holds(0)
	}) {
		return false
	}
	s := readSide(runDir, plan, test, launches)
	entry := s.pool.entry(nil)
	missed := slices.ContainsFunc(entry.Thresholds, func(t artifact.Threshold) bool { return t.Source == "RPS_THRESHOLD" && !t.Passed })
	return entry.NotMeasured == "" && (missed || s.pool.anyLimit(func(l *limit, e threshold.Expression) bool {
		value := l.stat(e.Stat, s.pool.seconds)
		return boundsRate(l, e) && (value == nil || !e.Holds(*value) || lowered && l.selector.Metric == droppedIterations)
	}))
}

// LimitsAmount reports whether a test has a limit that more load could break, or keep, by being more.
func LimitsAmount(test *artifact.PlanTest) bool {
	if contract := test.Policy.Limits.Contract; contract != nil && contract.CPUCores != nil {
		return true
	}
	return test.TargetRPS != nil || test.MaxRPS > 0 || newPool(test).anyLimit(func(l *limit, e threshold.Expression) bool {
		return e.Stat == "count" && e.Holds(0) && e.Limit > 1 || e.Stat == "rate" && l.metricType == stream.Counter
	})
}

func (p *pool) anyLimit(match func(*limit, threshold.Expression) bool) bool {
	return slices.ContainsFunc(p.limits, func(l *limit) bool {
		return slices.ContainsFunc(l.expressions, func(text string) bool {
			e, err := threshold.ParseExpression(text)
			return err == nil && match(l, e)
		})
	})
}
