package judging

import (
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// applyBudgets adds the budgets for CPU, memory and calls to the thresholds of head's
// tests, so that the table, the gate and every report treat all limits alike.
func applyBudgets(results *artifact.Results) {
	for _, head := range heads(results) {
		applyBudget(head, artifact.MetricCPU, head.Policy.Limits.CPUMsPerRequest, head.CPUMsPerRequest)
		applyBudget(head, artifact.MetricMemory, head.Policy.Limits.MemoryPeakBytes, head.MemoryPeakBytes)
		limits := head.Policy.Limits.CallsPerRequest
		for _, service := range slices.Sorted(maps.Keys(limits)) {
			var calls *float64
			// A misspelt service gets no calls, which must not pass for keeping its limit.
			if slices.ContainsFunc(head.Services, func(s artifact.ServiceUsage) bool { return s.Name == service }) {
				calls = explain.MostCalls(head.Calls, service)
			}
			applyBudget(head, artifact.MetricCalls+"{service:"+service+"}", new(limits[service]), calls)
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

func applyBudget(test *artifact.Test, metric string, limit, value *float64) {
	if limit == nil {
		return
	}
	budget := artifact.Threshold{
		Metric:     metric,
		Expression: "<= " + wording.Figure(metric, *limit),
		Passed:     value != nil && *value <= *limit,
		Value:      value,
		NoData:     value == nil,
		Source:     "cperf.yml",
	}
	test.Thresholds = append(test.Thresholds, budget)
	test.Passed = test.Passed && budget.Passed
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
