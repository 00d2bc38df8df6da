package summary

import (
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// meter reads one launch, and keeps what its rounds need.
type meter struct {
	test   *artifact.PlanTest
	launch artifact.Launch
	// bare marks a stream that is no part of a run, and so has no round.
	bare bool

	// tallies has one for each window of a paced launch, in order, and else one for all.
	tallies            []*tally
	window, offWindow  window
	services           []*service
	worked, excluded   bool
	unmeasuredRequests int64
	// begun and ended count iterations. k6 records the data of one that it cuts, but not its end.
	begun, ended int64
	// fineTimes is false for timestamps in whole seconds, as CSV has by default.
	fineTimes bool

	// What follows is set once the samples are read.
	seconds     float64
	usage       usages
	notMeasured string
	warnings    []string
}

func newMeter(test *artifact.PlanTest, launch artifact.Launch) *meter {
	m := &meter{test: test, launch: launch, window: window{}, offWindow: window{}}
	for _, w := range launch.Windows {
		m.tallies = append(m.tallies, newTally(test, w, true))
	}
	if !launch.Paced {
		m.tallies = []*tally{newTally(test, artifact.Window{Round: launch.Round}, test.Pacing.AsWritten)}
	}
	return m
}

// rounds returns the tallies that can be judged: no warm-up's, and none that is still open.
func (m *meter) rounds() []*tally {
	if m.notMeasured != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.tallies), func(t *tally) bool { return m.launch.Paced && (t.Round == 0 || t.To.IsZero()) })
}

// tallyAt returns nil for a moment outside every window.
func (m *meter) tallyAt(moment int64) *tally {
	if !m.launch.Paced {
		return m.tallies[0]
	}
	after, _ := slices.BinarySearchFunc(m.tallies, moment, func(t *tally, moment int64) int {
		if t.From.UnixNano() <= moment {
			return -1
		}
		return 1
	})
	if after == 0 {
		return nil
	}
	if t := m.tallies[after-1]; t.To.IsZero() || moment < t.To.UnixNano() {
		return t
	}
	return nil
}

// role is what a metric's samples mean to the figures.
type role struct {
	work bool
	// untimed metrics tick on through setup() and idle time.
	untimed bool
	// lasting metrics say how long before the sample something began.
	lasting, iteration bool
	// phase metrics time a part of a request that has no figure of its own.
	phase                    bool
	check, message, received bool
	kind                     sampleKind
	protocol                 protocol
	// custom holds indexes in the policy's metrics.
	custom []int
}

func (m *meter) roleOf(metric *stream.Metric) *role {
	name := metric.Name
	r := &role{
		work:      isWork(name, metric.Type),
		untimed:   name == "vus" || name == "vus_max",
		lasting:   name == iterationDuration || name == httpDuration || name == grpcDuration,
		iteration: name == iterationDuration,
		check:     name == checks,
		message:   name == "ws_msgs_sent" || name == "ws_msgs_received",
		received:  name == "data_received",
	}
	r.protocol, r.kind = kindOf(name)
	r.phase = r.kind == 0 && name != checks && !beyondHTTP(name)
	for i, custom := range m.test.Policy.Metrics {
		if newSeries(m.test, custom.Name).selector.Metric == name {
			r.custom = append(r.custom, i)
		}
	}
	return r
}

// receiver returns the function that takes one stream's samples, and passes each
// on to share. The stream's clock is ahead by offset. tallyAt places its samples.
func (m *meter) receiver(offset time.Duration, tallyAt func(int64) *tally, share func(*reading)) func(*stream.Sample) {
	var roles byMetric[role]
	r := &reading{baseURL: strings.TrimRight(m.launch.BaseURL, "/")}
	roleOf := m.roleOf
	return func(sample *stream.Sample) {
		sample.Time -= int64(offset)
		r.advance(sample, m.test)
		role, t := roles.get(sample.Metric, roleOf), tallyAt(sample.Time)
		if m.launch.Paced {
			m.addPaced(r, role, t)
		} else {
			m.addWhole(r, role)
		}
		if r.measured && !m.bare {
			t.add(r, role)
		}
		for _, i := range role.custom {
			if t != nil {
				t.custom[i].declare(sample.Metric)
				t.custom[i].add(r)
			}
		}
		share(r)
	}
}

func (m *meter) addPaced(r *reading, role *role, t *tally) {
	if role.received && len(r.Tags.Get("scenario")) > 0 {
		r.Value = max(r.Value-stream.PermitBytes, 0)
	}
	r.measured = r.measured && t != nil
	m.worked = m.worked || r.measured && role.work
}

// addWhole follows the scenarios and the CPU readings of a launch that is one round.
func (m *meter) addWhole(r *reading, role *role) {
	// Once a request is noted, its other phases change nothing.
	if role.untimed || role.phase && m.worked && r.measured && r.scenario != nil && r.scenario.holds(r.Time) {
		return
	}
	if r.scenario == nil {
		r.scenario = m.activityOf(r)
	}
	began := r.Time
	if role.lasting {
		began -= int64(r.Value * float64(time.Millisecond))
	}
	r.scenario.cover(began, r.Time)
	if role.iteration {
		r.scenario.lastIteration = max(r.scenario.lastIteration, began)
	}
	m.fineTimes = m.fineTimes || r.Time%int64(time.Second) != 0

	if role.kind&(requestSample|durationSample) != 0 {
		for _, s := range m.services {
			s.cpu.add(r, role, began)
		}
	}
	switch {
	case !r.measured:
		// k6 records data_sent for a setup() that sends nothing.
		m.excluded = m.excluded || r.Value != 0 || !strings.HasPrefix(r.Metric.Name, "data_")
		if role.kind&requestSample != 0 {
			m.unmeasuredRequests++
		}
	case role.received:
		m.begun++
	case role.iteration:
		m.ended++
	default:
		m.worked = m.worked || role.work
	}
}

func (m *meter) activityOf(r *reading) *activity {
	w := m.window
	if !r.measured {
		w = m.offWindow
	}
	return w.scenario(r.Tags.Get("scenario"), r.Time)
}
