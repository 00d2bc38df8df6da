package runner

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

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
