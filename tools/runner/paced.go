package runner

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const (
	// pollInterval is how often the state of the loads is looked at.
	pollInterval = 20 * time.Millisecond
	// flushDelay is how late k6 may write a sample.
	flushDelay = 250 * time.Millisecond
	// longestJourney bounds the wait for an iteration, where the script would have waited longer.
	longestJourney = 10 * time.Minute
)

// pacedRounds is the source of rounds in which cperf sets the pace. One k6 for each
// side runs through a start, and its load is cut into windows.
type pacedRounds struct {
	*comparison
	loadMode loadMode
	pace     *pace
	// sameSeeds is true while both sides may be sent the very same requests.
	sameSeeds atomic.Bool

	// loads holds those that run, and sender is set while iterations are being started on some.
	loads  []*load
	sender *sender
	// feeds holds every launch's, by side.
	feeds map[*side][]*summary.Feed
	// open is the round whose window is open on all loads, if any, and opened when that was.
	open   int
	opened time.Time
	// lastRequests is how many the latest round under full load held.
	lastRequests int64
	// measuring is when this start's first round began, and firstWarm when the first start's did.
	measuring time.Time
	firstWarm time.Duration

	// starting is how long this start took up to its first round, and warmed how much of that was warm-up.
	starting, warmed time.Duration
	// unsettled is true if the latest rounds still grew cheaper.
	unsettled bool

	// What follows is what the pace is set by.
	journeys []journey
	efforts  map[*side]effort
	warming  bool
	spare    spareCores
	adjusted time.Time
	// sent and sending sum up head's iterations in rounds, and the time that they were started over.
	sent    int64
	sending time.Duration
	// cutsCount is set when the loads end although iterations had all the time that they could be given.
	cutsCount bool
	// explained is set when the loads have gone on after their last round.
	explained bool
	// soundRounds is the last round before base's latest fault. stalls counts the starts that one ended.
	soundRounds, stalls int
	// announced is the latest stretch of the budget that was told of.
	announced time.Duration
}

// runPaced goes as far beyond the script's counts as the script turns out to bear.
func (c *comparison) runPaced(ctx context.Context) error {
	f := moreUsers
	if c.test.Pacing.Reset == artifact.ResetRound {
		f = ownCount // the reset is there because the script uses something up
	} else if !mayAddUsers(c.test) || c.Plan.Target.Kind == artifact.TargetURL {
		f = loop
	}
	for ; ; f-- {
		p := c.newPacedRounds(f)
		if len(p.pace.scenarios) == 0 {
			return noPacerError{"it has no scenario that starts an iteration"}
		}
		c.result.Paced = true
		err := c.measure(ctx, p, c.restarts, true)
		if stopErr := p.stopLoads(ctx, p.round); err == nil || errors.Is(err, errHeadFailed) && stopErr != nil {
			err = stopErr
		}
		if err == nil {
			return p.conclude(ctx)
		} else if !errors.Is(err, errTooFree) || ctx.Err() != nil {
			return err
		}
		if c.startOver(); f == loop {
			c.note("the script fails beyond its own count of iterations, as when its data runs out, so each start ran that count once")
		}
	}
}

func (c *comparison) newPacedRounds(f loadMode) *pacedRounds {
	p := &pacedRounds{comparison: c, loadMode: f, feeds: map[*side][]*summary.Feed{}, efforts: map[*side]effort{}}
	p.pace = newPace(holdScenarios(c.test, f), c.test.MaxRPS, c.test.ThinkTime)
	p.journeys = make([]journey, len(p.pace.scenarios))
	// Sides that share their state must not make up the same "unique" values. A
	// command may share it unseen, which a warm-up shows before any round.
	warmed := c.test.Pacing.Warmup == nil || *c.test.Pacing.Warmup > 0
	kind, exclusive := c.Plan.Target.Kind, c.head.build.Exclusive() != ""
	p.sameSeeds.Store(kind == artifact.TargetCompose && !exclusive || kind == artifact.TargetCommand && warmed && !exclusive)
	p.allowForJourney()
	return p
}

// conclude describes the load, and checks the script's own rate where the rounds could not.
func (p *pacedRounds) conclude(ctx context.Context) error {
	line, wasLowered := p.pace.describe(float64(p.sent) / max(p.sending.Seconds(), 1e-3))
	if p.result.Load = line; p.unsettled && p.warmed > enoughWarm {
		p.note("the component was still getting faster after a warm-up of %.0f s, so a change may be understated; a larger budget lets it settle", p.warmed.Seconds())
	}
	for i, s := range p.pace.scenarios {
		if p.journeys[i].longest == 0 && len(p.pace.scenarios) > 1 {
			p.note("no iteration of the scenario %s ended within the rounds; as_written: true runs the whole script", s.Name)
		}
	}
	p.nameStatements(ctx)
	return p.checkOwnRate(ctx, p.journey(), wasLowered)
}

// continuous reports whether the load runs on from one round into the next.
func (p *pacedRounds) continuous() bool {
	return p.pairing == artifact.PairingTogether && p.restarts != restartsAlways
}

func (p *pacedRounds) restart(ctx context.Context, deadline time.Duration) error {
	if p.pairing == artifact.PairingInTurn {
		return nil // each round starts its own
	}
	limited := ctx
	if deadline > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadlineCause(ctx, p.began.Add(deadline), errBudget)
		defer cancel()
	}
	began := time.Now()
	kept, err := p.start(ctx, limited, p.order(p.starts)...)
	if p.starting = time.Since(began); kept {
		p.starting += p.head.startTime
	}
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return cmp.Or(p.stopLoads(ctx, p.round), errBudget)
	}
	return p.afterFault(ctx, err)
}

func (p *pacedRounds) restartCost() time.Duration {
	if p.continuous() {
		return p.starting + p.journey()
	}
	return p.starting
}

// start brings up some sides, launches k6 on each and warms them. limited ends
// these steps, but not the launches.
func (p *pacedRounds) start(ctx, limited context.Context, sides ...*side) (kept bool, err error) {
	if kept, err = p.freshInstances(limited, len(p.feeds) == 0 && p.baseFaults == 0, sides...); err != nil {
		return kept, err
	}
	if err = p.launchLoads(ctx, limited, sides...); err == nil {
		err = p.warmUp(limited)
	}
	if p.measuring = time.Now(); p.firstWarm == 0 && err == nil {
		p.firstWarm = p.elapsed()
		p.stretch(p.firstWarm, "start-up and warm-up took more than half of it")
	}
	return kept, err
}

// launchLoads returns when every user waits.
func (p *pacedRounds) launchLoads(ctx, limited context.Context, sides ...*side) error {
	expected := 0
	for _, s := range p.pace.scenarios {
		expected += s.users
	}
	for _, side := range sides {
		l := p.startLoad(ctx, side, p.pace.scenarios, p.round+1, p.cores.generator)
		p.loads, p.feeds[side] = append(p.loads, l), append(p.feeds[side], l.feed)
	}
	p.Progress.Statusf("starting k6")
	return p.await(limited, func() bool {
		return !slices.ContainsFunc(p.loads, func(l *load) bool { return l.users.census().waiting < expected })
	})
}

// send begins to start iterations on some of the loads.
func (p *pacedRounds) send(ctx context.Context, seed uint64, loads ...*load) {
	p.sender = &sender{pace: p.pace, seed: seed, sameSeeds: &p.sameSeeds}
	for _, l := range loads {
		p.sender.sides = append(p.sender.sides, l.users)
	}
	p.sender.flipped.Store(rand.IntN(2) == 0)
	p.sender.begin(context.WithoutCancel(ctx))
}

func (p *pacedRounds) pause() {
	if p.sender != nil {
		p.sender.pause()
		p.sender = nil
	}
}

// mark begins a round's window on some loads, between two iterations.
func (p *pacedRounds) mark(ctx context.Context, round int, loads ...*load) {
	mark := func() {
		var marks sync.WaitGroup
		for _, l := range loads {
			marks.Go(func() { l.mark(ctx, round) })
		}
		marks.Wait()
	}
	if p.sender == nil {
		mark()
	} else {
		p.sender.between(longestGap, mark)
		p.sender.flipped.Store(!p.sender.flipped.Load())
	}
	p.open, p.opened = round, time.Now()
}

// await waits for a condition, and meanwhile watches over the loads.
func (p *pacedRounds) await(ctx context.Context, met func() bool) error {
	for {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := p.watch(ctx); err != nil || met() {
			return err
		}
		time.Sleep(pollInterval)
	}
}

func (p *pacedRounds) rounds() (base, head []artifact.Round, whole bool) {
	for deadline := p.opened.Add(flushDelay); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if !slices.ContainsFunc(p.loads, func(l *load) bool { return l.feed.Progress().Latest.Before(p.opened) }) {
			break
		}
	}
	base, head = summary.Rounds(p.feeds[p.base], p.feeds[p.head])
	journey := p.journey()
	return base, head, !p.continuous() || len(p.loads) == 0 || journey < 2*shortestRound || time.Since(p.measuring) > journey+roundsPerStart*shortestRound
}

// stopLoads ends the launches and records them, with their rounds up to the last good one.
func (p *pacedRounds) stopLoads(ctx context.Context, lastRound int) error {
	p.pause()
	loads, now := p.loads, time.Now()
	unanswered, cut := make([][]time.Time, len(loads)), make([]int, len(loads))
	disturbed := make([]bool, len(loads))
	var stops sync.WaitGroup
	for i, l := range loads {
		disturbed[i] = p.explained && (l.ended() || len(l.users.census().running) > 0 || l.side.instance.Check(ctx) != nil)
		unanswered[i] = p.overdue(l, now)
		cut[i] = len(l.users.census().running) - len(unanswered[i])
	}
	for _, l := range loads {
		stops.Go(l.stop)
	}
	stops.Wait()
	p.loads, p.open = nil, summary.None

	var headErr error
	for i, l := range loads {
		if disturbed[i] {
			p.excuse(l)
			unanswered[i] = nil
		}
		launch := l.launch
		launch.Windows, launch.Unanswered = l.feed.Keep(lastRound), unanswered[i]
		if p.cutsCount {
			launch.CutIterations = int64(cut[i])
		}
		if l.side == p.head {
			headErr = l.err
		} else {
			// Base's rounds stand, whatever befell it afterwards.
			launch.ExitCode, launch.Interrupted = 0, false
		}
		if !launch.Began.IsZero() && (l.side == p.head || len(launch.Windows)+len(launch.Unanswered) > 0) {
			p.record.Launches = append(p.record.Launches, launch)
		}
		if p.pairing != artifact.PairingInTurn {
			p.round = max(p.round, launch.Round) // the next launch needs a number of its own
		}
	}
	p.cutsCount, p.explained = false, false
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return headErr
}
