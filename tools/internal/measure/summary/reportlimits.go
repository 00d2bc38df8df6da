package summary

import (
	"fmt"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/report"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// reportedThresholds lists k6's verdicts, those on the given thresholds, and cperf's own.
func reportedThresholds(r *report.Report, given map[string][]string, test *artifact.Test) {
	test.Thresholds = []artifact.Threshold{}
	all := r.Metrics[httpFailed].Values
	failed, total := all["passes"], all["passes"]+all["fails"]
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.Metrics)), maps.Keys(given))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		metric := r.Metrics[key]
		held := slices.Sorted(maps.Keys(metric.Held))
		texts := append(held, without(given[key], held)...)
		for _, text := range texts {
			test.Thresholds = append(test.Thresholds, reportedThreshold(test, key, metric, text))
		}
		if threshold.ParseSelector(key).Metric == httpFailed && len(texts) > 0 {
			failed, total = failed-metric.Values["passes"], total-metric.Values["passes"]-metric.Values["fails"]
		}
	}
	test.Thresholds = append(test.Thresholds, successRule(httpFailed, failed, total, artifact.DefaultSuccessRate, "default")...)
}

// reportedThreshold keeps k6's verdict, except where k6 passed a threshold for lack of data.
func reportedThreshold(test *artifact.Test, key string, metric report.Metric, text string) artifact.Threshold {
	e, err := threshold.ParseExpression(text)
	passed, judgedByK6 := metric.Held[text]
	value := reportedStat(metric, e.Stat)
	// A summary leaves out a counter that never fired.
	builtin, _ := stream.Builtin(key)
	switch {
	case (metric.Type == stream.Counter || builtin == stream.Counter) && isEmpty(metric) && err == nil:
		return outcome(key, text, e, new(0.0))
	case lacksData(test, threshold.ParseSelector(key), metric):
		return outcome(key, text, e, nil)
	case judgedByK6:
		return artifact.Threshold{Metric: key, Expression: text, Passed: passed, Value: value}
	case value == nil:
		test.Warnings = append(test.Warnings, fmt.Sprintf("%s of %s is unavailable in this summary; a stream from --out json has every statistic", e.Stat, key))
	}
	return outcome(key, text, e, value)
}

func lacksData(test *artifact.Test, selector threshold.Selector, metric report.Metric) bool {
	if neverConnected(test, selector.Metric) {
		return true
	}
	// Every request has these phases, and one such as the TLS handshake may truly take no time.
	phase := metric.Type == stream.Trend && len(selector.Tags) == 0 && !beyondHTTP(selector.Metric)
	return isEmpty(metric) && !phase
}
