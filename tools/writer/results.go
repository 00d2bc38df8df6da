package writer

import (
	"maps"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	maxRequestNames = 100
	maxMetricNames  = 100
)

// metricKeys are the figures of a k6 metric that become fields.
var metricKeys = []string{"count", "rate", "value", "passes", "fails", "avg", "min", "med", "p90", "p95", "p99", "max"}

func (s *sender) sendResults() {
	r := &s.results
	run := fields{"completed": r.Failure == ""}
	if t := r.Timings; t != (artifact.Timings{}) {
		total, began := t.SetupS+t.TestS+t.TeardownS, float64(s.at.UnixMilli())
		maps.Copy(run, fields{
			"setup_s": t.SetupS, "test_s": t.TestS, "teardown_s": t.TeardownS, "total_s": total,
			"began_ms": began, "ended_ms": began + math.Ceil(1000*total),
		})
	}
	s.add("cperf_run", s.at, nil, withText(run, tags{
		"failure": r.Failure, "release": r.Tag, "merge_request": idText(r.MergeRequest), "pipeline_id": idText(r.PipelineID),
		"job_url": r.JobURL, "cpu_model": r.Hardware.CPUModel,
	}))
	if r.Tag != "" {
		release := newTimeline(r.Subject, "")
		release.addEvent(releaseEvent, s.at, tags{"release": r.Tag}, "Release "+r.Tag, "", withText(fields{}, tags{"commit": r.Commit}))
		s.out.Add(release.points[0])
	}
	for i := range r.Tests {
		test := &r.Tests[i]
		own := tags{"test": test.Name, "variant": test.Variant}
		// The figures of an aborted test would bend the trend.
		if test.NotMeasured != "" {
			s.add("cperf_test", s.at, own, fields{"passed": false, "not_measured": clip(test.NotMeasured)})
			continue
		}
		s.add("cperf_test", s.at, own, testFields(test))
		s.sendRequestNames(test, own)
		s.sendMetrics(test, own)
	}
}

func testFields(test *artifact.Test) fields {
	values := fields{
		"passed": test.Passed, "requests": number(test.Requests), "rps": test.RPS, "target_rps": test.TargetRPS,
		"success_rate": test.SuccessRate, "measured_s": test.MeasuredS, "dropped_iterations": number(test.DroppedIterations),
		artifact.MetricCPU: test.CPUMsPerRequest, artifact.MetricTotalCPU: test.TotalCPUMsPerRequest, artifact.MetricMemory: test.MemoryPeakBytes,
	}
	figures := test.Figures()
	for _, name := range test.Policy.Margins.SwitchedOn() {
		if value, ok := figures[name]; ok {
			values[name] = value
		}
	}
	if checks := test.Checks; checks != nil {
		values["checks_passed"], values["checks_failed"] = float64(checks.Passes), float64(checks.Fails)
	}
	return withLatency(values, test.TTFB, test.Duration)
}

func withLatency(values fields, ttfb, duration *artifact.Stats) fields {
	for name, stats := range map[string]*artifact.Stats{"ttfb": ttfb, "duration": duration} {
		if stats == nil {
			continue
		}
		for stat, value := range map[string]*float64{
			"avg": stats.Avg, "min": stats.Min, "med": stats.Med, "p90": stats.P90, "p95": stats.P95, "p99": stats.P99, "max": stats.Max,
		} {
			values[name+"_"+stat+"_ms"] = value
		}
	}
	return values
}

func number(count *int64) *float64 {
	if count == nil {
		return nil
	}
	return new(float64(*count))
}

// sendRequestNames keeps names out of the tags, since even a capped list of URLs
// with ids would add new series on every run. A nanosecond sets each row apart.
func (s *sender) sendRequestNames(test *artifact.Test, own tags) {
	if len(test.Names) > maxRequestNames && test.Variant == artifact.Head {
		s.progress.Warnf("%q has more than %d request names, so only the busiest are stored; give URLs with ids a name tag, "+
			"or k6's live stream would exhaust InfluxDB's limit on cardinality", test.Name, maxRequestNames)
	}
	for i, name := range test.Names[:min(len(test.Names), maxRequestNames+1)] {
		values := fields{"request": clip(name.Name), "requests": float64(name.Requests), "success_rate": name.SuccessRate}
		s.add("cperf_request", s.at.Add(time.Duration(i)), own, withLatency(values, name.TTFB, name.Duration))
	}
}

func (s *sender) sendMetrics(test *artifact.Test, own tags) {
	for _, name := range slices.Sorted(maps.Keys(test.Metrics)) {
		metric := test.Metrics[name]
		values := withText(fields{}, tags{"type": metric.Type, "unit": metric.Unit})
		for _, key := range metricKeys {
			if value, ok := metric.Values[key]; ok {
				values[key] = value
			}
		}
		if s.admits(name) {
			s.add("cperf_metric", s.at, with(own, tags{"metric": name}), values)
		}
	}
}

// admits bounds the series that a run's metrics make.
func (s *sender) admits(metric string) bool {
	admitted, known := s.metrics[metric]
	if known {
		return admitted
	}
	if len(s.metrics) == maxMetricNames {
		s.progress.Warnf("the run has more than %d metrics; to bound cardinality, %q and the rest are not stored", maxMetricNames, metric)
	}
	s.metrics[metric] = len(s.metrics) < maxMetricNames
	return s.metrics[metric]
}

// sendVerdict makes the merge request a tag, so that a query can follow one from
// a regression to its fix. That adds about as many series as its branch does.
func (s *sender) sendVerdict() {
	v := s.verdict
	values := fields{"verdict": string(v.Verdict), "passed": v.Passed, "reason": clip(v.Reason), "broken_limits": float64(len(v.BrokenLimits))}
	// The other verdicts say nothing of a regression, and must not pass for its fix.
	open := slices.ContainsFunc(v.Tests, func(test artifact.TestVerdict) bool { return test.Verdict == artifact.NotMeasured })
	if v.Verdict == artifact.Regressed || !open && (v.Verdict == artifact.Unchanged || v.Verdict == artifact.Improved) {
		values["regressed"], values["accepted"] = oneIf(v.Verdict == artifact.Regressed), oneIf(v.Accepted)
	}
	s.add("cperf_verdict", s.at, tags{"merge_request": idText(v.MergeRequest)}, values)
	for _, f := range v.Findings {
		s.add("cperf_finding", s.at, tags{"test": f.Test, "metric": f.Metric}, findingFields(f))
	}
}

func findingFields(f artifact.Finding) fields {
	return fields{
		"verdict": string(f.Verdict), "base": f.Base, "head": f.Head,
		"change_abs": f.ChangeAbs, "change_pct": f.ChangePct, "low_pct": f.LowPct, "high_pct": f.HighPct,
	}
}

// oneIf gives a flag that InfluxQL can take the maximum of.
func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
