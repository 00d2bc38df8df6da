package summary

import (
	"cmp"
	"math"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// series gathers the samples of a metric or sub-metric.
type series struct {
	selector threshold.Selector
	// unmeasured is set when the selector asks for warm-up, setup() or teardown().
	unmeasured bool
	// spare takes only what the rounds of a paced launch leave out: its warm-up and its bursts.
	spare bool
	// metricType stays empty for a custom metric until a sample shows it.
	metricType, contains string

	samples, nonZero int64
	sum              float64
	latest           float64
	latestTime       int64
	values           sketch.Sketch
}

func newSeries(test *artifact.PlanTest, key string) *series {
	s := &series{selector: threshold.ParseSelector(key)}
	s.metricType, s.contains = stream.Builtin(s.selector.Metric)
	s.unmeasured = outsideTest([]byte(s.selector.Tag("group"))) || isWarmup(test, []byte(s.selector.Tag("scenario")))
	return s
}

// declare takes a metric of unknown type for a trend, whose figures hold for any numbers.
func (s *series) declare(metric *stream.Metric) {
	s.metricType, s.contains = cmp.Or(metric.Type, stream.Trend), metric.Contains
}

func (s *series) takes(r *reading) bool {
	if s.spare {
		return r.inTest && (!r.measured || r.burst)
	}
	// A burst queues requests as the script never asked for, so its times and checks are not held to limits.
	return (r.measured || s.unmeasured) && (!r.burst || s.metricType == stream.Counter || s.selector.Metric == httpFailed)
}

func (s *series) add(r *reading) {
	if !s.takes(r) {
		return
	}
	for _, tag := range s.selector.Tags {
		if !matches(r, tag) {
			return
		}
	}
	s.samples++
	s.sum += r.Value
	if r.Value != 0 {
		s.nonZero++
	}
	if r.Time >= s.latestTime {
		s.latest, s.latestTime = r.Value, r.Time
	}
	if s.metricType == stream.Trend || s.metricType == stream.Gauge {
		s.values.Add(r.Value)
	}
}

// matches lets a URL in a selector stand for the same path on the variant: a
// script's thresholds are read before any variant has an address.
func matches(r *reading, tag threshold.Tag) bool {
	value := r.Tags.Get(tag.Key)
	if string(value) == tag.Value {
		return true
	}
	path, onVariant := r.relative(value)
	if !onVariant {
		return false
	}
	_, address, isURL := strings.Cut(tag.Value, "://")
	_, wanted, _ := strings.Cut(address, "/")
	return isURL && wanted == string(path[1:])
}

// stat returns a statistic as thresholds spell it, or nil without data. A counter
// that never fired is the exception: it is truly 0.
func (s *series) stat(name string, seconds float64) *float64 {
	counter := s.metricType == stream.Counter || s.metricType == "" && name == "count"
	switch {
	case counter && name == "count":
		return figure(s.sum)
	case counter && name == "rate":
		return figure(s.sum / seconds)
	case counter || s.samples == 0:
		return nil
	}
	switch name {
	case "rate":
		return figure(float64(s.nonZero) / float64(s.samples))
	case "value":
		return figure(s.latest)
	case "count":
		return figure(float64(s.samples))
	case "avg":
		return figure(s.sum / float64(s.samples))
	case "min":
		return figure(s.values.Min())
	case "max":
		return figure(s.values.Max())
	case "med":
		return figure(s.values.Quantile(0.5))
	}
	if percent, ok := threshold.Percentile(name); ok {
		return figure(s.values.Quantile(percent / 100))
	}
	return nil
}

// typicalStat is what a comparison judges unless cperf.yml names a statistic.
func (s *series) typicalStat() string {
	switch s.metricType {
	case stream.Trend:
		return "med"
	case stream.Gauge:
		return "value"
	}
	return "rate"
}

var statsOfType = map[string][]string{
	stream.Counter: {"count", "rate"},
	stream.Gauge:   {"value", "min", "max"},
	stream.Rate:    {"rate"},
	stream.Trend:   {"avg", "min", "med", "p(90)", "p(95)", "p(99)", "max"},
}

func (s *series) describe(seconds float64) artifact.Metric {
	values := map[string]float64{}
	for _, stat := range statsOfType[s.metricType] {
		put(values, stat, s.stat(stat, seconds))
	}
	if s.metricType == stream.Rate {
		values["passes"], values["fails"] = float64(s.nonZero), float64(s.samples-s.nonZero)
	}
	return describeMetric(s.metricType, s.contains, values)
}

func describeMetric(metricType, contains string, values map[string]float64) artifact.Metric {
	metric := artifact.Metric{Type: metricType, Values: map[string]float64{}}
	switch contains {
	case "time":
		metric.Unit = "ms"
	case "data":
		metric.Unit = "bytes"
	}
	for stat, value := range values {
		metric.Values[withoutParentheses.Replace(stat)] = value
	}
	return metric
}

var withoutParentheses = strings.NewReplacer("(", "", ")", "")

// beyondHTTP reports whether a metric belongs in Test.Metrics.
func beyondHTTP(name string) bool {
	builtin, _ := stream.Builtin(name)
	return builtin == "" || name != checks && !strings.HasPrefix(name, "http_req")
}

// latencyStats is nil where no request connected, for which k6 records 0 ms.
func latencyStats(s *sketch.Sketch) *artifact.Stats {
	if s.Count() == 0 || s.Max() == 0 {
		return nil
	}
	q := s.Quantiles(0, 0.5, 0.9, 0.95, 0.99, 1)
	return &artifact.Stats{Avg: figure(s.Sum() / s.Count()), Min: &q[0], Med: &q[1], P90: &q[2], P95: &q[3], P99: &q[4], Max: &q[5]}
}

// figure is nil for what a division by zero gives, which is how "not measured" arises.
func figure(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func put(figures map[string]float64, name string, value *float64) {
	if value != nil {
		figures[name] = *value
	}
}
