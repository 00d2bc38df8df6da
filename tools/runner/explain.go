package runner

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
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

// explain sends a little more load once the rounds are over, to count the calls
// between services and to take profiles. A failure of either costs only a note.
func (p *pacedRounds) explain(ctx context.Context) {
	if !p.concluding || p.test.Pacing.NoExplain || p.loadMode == ownCount || len(p.loads) < len(p.sides()) || p.Plan.Target.Kind == artifact.TargetURL {
		return
	}
	counting, profiling := hasPeers(p.head), p.record.Profiles == nil && (p.test.Pacing.Profile || p.status.Worrying && p.status.MoreCPU)
	// A death in the last round is the rounds' own, though it is not yet known.
	if p.concluding = false; !counting && !profiling || slices.ContainsFunc(p.loads, func(l *load) bool { return l.ended() || l.side.instance.Check(ctx) != nil }) {
		return
	}
	began := time.Now()
	defer p.outsideBudget(began)
	p.explained = true
	if p.status.Worrying && (counting || profiling) {
		if p.journey() > thoroughCount-shortestSending {
			p.note("no cause was looked for, as one journey takes over %.0f s", (thoroughCount - shortestSending).Seconds())
			counting, profiling = counting && p.test.Policy.GatesCalls(), p.test.Pacing.Profile
		} else {
			p.Progress.Infof("Head looks slower; looking for the cause")
		}
	}
	if counting && p.sendingTime() >= shortestSending {
		err := p.watching(ctx, p.sides(), func([]*watcher) ([]int64, error) { return p.sendAndDrain(ctx, p.sendingTime()) })
		if err != nil && ctx.Err() == nil {
			p.note("the calls between services were not counted: %s", firstLine(err))
		}
	}
	// There is time for a profile or for a second count, and the calls come first.
	if profiling && (p.test.Pacing.Profile || !p.wantsSecondCount()) {
		if err := p.takeProfiles(ctx, time.Since(began)); err != nil && ctx.Err() == nil {
			p.note("no profile was taken: %s", firstLine(err))
		}
	}
}

// excuse takes back a failure that came after the rounds, as a profiler may have caused it.
func (p *pacedRounds) excuse(l *load) {
	if l.err != nil {
		p.note("%s failed after the rounds, while causes were looked for: %s", l.side.variant.Name, firstLine(l.err))
		p.head.start = 0
	}
	l.err, l.launch.ExitCode, l.launch.Interrupted = nil, 0, false
}

// outsideBudget keeps the time since a moment from counting against the rounds.
func (c *comparison) outsideBudget(since time.Time) {
	took := time.Since(since)
	c.began, c.result.ExplainS = c.began.Add(took), c.result.ExplainS+took.Seconds()
}

func (p *pacedRounds) sendingTime() time.Duration {
	switch {
	case p.test.Policy.GatesCalls():
		return longestSending
	case p.status.Worrying:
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

// wantsSecondCount reports whether a test that looks slower runs statements which
// were prepared before the count began, and fresh instances can be had.
func (p *pacedRounds) wantsSecondCount() bool {
	counted := p.record.Calls[p.head.variant.Name]
	return p.status.Worrying && counted != nil && p.restarts != restartsNever && p.head.startTime <= slowestRestart &&
		slices.ContainsFunc(counted.Shapes, func(c artifact.Call) bool { return c.Name == artifact.CallPrepared })
}

// nameStatements counts again from the first request on, to see them being prepared.
func (p *pacedRounds) nameStatements(ctx context.Context) {
	if !p.wantsSecondCount() {
		return
	}
	defer p.outsideBudget(time.Now())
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
