package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// brokenInK6 stands for a threshold that k6 found broken and cperf cannot name.
var brokenInK6 = artifact.Threshold{Metric: "thresholds", Expression: "as k6 evaluated them", Source: "k6"}

// limit is the script's thresholds on one metric or sub-metric.
type limit struct {
	*series
	key         string
	expressions []string
	// spare stands in for a step that the rounds did not meet, such as each user's first login.
	spare *series
}

func (p *pool) addLimit(key string, expressions []string) {
	l := &limit{series: newSeries(p.test, key), key: key, expressions: expressions, spare: newSeries(p.test, key)}
	l.spare.spare = true
	// Only a counter has a count, which tells its type even if it never fires.
	if l.metricType == "" && l.bounds("count") {
		l.metricType = stream.Counter
	}
	p.limits = append(p.limits, l)
}

func (l *limit) bounds(stat string) bool {
	return slices.ContainsFunc(l.expressions, func(text string) bool {
		e, err := threshold.ParseExpression(text)
		return err == nil && e.Stat == stat
	})
}

// judge evaluates the script's thresholds, and then cperf's own.
func (p *pool) judge(test *artifact.Test) {
	test.Thresholds = []artifact.Threshold{}
	for i, l := range p.limits {
		if l.unmeasured && p.partial {
			continue
		}
		for _, text := range l.expressions {
			e, err := threshold.ParseExpression(text)
			switch {
			case err != nil:
				test.Thresholds = append(test.Thresholds, artifact.Threshold{Metric: l.key, Expression: text, NoData: true})
				test.Warnings = append(test.Warnings, fmt.Sprintf("a threshold on %s cannot be evaluated: %v", l.key, err))
			case p.test.TargetRPS != nil && l.selector.Metric == httpReqs && e.Stat == "rate", p.rateUnchecked && boundsRate(l, e):
			case p.missed(test, l, e):
				test.Unchecked = append(test.Unchecked, l.key+" "+text)
			case p.partial && needsWholeScript(l, e):
				test.Warnings = append(test.Warnings, fmt.Sprintf(
					"the threshold %s on %s was not checked, as it is about the whole script; as_written: true runs that", text, l.key))
			case p.ownRate != nil && boundsRate(l, e):
				test.Thresholds = append(test.Thresholds, outcome(l.key, text, e, p.ownRate.limits[i].stat(e.Stat, p.ownRate.seconds)))
			default:
				test.Thresholds = append(test.Thresholds, outcome(l.key, text, e, p.value(test, l, e.Stat)))
			}
		}
	}
	// k6 saw the very samples that were judged here, so it has the last word.
	if p.k6Failed && test.NotMeasured == "" && allHeld(test) && (!p.excluded || p.aborted) {
		test.Thresholds = append(test.Thresholds, brokenInK6)
	}
	p.judgeExports(test)
	p.judgeRoutes(test)
	p.judgeSuccess(test)
}

// value returns what a threshold is tested on, or nil without data.
func (p *pool) value(test *artifact.Test, l *limit, stat string) *float64 {
	switch {
	case l.unmeasured:
		return l.stat(stat, p.offSeconds)
	case neverConnected(test, l.selector.Metric):
		return nil
	case p.paced && l.samples == 0 && l.metricType != stream.Counter && l.spare.samples > 0:
		return l.spare.stat(stat, p.seconds)
	case !p.partial || stat != "count" || l.metricType != stream.Counter:
		return l.stat(stat, p.seconds)
	}
	// A count that may not be passed is as strict as it would be over the script.
	return figure(tidy(l.sum * min(p.scriptShare(test), 1)))
}

// scriptShare returns how much the whole script does, as a multiple of what was measured.
func (p *pool) scriptShare(test *artifact.Test) float64 {
	var counted int64
	for _, scenario := range p.test.Measured() {
		if counted += scenario.Iterations; scenario.Iterations == 0 {
			return scheduled(p.test.Measured()).Seconds() / p.seconds
		}
	}
	return float64(counted) / max(count(test, iterations), 1)
}

// needsWholeScript reports a threshold that a shortened run could only fail by
// being short: a count that must be reached, or a limit on the number of users.
func needsWholeScript(l *limit, e threshold.Expression) bool {
	return e.Stat == "count" && !e.Holds(0) || l.selector.Metric == "vus" || l.selector.Metric == "vus_max"
}

// missed reports a threshold that lacks samples which the rest of the script may yet give.
func (p *pool) missed(test *artifact.Test, l *limit, e threshold.Expression) bool {
	if !p.paced || l.samples+l.spare.samples > 0 || p.scriptShare(test) <= 1 && len(p.test.Measured()) == 1 {
		return false
	}
	zero := l.stat(e.Stat, p.seconds)
	return zero == nil || !e.Holds(*zero) && !boundsRate(l, e)
}

// boundsRate reports a threshold that a lighter load would fail, or pass, by being lighter.
func boundsRate(l *limit, e threshold.Expression) bool {
	return l.selector.Metric == droppedIterations || l.metricType == stream.Counter && e.Stat == "rate" && !e.Holds(0)
}

func (p *pool) requestRate() *float64 {
	return figure(float64(p.traffic[mainProtocol(&p.traffic)].requests) / p.seconds)
}

// neverConnected reports whether a metric's zeros stand for replies that never came.
func neverConnected(test *artifact.Test, metric string) bool {
	metricType, _ := stream.Builtin(metric)
	return metricType == stream.Trend && strings.HasPrefix(metric, "http_req_") &&
		test.Duration == nil && test.TTFB == nil && (test.SuccessRate == nil || *test.SuccessRate == 0)
}

// judgeExports applies RPS_THRESHOLD and TTFB_THRESHOLD.
func (p *pool) judgeExports(test *artifact.Test) {
	if target := p.test.TargetRPS; target != nil && !p.rateUnchecked {
		share := artifact.DefaultRPSShare
		if set := p.test.Policy.Limits.RPSShare; set != nil {
			share = *set
		}
		e := threshold.Expression{Stat: "rate", Operator: ">=", Limit: *target * share}
		rps := test.RPS
		if p.ownRate != nil {
			rps = p.ownRate.requestRate()
		}
		test.Thresholds = append(test.Thresholds, rule(httpReqs, e, rps, "RPS_THRESHOLD"))
	}
	scriptHasOne := slices.ContainsFunc(p.limits, func(l *limit) bool {
		whole := len(l.selector.Tags) == 0 || l.samples == int64(p.traffic[http].all().ttfb.Count())
		return l.selector.Metric == httpWaiting && whole && !l.unmeasured && l.bounds("p(90)")
	})
	if limit := p.test.TTFBLimitMs; limit != nil && !scriptHasOne {
		var p90 *float64
		if test.TTFB != nil {
			p90 = test.TTFB.P90
		}
		e := threshold.Expression{Stat: "p(90)", Operator: "<", Limit: *limit}
		test.Thresholds = append(test.Thresholds, rule(httpWaiting, e, p90, "TTFB_THRESHOLD"))
	}
}

func (p *pool) judgeSuccess(test *artifact.Test) {
	failed, total := p.traffic[http].failures()
	share, source := artifact.DefaultSuccessRate, "default"
	if set := p.test.Policy.Limits.SuccessRate; set != nil {
		share, source = *set, "cperf.yml"
	} else {
		// The default covers the requests on which the script sets no limit, or else a contract sets none.
		all := total
		for _, l := range p.limits {
			if l.selector.Metric == httpFailed && len(l.expressions) > 0 && !l.unmeasured {
				failed, total = failed-l.nonZero, total-l.samples
			}
		}
		if limitedFailed, limited := p.errorsLimited.failures(); total == all {
			failed, total = failed-limitedFailed, total-limited
		}
	}
	grpcFailed, grpcTotal := p.traffic[grpc].failures()
	test.Thresholds = append(test.Thresholds, successRule(httpFailed, float64(failed), float64(total), share, source)...)
	test.Thresholds = append(test.Thresholds, successRule("grpc_req_failed", float64(grpcFailed), float64(grpcTotal), share, source)...)
}

// successRule returns the limit on failed requests, unless there are no requests to hold to it.
func successRule(metric string, failed, total, share float64, source string) []artifact.Threshold {
	if total <= 0 {
		return nil
	}
	e := threshold.Expression{Stat: "rate", Operator: "<=", Limit: 1 - share}
	return []artifact.Threshold{rule(metric, e, figure(max(failed, 0)/total), source)}
}

func rule(metric string, e threshold.Expression, value *float64, source string) artifact.Threshold {
	e.Limit = tidy(e.Limit)
	t := outcome(metric, e.Stat+e.Operator+strconv.FormatFloat(e.Limit, 'f', -1, 64), e, value)
	t.Source = source
	return t
}

func outcome(metric, text string, e threshold.Expression, value *float64) artifact.Threshold {
	return artifact.Threshold{Metric: metric, Expression: text, Value: value, NoData: value == nil, Passed: value != nil && e.Holds(*value)}
}

// tidy drops the noise of binary arithmetic, so that 1 − 0.99 is 0.01.
func tidy(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 10, 64), 64) // just formatted
	return rounded
}

func allHeld(test *artifact.Test) bool {
	return !slices.ContainsFunc(test.Thresholds, func(t artifact.Threshold) bool { return !t.Passed })
}
