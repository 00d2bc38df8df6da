package summary

import (
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/report"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// fromReport takes the figures of an end-of-test summary, which cover the whole run.
func fromReport(r *report.Report, given map[string][]string) artifact.Test {
	test := artifact.Test{Metrics: map[string]artifact.Metric{}, Checks: reportedChecks(r), NotMeasured: noWork}
	if r.Seconds > 0 {
		test.MeasuredS = figure(r.Seconds)
	}
	for name, metric := range r.Metrics {
		if isEmpty(metric) || strings.Contains(name, "{") {
			continue
		}
		if isWork(name, metric.Type) {
			test.NotMeasured = ""
		}
		if beyondHTTP(name) {
			test.Metrics[name] = describeMetric(metric.Type, metric.Contains, metric.Values)
		}
	}
	if dropped := count(&test, droppedIterations); dropped > 0 {
		test.DroppedIterations = new(int64(dropped))
	}
	reportedRequests(r, &test)
	reportedThresholds(r, given, &test)
	if r.OmitsThresholds && len(given) == 0 {
		test.Warnings = append(test.Warnings,
			"a machine-readable summary holds neither thresholds nor p(99), so the script's thresholds were not evaluated (--threshold repeats them)")
	}
	if (test.Requests != nil || test.Duration != nil) && test.SuccessRate == nil {
		test.Warnings = append(test.Warnings, "the summary does not say how many requests failed")
	}
	conclude(&test, nil)
	return test
}

// isEmpty reports whether a metric had no samples, for which k6 reports zeros.
// A gauge gives no way to tell.
func isEmpty(metric report.Metric) bool {
	if count, ok := metric.Values["count"]; ok {
		return count == 0
	}
	return metric.Type != stream.Gauge && allZero(metric.Values)
}

func allZero(values map[string]float64) bool {
	for stat, value := range values {
		if value != 0 && stat != "count" {
			return false
		}
	}
	return true
}

func reportedRequests(r *report.Report, test *artifact.Test) {
	requests, duration := r.Metrics[httpReqs].Values, r.Metrics[httpDuration]
	if requests["count"] == 0 && allZero(duration.Values) {
		// k6 has no counter of gRPC calls, but scripts often keep one by this name.
		requests, duration = r.Metrics["grpc_reqs"].Values, r.Metrics[grpcDuration]
		if duration.Values["count"] > 0 {
			requests = duration.Values
		}
	}
	if n := requests["count"]; n > 0 {
		test.Requests, test.RPS = new(int64(n)), figure(n/r.Seconds)
		if requests["rate"] > 0 {
			test.RPS = new(requests["rate"])
		}
	}
	failed := r.Metrics[httpFailed].Values
	test.SuccessRate = figure(failed["fails"] / (failed["passes"] + failed["fails"]))
	test.TTFB, test.Duration = reportedLatency(r.Metrics[httpWaiting]), reportedLatency(duration)
}

func reportedLatency(metric report.Metric) *artifact.Stats {
	if allZero(metric.Values) {
		return nil
	}
	at := func(stat string) *float64 { return reportedStat(metric, stat) }
	return &artifact.Stats{Avg: at("avg"), Min: at("min"), Med: at("med"), P90: at("p(90)"), P95: at("p(95)"), P99: at("p(99)"), Max: at("max")}
}

func reportedStat(metric report.Metric, stat string) *float64 {
	value, ok := metric.Values[stat]
	if !ok && stat == "med" {
		value, ok = metric.Values["p(50)"]
	}
	if !ok {
		return nil
	}
	return &value
}

func reportedChecks(r *report.Report) *artifact.Checks {
	var tally checkTally
	for _, check := range r.Checks {
		tally.add([]byte(check.Name), check.Passes, check.Fails)
	}
	if totals, ok := r.Metrics[checks]; ok {
		tally.passes, tally.fails = int64(totals.Values["passes"]), int64(totals.Values["fails"])
	}
	return tally.describe()
}
