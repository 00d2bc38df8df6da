package runner

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// cost is the CPU time that one launch took on each end.
type cost struct {
	generator, component time.Duration
	// busy stands in for generator where k6 runs in containers.
	busy *float64
}

// containersBusy adds up launches that ran at once on the same hosts.
func containersBusy(costs []cost) *float64 {
	total := 0.0
	for _, c := range costs {
		if c.busy == nil {
			return nil
		}
		total += *c.busy
	}
	return new(min(total, 1))
}

// gauge tells how close k6 came to being the bottleneck.
type gauge struct {
	cores []int
	began time.Time
	idle  time.Duration
}

func startGauge(ctx context.Context, cores []int) gauge {
	return gauge{cores: cores, began: time.Now(), idle: idleTime(ctx, cores)}
}

// busy returns the share of its cores that k6 used. Where k6 is the larger load
// on them, what others took was not k6's to use, and only idle time counts as spare.
func (g gauge) busy(ctx context.Context, costs []cost) *float64 {
	var total cost
	for _, c := range costs {
		total.generator, total.component = total.generator+c.generator, total.component+c.component
	}
	// Under a second, k6's start-up is most of what was measured.
	elapsed := time.Since(g.began)
	if elapsed < time.Second {
		return nil
	}
	count := len(g.cores)
	if count == 0 {
		count = runtime.GOMAXPROCS(0)
	}
	available := scale(elapsed, min(float64(count), positive(process.ReadQuota().Cores)))
	if g.idle > 0 && total.generator > max(total.component, available/3) {
		available = min(available, total.generator+max(idleTime(ctx, g.cores)-g.idle, 0))
	}
	return new(min(total.generator.Seconds()/available.Seconds(), 1))
}

// idleTime sums the time that some cores, or all, have been idle. It is 0 if unknown.
func idleTime(ctx context.Context, cores []int) (idle time.Duration) {
	times, _ := cpu.TimesWithContext(ctx, true) // none, if the system does not tell
	for core, t := range times {
		if len(cores) == 0 || slices.Contains(cores, core) {
			idle += time.Duration((t.Idle + t.Iowait) * float64(time.Second))
		}
	}
	return idle
}

// spareCores follows how many of some cores are idle.
type spareCores struct {
	at    time.Time
	idle  time.Duration
	cores float64
	known bool
}

// read returns the idle cores over the last second or so.
func (s *spareCores) read(ctx context.Context, cores []int) (float64, bool) {
	if since := time.Since(s.at); since >= time.Second {
		idle := idleTime(ctx, cores)
		// A longer time holds a restart, which says nothing of other work.
		if s.idle > 0 && since < 3*time.Second {
			s.cores, s.known = (idle-s.idle).Seconds()/since.Seconds(), true
		}
		s.at, s.idle = time.Now(), idle
	}
	return s.cores, s.known
}
