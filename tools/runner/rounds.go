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
	// shortestRound is the default length of a window, and turnLength that of a round in which the load starts and stops.
	shortestRound = time.Second
	turnLength    = 2 * time.Second
	// A round is lengthened until it holds roundRequests, as long as fewestRounds still fit the budget.
	roundRequests = 20
	fewestRounds  = 12
)

func (p *pacedRounds) measureRound(ctx context.Context) error {
	p.Progress.Statusf("round %d, %.0f s of %.0f s", p.round+1, p.elapsed().Seconds(), p.limit.Seconds())
	if p.continuous() {
		return p.afterFault(ctx, p.window(ctx))
	}
	return p.afterFault(ctx, p.turns(ctx))
}

// window lets the load run on for one more round.
func (p *pacedRounds) window(ctx context.Context) error {
	if p.open != p.round+1 {
		p.mark(ctx, p.round+1, p.loads...)
	}
	if p.sender == nil {
		p.send(ctx, rand.Uint64(), p.loads...)
	}
	head := p.loadOf(p.head)
	began, before := time.Now(), head.users.census().total()
	if err := p.await(ctx, func() bool { return p.sender.spent() || p.full(p.opened, shortestRound, p.loads...) }); err != nil {
		return err
	}
	if p.sender.spent() {
		p.sent, p.sending = p.sent+head.users.census().total()-before, p.sending+time.Since(began)
		return cmp.Or(p.drain(ctx), errStartOver)
	}
	p.round, p.lastRequests = p.round+1, head.feed.Open()
	p.mark(ctx, p.round+1, p.loads...)
	p.sent, p.sending = p.sent+head.users.census().total()-before, p.sending+time.Since(began)
	p.adjust(ctx)
	if p.round%roundsPerLook == 0 {
		p.dropColdRounds()
	}
	return nil
}

// full reports whether a window that opened at some moment has enough in it.
func (p *pacedRounds) full(opened time.Time, length time.Duration, loads ...*load) bool {
	open, pacing := time.Since(opened), p.test.Pacing
	if pacing.Round > 0 {
		return open >= pacing.Round
	}
	var requests, ever int64
	for _, l := range loads {
		requests, ever = max(requests, l.feed.Open()), ever+l.feed.Progress().Total().Requests
	}
	enough := int64(roundRequests)
	if p.sender == nil {
		enough = max(enough, p.lastRequests/2) // the load is running out, and a sliver would be mostly noise
	}
	longest := max(pacing.Budget/fewestRounds, shortestRound)
	// A script may measure something else than requests.
	return open >= min(length, longest) && (requests >= enough || ever == 0) || open >= longest && (requests > 0 || open >= pacing.Budget/2)
}

// drain stops sending, and goes on measuring until the last iteration has ended.
func (p *pacedRounds) drain(ctx context.Context) error {
	p.pause()
	for p.open > 0 {
		if err := p.await(ctx, func() bool { return p.drained() || p.full(p.opened, shortestRound, p.loads...) }); err != nil {
			return err
		}
		if p.drained() {
			break
		}
		p.round++
		p.mark(ctx, p.round+1, p.loads...)
	}
	if err := p.await(ctx, p.drained); err != nil {
		return err
	}
	lastOpen := p.open > 0
	p.mark(ctx, summary.None, p.loads...)
	if p.cutsCount = slices.ContainsFunc(p.loads, func(l *load) bool { return len(l.users.census().running) > 0 }); !p.cutsCount {
		p.explain(ctx)
	}
	if !lastOpen {
		return p.stopLoads(ctx, p.round)
	}
	return p.stopWithRemainder(ctx)
}

// stopWithRemainder keeps the last window of a start only if it is no mere sliver, whose figures would be mostly noise.
func (p *pacedRounds) stopWithRemainder(ctx context.Context) error {
	loads, last := p.loads, p.round+1
	err := p.stopLoads(ctx, last)
	_, rounds := summary.Rounds(nil, p.feeds[p.head][len(p.feeds[p.head])-1:])
	var requests int64
	for _, round := range rounds {
		requests += round.Requests
	}
	if n := int64(len(rounds)); n == 1 || n > 1 && 2*n*rounds[n-1].Requests >= requests && requests > 0 {
		p.round = last
		return err
	}
	for _, l := range loads {
		windows := l.feed.Keep(last - 1)
		if i := slices.IndexFunc(p.record.Launches, func(launch artifact.Launch) bool { return launch.Log == l.launch.Log }); i >= 0 {
			p.record.Launches[i].Windows = windows
		}
	}
	return err
}

// drained reports whether every iteration has ended, or has had all the time that it can be given.
func (p *pacedRounds) drained() bool {
	return !slices.ContainsFunc(p.loads, func(l *load) bool {
		return slices.ContainsFunc(l.users.census().running, func(it iteration) bool { return time.Since(it.began) < p.journeyLimit() })
	})
}

func (p *pacedRounds) finish(ctx context.Context) error {
	if len(p.loads) == 0 {
		return nil
	}
	return p.afterFault(ctx, p.drain(ctx))
}

// turns measures a round in which the load starts and stops: on one side after
// the other, or on both where each round has instances of its own.
func (p *pacedRounds) turns(ctx context.Context) error {
	seed, round := rand.Uint64(), p.round+1
	var length time.Duration
	var err error
	if p.pairing == artifact.PairingTogether {
		_, err = p.turn(ctx, round, seed, 0, p.loads...)
	} else {
		var rate *pace
		for _, side := range p.order(p.round) {
			if err == nil && p.pairing == artifact.PairingInTurn {
				_, err = p.start(ctx, ctx, side)
			}
			if err != nil {
				break
			}
			// The second side's warm-up may have moved the pace, but both must get the same.
			rate = cmp.Or(rate, p.pace.frozen())
			moving := p.pace
			p.pace = rate
			length, err = p.turn(ctx, round, seed, length, p.loadOf(side))
			if p.pace = moving; err == nil && p.pairing == artifact.PairingInTurn {
				p.cutsCount = true
				err = p.stopLoads(ctx, round)
			}
		}
	}
	if err != nil {
		return err
	}
	p.round = round
	if p.adjust(ctx); p.usedUp() {
		return cmp.Or(p.drain(ctx), errStartOver)
	}
	return nil
}

// turn sends for a length of time, or until the round is full, and waits for the iterations' ends.
func (p *pacedRounds) turn(ctx context.Context, round int, seed uint64, length time.Duration, loads ...*load) (time.Duration, error) {
	p.pause()
	if err := p.await(ctx, p.drained); err != nil {
		return 0, err
	}
	p.mark(ctx, round, loads...)
	began, before := time.Now(), loads[0].users.census().total()
	p.send(ctx, seed, loads...)
	err := p.await(ctx, func() bool {
		return p.sender.spent() || length > 0 && time.Since(began) >= length || length == 0 && p.full(began, turnLength, loads...)
	})
	if length == 0 && !p.sender.spent() {
		length = time.Since(began)
	}
	p.pause()
	p.sent, p.sending = p.sent+loads[0].users.census().total()-before, p.sending+time.Since(began)
	if err == nil {
		err = p.await(ctx, p.drained)
	}
	p.mark(ctx, summary.None, loads...)
	return length, err
}

// usedUp reports whether a start has run the script's count, and may not go beyond it.
func (p *pacedRounds) usedUp() bool {
	return slices.ContainsFunc(p.loads, func(l *load) bool {
		for i, started := range l.users.census().started {
			if s := p.pace.scenarios[i]; !s.once || started < s.Iterations {
				return false
			}
		}
		return true
	})
}

// loadOf returns nil for a side that is not loaded.
func (p *pacedRounds) loadOf(s *side) *load {
	if i := slices.IndexFunc(p.loads, func(l *load) bool { return l.side == s }); i >= 0 {
		return p.loads[i]
	}
	return nil
}
