package judging

import (
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// resourceLimit is a limit on a figure that k6 does not measure. Either number may be absent.
type resourceLimit struct {
	metric       string
	limit, value *float64
	source       string
}

// applyResourceLimits adds the limits on CPU, memory and calls to the thresholds of head's
// tests, so that the table, the gate and every report treat all limits alike.
func applyResourceLimits(results *artifact.Results) {
	for _, head := range heads(results) {
		limits := head.Policy.Limits
		resourceLimit{artifact.MetricCPU, limits.CPUMsPerRequest, head.CPUMsPerRequest, "cperf.yml"}.apply(head)
		resourceLimit{artifact.MetricMemory, limits.MemoryPeakBytes, head.MemoryPeakBytes, "cperf.yml"}.apply(head)
		for _, service := range slices.Sorted(maps.Keys(limits.CallsPerRequest)) {
			var calls *float64
			// A misspelt service gets no calls, which must not pass for keeping its limit.
			if slices.ContainsFunc(head.Services, func(s artifact.ServiceUsage) bool { return s.Name == service }) {
				calls = explain.MostCalls(head.Calls, service)
			}
			resourceLimit{artifact.MetricCalls + "{service:" + service + "}", new(limits.CallsPerRequest[service]), calls, "cperf.yml"}.apply(head)
		}
		for _, l := range contractLimits(head) {
			if l.value != nil {
				l.apply(head)
			}
		}
	}
}

// gatedNotices returns the notices for which cperf.yml sets a margin or a limit, and which reach it.
func gatedNotices(notices []artifact.Notice, policy artifact.Policy) (broken []artifact.BrokenLimit) {
	margins := map[string]float64{
		artifact.MetricCalls:        policy.Margins[artifact.MarginCalls],
		artifact.MetricResponseSize: policy.Margins[artifact.MarginResponseSize],
		artifact.MetricStartup:      policy.Margins[artifact.MarginStartup],
	}
	for _, n := range notices {
		var limit *float64
		if margin := margins[n.Metric]; margin > 0 {
			limit = new(n.Base * (1 + margin/100))
		} else if n.Metric == artifact.MetricMemoryGrowth {
			limit = policy.Limits.MemoryGrowthBytes
		}
		if limit != nil && n.Head > *limit {
			broken = append(broken, artifact.BrokenLimit{Test: n.Test, Threshold: artifact.Threshold{
				Metric: n.Metric, Expression: "<= " + wording.Figure(n.Metric, *limit), Value: &n.Head, Source: "cperf.yml",
			}})
		}
	}
	return broken
}

func (l resourceLimit) apply(test *artifact.Test) {
	if l.limit == nil {
		return
	}
	threshold := artifact.Threshold{
		Metric:     l.metric,
		Expression: "<= " + wording.Figure(l.metric, *l.limit),
		Passed:     l.value != nil && *l.value <= *l.limit,
		Value:      l.value,
		NoData:     l.value == nil,
		Source:     l.source,
	}
	test.Thresholds = append(test.Thresholds, threshold)
	test.Passed = test.Passed && threshold.Passed
}

// brokenLimits lists the limits that head did not keep. A test that was not
// measured has none: the figures of a part of a run, or of none, prove nothing.
func brokenLimits(head *artifact.Test) []artifact.BrokenLimit {
	if head.NotMeasured != "" {
		return nil
	}
	var broken []artifact.BrokenLimit
	for _, threshold := range head.Thresholds {
		if !threshold.Passed || threshold.NoData {
			broken = append(broken, artifact.BrokenLimit{Test: head.Name, Threshold: threshold})
		}
	}
	return broken
}

// brokenOnBaseToo reports whether base, in the same run, broke each of a test's broken limits.
func brokenOnBaseToo(results *artifact.Results, broken []artifact.BrokenLimit) bool {
	for _, limit := range broken {
		base := results.Find(limit.Test, artifact.Base)
		if base == nil || !slices.ContainsFunc(brokenLimits(base), func(other artifact.BrokenLimit) bool {
			return other.Metric == limit.Metric && other.Expression == limit.Expression
		}) {
			return false
		}
	}
	return len(broken) > 0
}
