package runner

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const (
	// A warm-up's window lasts warmWindow, and up to longestWarmWindow until it holds warmRequests.
	warmWindow        = 300 * time.Millisecond
	longestWarmWindow = time.Second
	warmRequests      = 10
	fewestWarmWindows = 4
	// A cost counts as settled only after fewestWarmRequests, or after enoughWarm at the script's own rate.
	fewestWarmRequests = 100
	enoughWarm         = 3 * time.Second
	// coldFactor is how many times the later cost marks a round as still a part of the warm-up.
	coldFactor = 1.6
	// settledFall is the most that a settled cost falls from one third of the warm-up to the next.
	settledFall = 0.1
	// unsettledFactor is how much dearer the middle third of the rounds is than the last, where they never settled.
	unsettledFactor = 1.25
	// warmShare is the part of the budget that one warm-up may take.
	warmShare = 1.0 / 3
)

// warmUp loads fresh instances until their cost has stopped falling, or for as
// long as cperf.yml says. It also finds the pace.
func (p *pacedRounds) warmUp(ctx context.Context) error {
	length := p.test.Pacing.Warmup
	if length != nil && *length == 0 {
		return nil
	}
	if slices.ContainsFunc(p.pace.scenarios, func(s scenario) bool { return s.once }) {
		if length != nil {
			p.note("there was no warm-up of %s, as it would have used up the script's iterations", *length)
		}
		return nil
	}
	p.Progress.Statusf("warming up")
	if p.warmed > enoughWarm {
		p.pace.slowDown()
	}
	if p.pairing == artifact.PairingTogether {
		return p.warm(ctx, p.loads...)
	}
	for _, l := range p.loads {
		if err := p.warm(ctx, l); err != nil {
			return err
		}
		p.pause()
	}
	return nil
}

func (p *pacedRounds) warm(ctx context.Context, loads ...*load) error {
	fixed := p.test.Pacing.Warmup
	most := *cmp.Or(fixed, new(max(scale(p.test.Pacing.Budget, warmShare), fewestWarmWindows*warmWindow)))
	p.mark(ctx, 0, loads...)
	began := time.Now()
	p.warming = true
	p.send(ctx, rand.Uint64(), loads...)
	for {
		err := p.await(ctx, func() bool {
			open := time.Since(p.opened)
			return open >= warmWindow && loads[0].feed.Open() >= warmRequests || open >= longestWarmWindow || time.Since(began) >= most
		})
		if err != nil {
			return err
		}
		p.mark(ctx, 0, loads...)
		p.adjust(ctx)
		fall, known := costFall(loads)
		_, part := p.pace.rates()
		known = known && (loads[0].feed.Progress().Total().Requests >= fewestWarmRequests || part >= lowered && time.Since(began) >= enoughWarm)
		if time.Since(began) >= most || fixed == nil && known && fall <= settledFall {
			p.warming, p.warmed, p.unsettled = false, time.Since(began), fall > settledFall
			p.adjust(ctx)
			p.mark(ctx, summary.None, loads...)
			return nil
		}
	}
}

// dropColdRounds counts a start's first rounds to its warm-up, if the later ones
// cost far less: a runtime may seem settled and then compile. It goes by both
// sides together, so it favours neither. A warm-up that cperf.yml sets stands.
func (p *pacedRounds) dropColdRounds() {
	base, head := summary.Rounds([]*summary.Feed{p.loadOf(p.base).feed}, []*summary.Feed{p.loadOf(p.head).feed})
	// The newest round still lacks some of its samples.
	n := min(len(base), len(head)) - 1
	if n < 2*roundsPerStart {
		return
	}
	cost := func(from, to int) float64 { return math.Sqrt(meanCost(base[from:to]) * meanCost(head[from:to])) }
	third, cold := max(n/3, roundsPerStart), 0
	later := cost(n-third, n)
	for p.test.Pacing.Warmup == nil && later > 0 && cold < n-third && max(cost(cold, cold+1), cost(cold, cold+2)) > coldFactor*later {
		cold++
	}
	if p.unsettled = cost(max(n-2*third, cold), n-third) > unsettledFactor*later; cold > 0 {
		for _, l := range p.loads {
			l.feed.CountAsWarmUp(head[cold-1].Round)
		}
		lost := head[cold].Time.Sub(head[0].Time)
		p.starting, p.warmed = p.starting+lost, p.warmed+lost
	}
}

// costFall returns by how much the cost of a request fell from the middle third of
// the warm-up to the last. Thirds grow with the warm-up, so a slow decline that goes
// on, as a compiler's does, is not taken for a plateau.
func costFall(loads []*load) (fall float64, known bool) {
	var logs float64
	for _, l := range loads {
		windows := l.feed.WarmUp()
		// The newest window still lacks some of its samples.
		if windows = windows[:max(len(windows)-1, 0)]; len(windows) < fewestWarmWindows-1 {
			return 0, false
		}
		third := len(windows) / 3
		middle, last := meanCost(windows[len(windows)-2*third:len(windows)-third]), meanCost(windows[len(windows)-third:])
		if middle > 0 && last > 0 {
			logs += math.Log(last / middle)
		}
	}
	return 1 - math.Exp(logs/float64(len(loads))), true
}

// meanCost is CPU per request, or latency where cperf does not run the component.
func meanCost(windows []artifact.Round) float64 {
	var total, requests float64
	for _, w := range windows {
		if cost := cmp.Or(w.Figures[metric.TotalCPU], w.Figures[metric.CPU], w.Figures[metric.DurationMed]); cost > 0 {
			total, requests = total+cost*float64(w.Requests), requests+float64(w.Requests)
		}
	}
	return total / max(requests, 1)
}
