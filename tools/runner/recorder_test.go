package runner

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// slowToTell is an instance whose engine reports a death only at the third asking.
type slowToTell struct {
	target.Instance
	dead   atomic.Bool
	checks atomic.Int64
}

var errDied = errors.New("it died")

func (s *slowToTell) Sample(context.Context) []artifact.ResourceSample {
	if s.dead.Load() {
		return nil
	}
	return []artifact.ResourceSample{{Service: "api", CPUNs: new(uint64(1))}}
}

func (s *slowToTell) Check(context.Context) error {
	if s.dead.Load() && s.checks.Add(1) >= 3 {
		return errDied
	}
	return nil
}

func TestADeathAtTheLastRequestIsNoticed(t *testing.T) {
	instance := &slowToTell{}
	r := &recorder{instance: instance, file: io.Discard, report: func(time.Duration) {}}
	err := r.around(t.Context(), func(context.Context) error {
		instance.dead.Store(true)
		return nil
	})
	if !errors.Is(err, errDied) {
		t.Errorf("error %v, want the death", err)
	}
}

// oldEngine answers a sample only when it is told to.
type oldEngine struct {
	target.Instance
	asked, answer chan struct{}
}

func (e oldEngine) Sample(context.Context) []artifact.ResourceSample {
	e.asked <- struct{}{}
	<-e.answer
	return nil
}

func TestAWindowSharesASampleThatWaitsForTheEngine(t *testing.T) {
	engine := oldEngine{asked: make(chan struct{}, 3), answer: make(chan struct{})}
	r := &recorder{instance: engine, file: io.Discard}
	var samples errgroup.Group
	samples.Go(func() error { return r.sample(t.Context()) })
	<-engine.asked
	calling := make(chan struct{})
	samples.Go(func() error {
		close(calling)
		return r.sample(t.Context())
	})
	<-calling
	time.Sleep(3 * slowSample)
	close(engine.answer)
	if err := samples.Wait(); err != nil || len(engine.asked) != 0 {
		t.Fatalf("error %v, and %d more samples; want the first to serve both", err, len(engine.asked))
	}
	if err := r.sample(t.Context()); err != nil || len(engine.asked) != 1 {
		t.Errorf("error %v; a later sample must ask the engine again", err)
	}
}
