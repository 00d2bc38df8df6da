package summary

import (
	"io"
	"maps"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// openSeconds is how long a second waits for samples that k6 wrote out of order.
// One that comes later still is counted in the oldest second that is open.
const openSeconds = 10

// Second is what k6 recorded in one second, warm-up and setup() included.
type Second struct {
	Time             time.Time
	Requests, Failed int64
	VUs              *float64
	// TTFB and Duration describe the requests that succeeded.
	TTFB, Duration *artifact.Stats
	// Custom holds the samples of the script's own metrics, by name.
	Custom map[string]*sketch.Sketch
}

type openSecond struct {
	Second
	traffic [protocols]traffic
}

// Seconds delivers, in order, each second of a stream that has a sample. They
// are counted from the first sample, so no two streams share their times. What
// came before an error is delivered too.
func Seconds(r io.Reader, deliver func(Second)) error {
	source, err := stream.Open(r)
	if err != nil || source.Format == stream.Empty {
		return err
	}
	t := timeline{open: map[int64]*openSecond{}, deliver: deliver}
	err = source.Samples(t.add)
	t.closeBefore(t.oldest + openSeconds + 1)
	return err
}

type timeline struct {
	deliver func(Second)
	reading reading
	noPlan  artifact.PlanTest
	// open is keyed by seconds since origin, from oldest on.
	open           map[int64]*openSecond
	origin, oldest int64
}

func (t *timeline) add(sample *stream.Sample) {
	r := &t.reading
	r.advance(sample, &t.noPlan)
	s, name := t.secondAt(sample.Time), sample.Metric.Name
	if protocol, kind := kindOf(name); kind != 0 {
		s.traffic[protocol].count(r, protocol, kind)
		s.traffic[protocol].time(r, protocol, kind)
	} else if name == "vus" {
		s.VUs = new(sample.Value)
	} else if builtin, _ := stream.Builtin(name); builtin == "" {
		if s.Custom[name] == nil {
			s.Custom[name] = &sketch.Sketch{}
		}
		s.Custom[name].Add(sample.Value)
	}
}

func (t *timeline) secondAt(now int64) *openSecond {
	if len(t.open) == 0 {
		t.origin = now
	}
	index := max((now-t.origin)/int64(time.Second), t.oldest)
	if t.open[index] == nil {
		t.closeBefore(index - openSeconds)
		t.open[index] = &openSecond{Second: Second{Time: time.Unix(index, t.origin).UTC(), Custom: map[string]*sketch.Sketch{}}}
	}
	return t.open[index]
}

func (t *timeline) closeBefore(limit int64) {
	t.oldest = max(t.oldest, limit)
	for _, index := range slices.Sorted(maps.Keys(t.open)) {
		if index >= limit {
			return
		}
		s := t.open[index]
		traffic := &s.traffic[mainProtocol(&s.traffic)]
		s.Requests, s.TTFB, s.Duration = traffic.requests, latencyStats(&traffic.good.ttfb), latencyStats(&traffic.good.duration)
		s.Failed, _ = traffic.failures()
		t.deliver(s.Second)
		delete(t.open, index)
	}
}
