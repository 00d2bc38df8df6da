package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
)

const (
	// An iteration is overdue at overdueAfter plus overdueFactor times the longest that has ended.
	overdueAfter  = 5 * time.Second
	overdueFactor = 3
	// k6Timeout is when k6 itself gives a request up, with a little to spare.
	k6Timeout = 65 * time.Second
	// manyOverdue on one side alone are no chance, even where the sides draw different journeys.
	manyOverdue = 6
	// recentWeight is the newest iteration's part in the mean length of a journey.
	recentWeight = 0.1
)

// users knows what each VU of a paced launch is doing: waiting for a permit, or in an iteration.
type users struct {
	scenarios []scenario

	mu      sync.Mutex
	waiting map[int]waiter
	running map[int]iteration
	// changed is closed when a user comes to wait.
	changed chan struct{}
	stopped bool
	// started counts the permits given, and journeys times the iterations that ended, by scenario.
	started  []int64
	journeys []journey
	extras   bool
}

type waiter struct {
	k6.Ready
	permit chan k6.Permit
}

type iteration struct {
	began    time.Time
	scenario int
	// twinEnded is shared with the same iteration on the other side. It is nil where the sides differ.
	twinEnded *atomic.Bool
}

// journey is what is known of the length of a scenario's iterations. It is zero before one has ended.
type journey struct{ mean, longest time.Duration }

// ticket is an iteration to start.
type ticket struct {
	k6.Permit
	twinEnded *atomic.Bool
}

func newUsers(scenarios []scenario) *users {
	return &users{
		scenarios: scenarios, waiting: map[int]waiter{}, running: map[int]iteration{}, changed: make(chan struct{}),
		started: make([]int64, len(scenarios)), journeys: make([]journey, len(scenarios)),
	}
}

// ask is the launch's k6.Pacer.
func (u *users) ask(ctx context.Context, ready k6.Ready) (k6.Permit, bool) {
	permit := make(chan k6.Permit, 1)
	u.mu.Lock()
	u.end(ready.VU)
	if u.stopped || ready.Scenario < 0 || ready.Scenario >= len(u.scenarios) {
		close(permit)
	} else {
		u.waiting[ready.VU] = waiter{ready, permit}
		close(u.changed)
		u.changed = make(chan struct{})
	}
	u.mu.Unlock()
	select {
	case p, ok := <-permit:
		return p, ok
	case <-ctx.Done():
		return k6.Permit{}, false
	}
}

func (u *users) end(vu int) {
	ended, ok := u.running[vu]
	if !ok {
		return
	}
	delete(u.running, vu)
	if ended.twinEnded != nil {
		ended.twinEnded.Store(true)
	}
	j, took := &u.journeys[ended.scenario], time.Since(ended.began)
	if j.longest = max(j.longest, took); j.mean == 0 {
		j.mean = took
	}
	j.mean += time.Duration(recentWeight * float64(took-j.mean))
}

// start begins some iterations of a scenario at the same moment, once enough of its users wait.
func (u *users) start(ctx context.Context, index int, tickets []ticket) error {
	for {
		u.mu.Lock()
		s, changed := u.scenarios[index], u.changed
		free := slices.DeleteFunc(slices.Collect(maps.Values(u.waiting)), func(w waiter) bool { return w.Scenario != index || s.once && s.isExtra(w.Ready) })
		if len(free) >= len(tickets) {
			slices.SortFunc(free, func(a, b waiter) int { return s.order(a.Ready, b.Ready) })
			for i, t := range tickets {
				t.Extra = s.isExtra(free[i].Ready)
				delete(u.waiting, free[i].VU)
				u.running[free[i].VU] = iteration{time.Now(), index, t.twinEnded}
				u.started[index], u.extras = u.started[index]+1, u.extras || t.Extra
				free[i].permit <- t.Permit
			}
			u.mu.Unlock()
			return nil
		}
		u.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// stop tells every user that waits, now or later, to end the launch.
func (u *users) stop() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stopped = true
	for vu, w := range u.waiting {
		close(w.permit)
		delete(u.waiting, vu)
	}
}

// census is the users' state at one moment.
type census struct {
	waiting  int
	running  []iteration
	started  []int64
	journeys []journey
	// extras is true once an iteration beyond the script's own has started.
	extras bool
}

func (u *users) census() census {
	u.mu.Lock()
	defer u.mu.Unlock()
	return census{len(u.waiting), slices.Collect(maps.Values(u.running)), slices.Clone(u.started), slices.Clone(u.journeys), u.extras}
}

func (c census) total() (started int64) {
	for _, n := range c.started {
		started += n
	}
	return started
}

// late returns the iterations that have run far longer than any that ended, as journeys has them.
func (c census) late(journeys []journey, now time.Time) []iteration {
	return slices.DeleteFunc(slices.Clone(c.running), func(it iteration) bool {
		longest := journeys[it.scenario].longest
		return longest == 0 || now.Sub(it.began) < overdueAfter+overdueFactor*longest
	})
}

// overdue returns when each iteration began that waits for an answer that will not
// come. A late one may only have drawn a long journey, so it takes more: the same
// iteration has ended on the other side, or many are late here and none there.
func (c census) overdue(other census, journeys []journey, now time.Time) (began []time.Time) {
	late := c.late(journeys, now)
	oneSided := len(late) >= manyOverdue && other.total() > 0 && len(other.late(journeys, now)) == 0
	for _, it := range late {
		if oneSided || it.twinEnded != nil && it.twinEnded.Load() || now.Sub(it.began) > k6Timeout+overdueFactor*journeys[it.scenario].longest {
			began = append(began, it.began)
		}
	}
	slices.SortFunc(began, time.Time.Compare)
	return began
}
