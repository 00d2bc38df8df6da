package summary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// pool gathers one test's samples for one variant, over all its launches.
type pool struct {
	test *artifact.PlanTest
	// declared, if set, hears of each metric before its first sample is added.
	declared func(*stream.Metric)

	names [protocols]*requestNames
	// traffic is the sum of the names, once all samples are in.
	traffic [protocols]traffic
	checks  checkTally
	metrics map[string]*series
	limits  []*limit
	// errorsLimited counts the requests of those contractRoutes that have a limit on errors.
	contractRoutes []*contractRoute
	errorsLimited  traffic
	// reached is set by a request to the component. otherHost is the first other host.
	reached   bool
	otherHost string
	// ownRate, if set, is the pool that limits on the rate are tested on.
	ownRate *pool
	// rateUnchecked leaves those limits out, for a side that never ran at the script's own rate.
	rateUnchecked bool

	// What follows sums up the launches.
	seconds, offSeconds float64
	// paced is set for launches in which cperf chose the load, and partial for any that are not the whole script.
	paced, partial, aborted, excluded bool
	worked                            bool
	unanswered, cutIterations         int64
	// k6Failed is set when k6 itself found a threshold broken.
	k6Failed                 bool
	generatorBusy            []float64
	notMeasured, scriptError string
	warnings                 []string
}

func newPool(test *artifact.PlanTest) *pool {
	p := &pool{test: test, metrics: map[string]*series{}, names: [protocols]*requestNames{newRequestNames(), newRequestNames(), newRequestNames()}}
	p.contractRoutes = newContractRoutes(test.Policy.Limits.Contract)
	for _, key := range slices.Sorted(maps.Keys(test.Thresholds)) {
		p.addLimit(key, test.Thresholds[key])
	}
	return p
}

// route is where a metric's samples go.
type route struct {
	protocol protocol
	kind     sampleKind
	check    bool
	series   []*series
}

func (p *pool) routeOf(metric *stream.Metric) *route {
	if p.declared != nil {
		p.declared(metric)
	}
	r := &route{check: metric.Name == checks}
	r.protocol, r.kind = kindOf(metric.Name)
	if beyondHTTP(metric.Name) {
		if p.metrics[metric.Name] == nil {
			p.metrics[metric.Name] = newSeries(p.test, metric.Name)
		}
		r.series = append(r.series, p.metrics[metric.Name])
	}
	for _, l := range p.limits {
		if l.selector.Metric == metric.Name {
			r.series = append(r.series, l.series, l.spare)
		}
	}
	for _, s := range r.series {
		s.declare(metric)
	}
	return r
}

// receiver returns the function that takes one stream's samples.
func (p *pool) receiver() func(*reading) {
	var routes byMetric[route]
	routeOf := p.routeOf
	return func(r *reading) {
		route := routes.get(r.Metric, routeOf)
		for _, s := range route.series {
			s.add(r)
		}
		switch {
		case !r.measured:
		case route.check && r.Value != 0:
			p.checks.add(r.Tags.Get("check"), 1, 0)
		case route.check:
			p.checks.add(r.Tags.Get("check"), 0, 1)
		case route.kind != 0:
			name := r.named[route.protocol]
			if name == nil || name.gone {
				name = p.names[route.protocol].get([]byte(r.requestName(route.protocol)))
				r.named[route.protocol] = name
			}
			name.weight++
			name.value.count(r, route.protocol, route.kind)
			name.value.time(r, route.protocol, route.kind)
			if route.protocol == http && p.contractRoutes != nil {
				p.addToRoutes(r, route.kind)
			}
			if route.kind&requestSample != 0 && r.baseURL != "" {
				p.noteAnswer(r, route.protocol, &name.value)
			}
		}
	}
}

// noteAnswer keeps who answered a request of a run, and how.
func (p *pool) noteAnswer(r *reading, protocol protocol, named *traffic) {
	status := string(r.Tags.Get("status"))
	if protocol == grpc {
		status = "grpc " + status
	}
	named.addStatus(status, 1)
	if host := r.Tags.Get(stream.HostTag); len(host) == 0 {
		p.reached = true
	} else if p.otherHost == "" {
		p.otherHost = strings.ToValidUTF8(string(host), "")
	}
}

// include notes how a launch went, once its samples have been received.
func (p *pool) include(m *meter) {
	p.seconds += m.seconds
	p.offSeconds += m.offWindow.seconds(nil)
	p.paced, p.worked = p.paced || m.launch.Paced, p.worked || m.worked && m.seconds > 0
	p.partial = p.paced || m.launch.Scenarios != nil
	p.unanswered += int64(len(m.launch.Unanswered))
	if !m.bare {
		p.cutIterations += m.launch.CutIterations + max(m.begun-m.ended, 0)
	}
	p.aborted = p.aborted || m.aborted()
	p.excluded = p.excluded || m.excluded
	p.k6Failed = p.k6Failed || m.launch.ExitCode == exitThresholds
	p.notMeasured, p.scriptError = cmp.Or(p.notMeasured, m.notMeasured), cmp.Or(p.scriptError, m.scriptError())
	if m.launch.GeneratorBusy != nil {
		p.generatorBusy = append(p.generatorBusy, *m.launch.GeneratorBusy)
	}
	if len(p.warnings) == 0 {
		p.warnings = m.warnings
	}
}

// entry returns the figures and thresholds, without a name, rounds or resources.
// folded gives request names the ones that they go by.
func (p *pool) entry(folded map[string]string) artifact.Test {
	if p.paced && !p.worked && p.notMeasured == "" {
		if p.notMeasured = noWork; p.unanswered > 0 {
			p.notMeasured = fmt.Sprintf("%d requests were never answered, and no round could be measured", p.unanswered)
		} else if p.scriptError != "" {
			p.notMeasured += "; k6 said: " + p.scriptError
		}
	}
	for protocol, names := range p.names {
		p.traffic[protocol] = names.total()
	}
	scenarios := p.test.Measured()
	test := artifact.Test{
		FixedRate:     p.paced || p.test.FixedRate(),
		Unanswered:    p.unanswered,
		CutIterations: p.cutIterations,
		Checks:        p.checks.describe(),
		Metrics:       map[string]artifact.Metric{},
		NotMeasured:   p.notMeasured,
	}
	if p.seconds > 0 {
		test.MeasuredS = new(p.seconds)
	}
	for name, s := range p.metrics {
		if s.samples > 0 {
			test.Metrics[name] = s.describe(p.seconds)
		}
	}
	test.ThrownIterations = int64(count(&test, stream.ThrownIterations))
	delete(test.Metrics, stream.ThrownIterations)
	if !p.reached {
		test.OtherHost = p.otherHost
	}
	p.describeRequests(&test, folded)
	if dropped := count(&test, droppedIterations); dropped > 0 || p.test.FixedRate() && test.NotMeasured == "" {
		test.DroppedIterations = new(int64(dropped))
	}
	rate := iterationRate(scenarios)
	test.TargetRPS = cmp.Or(p.test.TargetRPS, requestRate(&test, rate))
	p.judge(&test)
	p.warn(&test)
	conclude(&test, rate)
	return test
}

func (p *pool) describeRequests(test *artifact.Test, folded map[string]string) {
	protocol := mainProtocol(&p.traffic)
	t := &p.traffic[protocol]
	if t.requests > 0 {
		test.Requests, test.RPS = new(t.requests), figure(float64(t.requests)/p.seconds)
		test.Names = p.names[protocol].describe(folded)
	}
	test.SuccessRate = t.successRate()
	all := t.all()
	test.TTFB, test.Duration = latencyStats(&all.ttfb), latencyStats(&all.duration)
	if t.bad.duration.Count() > 0 {
		test.SuccessTTFB, test.SuccessDuration = latencyStats(&t.good.ttfb), latencyStats(&t.good.duration)
	}
	test.Sketches = map[string][]byte{}
	if test.TTFB != nil {
		test.Sketches["ttfb_ms"] = all.ttfb.Encode()
	}
	if test.Duration != nil {
		test.Sketches["duration_ms"] = all.duration.Encode()
	}
}

func count(test *artifact.Test, counter string) float64 { return test.Metrics[counter].Values["count"] }

// requestRate turns a rate of iterations, which is what a script fixes, into requests.
func requestRate(test *artifact.Test, iterationRate *float64) *float64 {
	if iterationRate == nil || test.Requests == nil || count(test, iterations) == 0 {
		return nil
	}
	each := float64(*test.Requests) / count(test, iterations)
	// An iteration that was stopped at the end has made requests but is not counted.
	if whole := math.Round(each); math.Abs(each-whole) < 0.05*each {
		each = whole
	}
	return figure(math.Round(*iterationRate*each*100) / 100)
}
