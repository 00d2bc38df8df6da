package summary

import (
	"bytes"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// The metrics that figures are made from.
const (
	httpReqs          = "http_reqs"
	httpFailed        = "http_req_failed"
	httpWaiting       = "http_req_waiting"
	httpDuration      = "http_req_duration"
	grpcDuration      = "grpc_req_duration"
	wsConnecting      = "ws_connecting"
	checks            = "checks"
	iterations        = "iterations"
	iterationDuration = "iteration_duration"
	droppedIterations = "dropped_iterations"
)

// protocol indexes what is kept apart for HTTP, gRPC and WebSocket.
type protocol int

const (
	http protocol = iota
	grpc
	ws
	protocols
)

// reading is a sample together with what its tags mean.
type reading struct {
	*stream.Sample
	*meaning
	// measured is true for a sample that counts: one of the test, and in a round.
	measured bool
	// baseURL is the variant's address, without a final slash. A bare stream has none.
	baseURL string
	// recent holds the meanings of the latest sets of tags, by their numbers.
	recent [128]meaning
}

// meaning is what follows from one set of tags.
type meaning struct {
	tagSet int
	// inTest is false in setup(), teardown() and the script's warm-up.
	inTest, burst bool
	// succeeded holds the outcome that the tags give a request of each protocol.
	succeeded [protocols]bool
	// The meter and the pool fill these in when they first need them.
	scenario *activity
	named    [protocols]*ranked[traffic]
	names    [protocols]string
	routes   []*contractRoute
	routed   bool
}

// advance moves on to the next sample of a stream.
func (r *reading) advance(sample *stream.Sample, test *artifact.PlanTest) {
	r.Sample, r.meaning = sample, &r.recent[uint(sample.TagSet)%uint(len(r.recent))]
	if r.tagSet != sample.TagSet {
		r.interpret(test)
	}
	r.measured = r.inTest
}

func (r *reading) interpret(test *artifact.PlanTest) {
	*r.meaning = meaning{tagSet: r.TagSet, inTest: !outsideTest(r.Tags.Get("group")) && !isWarmup(test, r.Tags.Get("scenario"))}
	status := r.Tags.Get("status")
	r.succeeded[grpc] = len(status) == 0 || string(status) == "0"
	r.succeeded[ws] = len(status) == 0 || string(status) == "101"
	r.burst = len(r.Tags.Get(stream.BurstTag)) > 0
	if expected := r.Tags.Get("expected_response"); len(expected) > 0 {
		r.succeeded[http] = bytes.EqualFold(expected, []byte("true"))
	} else {
		r.succeeded[http] = len(status) == 0 || status[0] == '2' || status[0] == '3'
	}
}

func (r *reading) relative(url []byte) (path []byte, ok bool) {
	n := len(r.baseURL)
	switch {
	case n == 0 || len(url) < n || string(url[:n]) != r.baseURL:
		return nil, false
	case len(url) == n:
		return []byte("/"), true
	}
	return url[n:], url[n] == '/' || url[n] == '?'
}

// outsideTest reports whether a group is setup(), teardown() or within one.
func outsideTest(group []byte) bool {
	path, _ := bytes.CutPrefix(group, []byte("::"))
	outermost, _, _ := bytes.Cut(path, []byte("::"))
	return string(outermost) == "setup" || string(outermost) == "teardown"
}

// isWarmup follows the plan. A bare stream has none, and so an unnamed test: it goes
// by the name of the scenario.
func isWarmup(test *artifact.PlanTest, scenario []byte) bool {
	for i := range test.Scenarios {
		if test.Scenarios[i].Name == string(scenario) {
			return test.Scenarios[i].Warmup
		}
	}
	if test.Name != "" || len(scenario) == 0 || scenario[0] != 'w' && scenario[0] != 'W' {
		return false
	}
	return slices.Contains([]string{"warmup", "warm-up", "warm_up"}, strings.ToLower(string(scenario)))
}

// isWork reports whether a metric's samples show that something was tested.
// Iterations and checks do not: k6 counts an iteration that throws at once.
func isWork(name, metricType string) bool {
	switch name {
	case iterationDuration, "group_duration":
		return false
	case httpReqs, "ws_sessions", "grpc_streams":
		return true
	}
	return metricType == stream.Trend || metricType == ""
}

// byMetric keeps one T for each metric of the stream being read.
type byMetric[T any] []*T

func (b *byMetric[T]) get(metric *stream.Metric, create func(*stream.Metric) *T) *T {
	if metric.Index < len(*b) && (*b)[metric.Index] != nil {
		return (*b)[metric.Index]
	}
	for len(*b) <= metric.Index {
		*b = append(*b, nil)
	}
	(*b)[metric.Index] = create(metric)
	return (*b)[metric.Index]
}
