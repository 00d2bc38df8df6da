package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

const (
	sampleInterval = time.Second
	// A service's counters vanish at its death, which is reported up to deathNotice later.
	deathNotice = 3 * time.Second
	deathPause  = 50 * time.Millisecond
	// slowSample tells a Docker engine before 25.0 that is not on this machine. It answers only once a second.
	slowSample = 100 * time.Millisecond
)

// recorder watches an instance while it is loaded.
type recorder struct {
	instance target.Instance
	file     io.Writer
	report   func(elapsed time.Duration)
	// sampled, if set, is given each set of samples.
	sampled func([]artifact.ResourceSample)

	// mu lets the end of a window be sampled while watch runs.
	mu sync.Mutex
	// firstCPU and lastCPU are each service's counter, in nanoseconds.
	firstCPU, lastCPU map[string]uint64
	// answered is how many services the latest sample had.
	answered int
	// lastSlow is when a sample last ended that had to wait for the engine.
	lastSlow time.Time
}

// around samples the instance before, during and after work. If the component
// dies, it cancels work and returns that death, which explains whatever work saw.
func (r *recorder) around(ctx context.Context, work func(context.Context) error) error {
	r.firstCPU, r.lastCPU = map[string]uint64{}, map[string]uint64{}
	if err := r.sample(ctx); err != nil {
		return err
	}
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		cancel(r.watch(working))
	}()
	err := work(working)
	cancel(nil)
	<-watched

	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cmp.Or(r.sample(ctx), r.lastCheck(ctx), err)
}

// lastCheck does not miss a death at the very last request.
func (r *recorder) lastCheck(ctx context.Context) error {
	for deadline := time.Now().Add(deathNotice); ; time.Sleep(deathPause) {
		if err := r.instance.Check(ctx); err != nil || r.allAnswered() || time.Now().After(deadline) {
			return err
		}
	}
}

func (r *recorder) allAnswered() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answered == len(r.firstCPU)
}

func (r *recorder) watch(ctx context.Context) error {
	began, ticks := time.Now(), time.NewTicker(sampleInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		if err := cmp.Or(r.sample(ctx), r.instance.Check(ctx)); err != nil {
			return err
		}
		r.report(time.Since(began))
	}
}

// sample keeps whatever could be read. A gap leaves a figure absent later.
func (r *recorder) sample(ctx context.Context) error {
	asked := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lastSlow.After(asked) {
		return nil // that one is as fresh, and another would take a second more
	}
	began := time.Now()
	samples := r.instance.Sample(ctx)
	if time.Since(began) > slowSample {
		r.lastSlow = time.Now()
	}
	if r.sampled != nil {
		r.sampled(samples)
	}
	r.answered = len(samples)
	for _, sample := range samples {
		if err := json.NewEncoder(r.file).Encode(sample); err != nil {
			return fmt.Errorf("keep the resource samples: %w", err)
		}
		if _, seen := r.firstCPU[sample.Service]; !seen {
			r.firstCPU[sample.Service] = *sample.CPUNs
		}
		r.lastCPU[sample.Service] = *sample.CPUNs
	}
	return nil
}

// cpu returns the CPU time of all services together.
func (r *recorder) cpu() (total time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for service, last := range r.lastCPU {
		total += max(time.Duration(last)-time.Duration(r.firstCPU[service]), 0)
	}
	return total
}
