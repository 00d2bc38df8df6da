package compare

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// rule says how one figure is judged: a metric's definition, with the margin in force.
type rule struct {
	metric.Def
	// required metrics were asked for by name, so their absence is worth a warning.
	required bool
}

// inPoints reports whether changes are differences of a share, not ratios.
func (r rule) inPoints() bool { return r.Unit == metric.Percent }

// bodyShare is how much longer than its first byte a response must take before
// its whole duration is judged too. Below it, that would be the same test twice.
const bodyShare = 1.25

// builtinRules lists cperf's own metrics that are switched on and suit these rounds.
func builtinRules(head *artifact.Test, pairs []pair) []rule {
	rules := make([]rule, 0, len(metric.All))
	conditions := metric.Conditions{FixedRate: head.FixedRate, SlowBody: bodyTakesTime(pairs)}
	for _, def := range metric.All {
		r := rule{Def: def, required: def.Optional()}
		if r.Margin = head.Policy.Margins.Of(def); r.Margin > 0 && (def.Judged == nil || def.Judged(conditions)) {
			rules = append(rules, r)
		}
	}
	return rules
}

// rulesOf lists what is judged of a test as a whole.
func rulesOf(head *artifact.Test, pairs []pair) []rule {
	rules := slices.DeleteFunc(builtinRules(head, pairs), func(r rule) bool { return r.Weight == 0 })
	for _, custom := range head.Policy.Metrics {
		def := metric.Custom(custom.Name, custom.HigherIsBetter)
		def.Margin = cmp.Or(custom.MarginPct, head.Policy.Margins.Of(def))
		rules = append(rules, rule{Def: def, required: true})
	}
	return rules
}

// bodyTakesTime reports whether time to first byte misses much of the wait on
// either side, in most rounds. So it does for gRPC, which has no such figure.
func bodyTakesTime(pairs []pair) bool {
	slow := func(r *artifact.Round) bool {
		if _, timed := r.Figures[artifact.MetricDurationMed]; !timed {
			return false
		}
		return r.Figures[artifact.MetricDurationMed] > bodyShare*r.Figures[artifact.MetricTTFBMed] ||
			r.Figures[artifact.MetricDurationP90] > bodyShare*r.Figures[artifact.MetricTTFBP90]
	}
	count := 0
	for _, p := range pairs {
		if slow(p.base) || slow(p.head) {
			count++
		}
	}
	return 2*count > len(pairs)
}
