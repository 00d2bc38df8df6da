package runner

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
)

const (
	// A burst starts from smallestBurst to largestBurst iterations at once, those of about burstSpan.
	// For each of them, singlesPerBurst others start alone.
	smallestBurst, largestBurst = 4, 8
	burstSpan                   = 0.3 // seconds
	singlesPerBurst             = 3
	// longestGap keeps the two sides of a slow script's iteration near each other in time.
	longestGap = 400 * time.Millisecond
	// jitter is how much that gap varies, so that the steps of long journeys do not stay in step.
	jitter = 0.3
	// catchUp is how far behind its timetable the sender may be and still make up for it.
	catchUp = 25 * time.Millisecond
	// edgeHold is the longest that the sender waits while the end of a window is marked.
	edgeHold = 25 * time.Millisecond
	// replan is how often a waiting sender looks at the pace again.
	replan = 100 * time.Millisecond
)

// sender starts each iteration on every side, one side after the other.
//
// The sides take evenly spaced turns, so that on shared cores a request seldom
// waits for the other side's. That would hide contention, so a part of the
// iterations starts in bursts, whose latency is judged by itself.
type sender struct {
	pace  *pace
	sides []*users
	// seed decides the random numbers of every iteration. With sameSeeds, both sides draw the same.
	seed      uint64
	sameSeeds *atomic.Bool
	// flipped has the last side go first.
	flipped atomic.Bool

	// edges takes a channel, and the next iteration then waits until that is closed.
	edges chan chan struct{}
	// paused ends the sending after the current iteration, and halt at once.
	paused chan struct{}
	halt   context.CancelFunc
	// ended is closed when every scenario has paused or has used up its count.
	ended chan struct{}
	pause func()
}

func (s *sender) begin(ctx context.Context) {
	ctx, s.halt = context.WithCancel(ctx)
	s.edges, s.paused, s.ended = make(chan chan struct{}), make(chan struct{}), make(chan struct{})
	var scenarios sync.WaitGroup
	for i := range s.pace.scenarios {
		scenarios.Go(func() { s.send(ctx, i) })
	}
	go func() {
		scenarios.Wait()
		close(s.ended)
	}()
	s.pause = sync.OnceFunc(func() {
		close(s.paused)
		select {
		case <-s.ended:
		case <-time.After(2 * longestGap):
		}
		s.halt()
		<-s.ended
	})
}

// spent reports whether nothing more will be sent.
func (s *sender) spent() bool { return isClosed(s.ended) }

// between runs mark just before an iteration starts, if that is soon, so that a
// window holds whole iterations. The load does not wait for a slow mark, as it would then catch up in a rush.
func (s *sender) between(within time.Duration, mark func()) {
	marked := make(chan struct{})
	release := sync.OnceFunc(func() { close(marked) })
	defer release()
	select {
	case s.edges <- marked:
	case <-s.ended:
	case <-time.After(within):
	}
	defer time.AfterFunc(slowSample, release).Stop()
	mark()
}

func (s *sender) send(ctx context.Context, index int) {
	scenario, random := s.pace.scenarios[index], rand.New(rand.NewPCG(s.seed, uint64(index)))
	last, size, singles := time.Now(), 0, 0
	if scenario.late {
		size = 1
	}
	for !scenario.once || s.sides[0].census().started[index] < scenario.Iterations {
		var interval time.Duration
		if last, interval = s.await(index, last, size); interval == 0 {
			return
		}
		if size = s.burstSize(index); singles < singlesPerBurst*size || size == 1 {
			size, singles = 1, singles+1
		} else {
			singles = 0
		}
		gap := min(interval*time.Duration(size)/time.Duration(len(s.sides)), longestGap)
		began, err := s.startOnEach(ctx, index, draw(random, size), scale(gap, 1+jitter*(rand.Float64()-0.5)))
		if err != nil {
			return
		} else if size > 1 {
			last = began // a burst that was late keeps its time to itself, so that no window ends inside it
		}
	}
}

// await waits out so many iterations since the last one was due. It returns when
// the next is due and the present interval, which is 0 if the sending has paused.
func (s *sender) await(index int, last time.Time, iterations int) (time.Time, time.Duration) {
	for {
		rates, _ := s.pace.rates()
		interval := max(time.Duration(float64(time.Second)/rates[index]), 1)
		due := last.Add(interval * time.Duration(iterations))
		select {
		case <-s.paused:
			return last, 0
		default:
		}
		if wait := time.Until(due); wait > 0 {
			select {
			case <-s.paused:
			case <-time.After(min(wait, replan)):
			}
			continue
		}
		select {
		case marked := <-s.edges:
			select {
			case <-marked:
			case <-time.After(edgeHold):
			}
		default:
		}
		if earliest := time.Now().Add(-catchUp); due.Before(earliest) {
			due = earliest
		}
		return due, interval
	}
}

// burstSize is 1 where even spacing hides nothing: for one user, and for an
// arrival rate that is not lowered, which k6 spaces evenly too.
func (s *sender) burstSize(index int) int {
	scenario := s.pace.scenarios[index]
	rates, part := s.pace.rates()
	if scenario.once || scenario.ArrivalRate() && part >= lowered {
		return 1
	}
	users := scenario.users
	if scenario.raise > 1 {
		users = int(math.Ceil(scenario.Level))
	}
	return min(max(int(rates[index]*burstSpan+0.5), smallestBurst), largestBurst, max(users/2, 2), users)
}

func draw(random *rand.Rand, size int) []ticket {
	tickets := make([]ticket, size)
	for i := range tickets {
		tickets[i] = ticket{k6.Permit{Seed: random.Uint32(), Burst: size > 1}, new(atomic.Bool)}
	}
	return tickets
}

// startOnEach returns when the first side began.
func (s *sender) startOnEach(ctx context.Context, index int, tickets []ticket, gap time.Duration) (time.Time, error) {
	began, flipped := time.Now(), s.flipped.Load()
	for turn := range s.sides {
		side := s.sides[turn]
		if flipped {
			side = s.sides[len(s.sides)-1-turn]
		}
		if !s.sameSeeds.Load() {
			for i := range tickets {
				tickets[i].Seed, tickets[i].twinEnded = rand.Uint32(), nil
			}
		}
		time.Sleep(time.Until(began.Add(gap * time.Duration(turn))))
		if err := side.start(ctx, index, tickets); err != nil {
			return began, err
		}
		if turn == 0 {
			began = time.Now() // it may have waited for a user
		}
	}
	return began, nil
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
