package summary

import (
	"cmp"

	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// sampleKind is what a sample tells of a request.
type sampleKind int

const (
	requestSample sampleKind = 1 << iota
	outcomeSample
	ttfbSample
	durationSample
)

func kindOf(metric string) (protocol, sampleKind) {
	switch metric {
	case httpReqs:
		return http, requestSample
	case httpFailed:
		return http, outcomeSample
	case httpWaiting:
		return http, ttfbSample
	case httpDuration:
		return http, durationSample
	case grpcDuration:
		return grpc, requestSample | durationSample
	case wsConnecting:
		return ws, requestSample | durationSample
	}
	return http, 0
}

// traffic is a set of requests.
type traffic struct {
	requests int64
	// judged and failed come from http_req_failed; failedByTags stands in without it.
	judged, failed, failedByTags int64
	// good times the requests that succeeded, and bad the others. Both leave out
	// those in bursts, of which burst has the durations that succeeded.
	good, bad timings
	burst     sketch.Sketch
	// statuses is kept only by a run's pool.
	statuses map[string]int64
}

type timings struct{ ttfb, duration sketch.Sketch }

func (t *timings) merge(other *timings) {
	t.ttfb.Merge(&other.ttfb)
	t.duration.Merge(&other.duration)
}

// all returns the timings of failed requests too, as k6's summary has them.
func (t *traffic) all() *timings {
	var all timings
	all.merge(&t.good)
	all.merge(&t.bad)
	return &all
}

// maxStatuses bounds memory when a script abuses the status tag.
const maxStatuses = 50

func (t *traffic) addStatus(status string, n int64) {
	if t.statuses == nil {
		t.statuses = map[string]int64{}
	}
	if len(t.statuses) < maxStatuses || t.statuses[status] > 0 {
		t.statuses[status] += n
	}
}

// measured returns what a round or a request name is judged by.
func (t *traffic) measured() (m metric.Measured) {
	if failed, total := t.failures(); total > 0 {
		m.ErrorPct = figure(100 * float64(failed) / float64(total))
	}
	stats := func(s *sketch.Sketch) metric.Stats { return *cmp.Or(latencyStats(s), &metric.Stats{}) }
	m.TTFB, m.Duration, m.Burst = stats(&t.good.ttfb), stats(&t.good.duration), stats(&t.burst)
	return m
}

func (t *traffic) count(r *reading, protocol protocol, kind sampleKind) {
	switch {
	case kind&requestSample != 0:
		n := r.requests(protocol)
		t.requests += n
		if !r.succeeded[protocol] {
			t.failedByTags += n
		}
	case kind == outcomeSample:
		t.judged++
		if r.Value != 0 {
			t.failed++
		}
	}
}

// requests returns how many requests a sample with requestSample stands for.
func (r *reading) requests(protocol protocol) int64 {
	if protocol != http {
		return 1
	}
	return int64(r.Value)
}

func (t *traffic) time(r *reading, protocol protocol, kind sampleKind) {
	into := &t.bad
	if r.succeeded[protocol] {
		into = &t.good
	}
	switch {
	case r.burst:
		if kind&durationSample != 0 && r.succeeded[protocol] {
			t.burst.Add(r.Value)
		}
	case kind == ttfbSample:
		into.ttfb.Add(r.Value)
	case kind&durationSample != 0:
		into.duration.Add(r.Value)
	}
}

func (t *traffic) merge(other *traffic) {
	t.requests += other.requests
	t.judged += other.judged
	t.failed += other.failed
	t.failedByTags += other.failedByTags
	t.good.merge(&other.good)
	t.bad.merge(&other.bad)
	t.burst.Merge(&other.burst)
	for status, n := range other.statuses {
		t.addStatus(status, n)
	}
}

func (t *traffic) failures() (failed, total int64) {
	if t.judged > 0 {
		return t.failed, t.judged
	}
	return t.failedByTags, t.requests
}

func (t *traffic) successRate() *float64 {
	failed, total := t.failures()
	return figure(float64(total-failed) / float64(total))
}

// mainProtocol is the one whose calls count as the test's requests.
func mainProtocol(all *[protocols]traffic) protocol {
	if all[http].requests == 0 && all[grpc].requests > 0 {
		return grpc
	}
	return http
}
