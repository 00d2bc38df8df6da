package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

// costSpan is the least time over which an iteration's cost is averaged.
const costSpan = time.Second

// load is one paced launch of k6, which lasts as long as the instance that it loads.
type load struct {
	side  *side
	names []string
	users *users
	feed  *summary.Feed
	// recorder is set by the time that a user waits.
	recorder *recorder

	// interrupt is closed to stop k6 by a signal, which is then no failure.
	interrupt chan struct{}
	// done is closed when k6 has ended. launch and err are then set.
	done   chan struct{}
	launch artifact.Launch
	err    error

	mu sync.Mutex
	// generatorCPU is nil where k6 runs in containers.
	generatorCPU func() time.Duration
	readings     []reading
}

// reading is the running totals that an iteration's cost is found from.
type reading struct {
	time              time.Time
	started, requests int64
	waited, generator time.Duration
	cpu               map[string]time.Duration
}

// startLoad launches k6, whose users then wait. The caller must call stop.
func (t *testRun) startLoad(ctx context.Context, side *side, scenarios []scenario, round int, cores []int) *load {
	l := &load{side: side, users: newUsers(scenarios), done: make(chan struct{})}
	j := job{round: round, partial: true, cores: cores, paced: l}
	j.loads, l.names = pacedLoads(t.test, scenarios)
	l.feed = summary.NewFeed(t.Plan, t.test, t.describe(j, side))
	l.interrupt = make(chan struct{})
	go func() {
		defer close(l.done)
		var spent cost
		l.launch, spent, l.err = t.launch(ctx, j, side, func() {})
		l.launch.GeneratorBusy = spent.busy
	}()
	return l
}

// attach connects the load to its launch, before that runs.
func (l *load) attach(spec *k6.Launch, r *recorder) {
	spec.Pacer, spec.Paced = l.users.ask, l.names
	spec.Started = func(cpu func() time.Duration) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.generatorCPU = cpu
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recorder, r.sampled = r, l.note
}

// note takes the recorder's samples.
func (l *load) note(samples []artifact.ResourceSample) {
	progress := l.feed.Progress()
	r := reading{time: time.Now(), started: l.users.census().total(), requests: progress.Total().Requests, waited: progress.Busy, cpu: map[string]time.Duration{}}
	for _, sample := range samples {
		l.feed.Resource(sample)
		r.cpu[sample.Service] = time.Duration(*sample.CPUNs)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.generatorCPU != nil {
		r.generator = l.generatorCPU()
	}
	if r.started == 0 {
		l.readings = l.readings[:0] // setup() is no part of an iteration's cost
	}
	l.readings = append(l.readings, r)
}

// mark reads the counters, and begins the window of a round.
func (l *load) mark(ctx context.Context, round int) {
	l.mu.Lock()
	recorder := l.recorder
	l.mu.Unlock()
	if !l.ended() {
		_ = recorder.sample(ctx) // a file that cannot be written fails the launch too
	}
	l.feed.Mark(round)
}

// effort returns what an iteration has lately cost, over a journey at least. It
// reports false before any has started.
func (l *load) effort(journey time.Duration) (e effort, known bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.readings) < 2 {
		return e, false
	}
	last, first := l.readings[len(l.readings)-1], l.readings[0]
	for _, r := range slices.Backward(l.readings) {
		if last.time.Sub(r.time) >= max(costSpan, journey) && last.started-r.started >= 2 {
			first = r
			break
		}
	}
	iterations := float64(last.started - first.started)
	if iterations == 0 {
		return e, false
	}
	for service, used := range last.cpu {
		each := max(used-first.cpu[service], 0).Seconds() / iterations
		e.cpu, e.busiest = e.cpu+each, max(e.busiest, each)
	}
	e.generator, e.waited = max(last.generator-first.generator, 0).Seconds()/iterations, (last.waited-first.waited).Seconds()/iterations
	e.requests = float64(last.requests-first.requests) / iterations
	return e, true
}

func (l *load) ended() bool { return isClosed(l.done) }

// stop ends k6, after the script's teardown(). With every user in an iteration,
// none can be told, so k6 gets a signal.
func (l *load) stop() {
	census := l.users.census()
	l.users.stop()
	if len(census.running) > 0 || census.waiting == 0 {
		close(l.interrupt)
	}
	<-l.done
}
