package runner

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/summary"
)

const (
	// Counting the calls may take briefCount, or thoroughCount for a test that looks slower.
	briefCount    = 3 * time.Second
	thoroughCount = 12 * time.Second
	// Iterations are started for from shortestSending to longestSending of that time.
	shortestSending, longestSending = time.Second, 5 * time.Second
	// slowestRestart is the longest start that is repeated to see statements being prepared.
	slowestRestart = 12 * time.Second
)

// countCalls sends a little more load once the rounds are over, and counts what the
// main services then ask of others. Its time is no part of the budget, and its
// failure costs only a note.
func (p *pacedRounds) countCalls(ctx context.Context) {
	if !p.concluding || p.test.Pacing.NoExplain || p.freedom == ownCount || len(p.loads) < len(p.sides()) || !hasPeers(p.head) {
		return
	}
	p.concluding = false
	if p.sendingTime() < shortestSending {
		if p.worrying {
			p.note("the calls between services were not counted, as one journey takes over %.0f s", (thoroughCount - shortestSending).Seconds())
		}
		return
	}
	began := time.Now()
	defer func() { p.began = p.began.Add(time.Since(began)) }()
	err := p.watching(ctx, p.sides(), func([]*watcher) ([]int64, error) { return p.sendAndDrain(ctx, p.sendingTime()) })
	if err != nil && ctx.Err() == nil {
		p.note("the calls between services were not counted: %s", firstLine(err))
	}
}

func (p *pacedRounds) sendingTime() time.Duration {
	switch {
	case p.test.Policy.GatesCalls():
		return longestSending
	case p.worrying:
		return min(thoroughCount-p.journey(), longestSending)
	}
	return briefCount - p.journey()
}

// sendAndDrain returns how many requests each side got.
func (p *pacedRounds) sendAndDrain(ctx context.Context, length time.Duration) (requests []int64, err error) {
	for _, side := range p.sides() {
		requests = append(requests, -p.loadOf(side).feed.Progress().Total().Requests)
	}
	began := time.Now()
	p.send(ctx, rand.Uint64(), p.loads...)
	err = p.await(ctx, func() bool { return time.Since(began) >= length })
	if p.pause(); err == nil {
		err = p.await(ctx, p.drained)
	}
	time.Sleep(flushDelay)
	for i, side := range p.sides() {
		requests[i] += p.loadOf(side).feed.Progress().Total().Requests
	}
	return requests, err
}

// watching counts each side's calls during some work, which says how many requests each got.
func (t *testRun) watching(ctx context.Context, sides []*side, work func([]*watcher) ([]int64, error)) error {
	t.Progress.Statusf("counting the calls between services")
	watchers := make([]*watcher, len(sides))
	defer func() {
		_ = t.each(sides, func(i int, _ *side) error { // none fails
			if watchers[i] != nil {
				watchers[i].remove(ctx)
			}
			return nil
		})
	}()
	err := t.each(sides, func(i int, s *side) (err error) {
		watchers[i], err = startWatcher(ctx, s)
		return err
	})
	if err != nil {
		return err
	}
	requests, err := work(watchers)
	if err != nil {
		return err
	}
	counted := map[string]*artifact.Calls{}
	for i, s := range sides {
		calls, err := watchers[i].report(ctx, t.Secrets.Mask)
		if err != nil {
			return err
		}
		calls.Requests, counted[s.variant.Name] = requests[i], calls
	}
	t.record.Calls = counted
	return nil
}

// nameStatements counts again on fresh instances, if a test that looks slower runs
// statements which were prepared before the first count began.
func (p *pacedRounds) nameStatements(ctx context.Context) {
	counted := p.record.Calls[p.head.variant.Name]
	if !p.worrying || counted == nil || p.restarts == restartsNever || p.head.startTime > slowestRestart ||
		!slices.ContainsFunc(counted.Shapes, func(c artifact.Call) bool { return c.Name == artifact.CallPrepared }) {
		return
	}
	began := time.Now()
	defer func() { p.began = p.began.Add(time.Since(began)) }()
	err := p.testRun.restart(ctx, p.cores.component, p.sides()...)
	if err == nil {
		err = p.watching(ctx, p.sides(), func(watchers []*watcher) ([]int64, error) { return p.loadAfresh(ctx, watchers) })
	}
	if err != nil && ctx.Err() == nil {
		p.head.start = 0 // the next test must not take what may be half started
		p.note("the prepared statements could not be named: %s", firstLine(err))
	}
}

func (p *pacedRounds) loadAfresh(ctx context.Context, watchers []*watcher) ([]int64, error) {
	defer func() {
		for _, l := range p.loads {
			l.stop()
			p.discard(l.launch)
		}
		p.loads = nil
	}()
	if err := p.launchLoads(ctx, ctx, p.sides()...); err != nil {
		return nil, err
	}
	if _, err := p.sendAndDrain(ctx, shortestSending); err != nil {
		return nil, err
	}
	for _, w := range watchers {
		w.forget(ctx)
	}
	return p.sendAndDrain(ctx, min(p.sendingTime(), briefCount))
}

// runCounted is a plain run whose calls have a limit.
func (t *testRun) runCounted(ctx context.Context, run func() error) (err error) {
	ran := false
	watchErr := t.watching(ctx, []*side{t.head}, func([]*watcher) ([]int64, error) {
		ran, err = true, run()
		return []int64{t.requestsOfHead()}, err
	})
	if !ran {
		err = run()
	}
	if watchErr != nil && err == nil {
		t.warn(&t.record.Warnings, "the calls between services were not counted: %s", firstLine(watchErr))
	}
	return err
}

func (t *testRun) requestsOfHead() int64 {
	return *cmp.Or(summary.Launches(t.dir, t.Plan, t.test, t.record.Launches).Requests, new(int64))
}
