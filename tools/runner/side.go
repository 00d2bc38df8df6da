package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// side is one variant, and its instance while one is started.
type side struct {
	variant   artifact.Variant
	info      *artifact.VariantInfo
	build     target.Build
	everReady bool

	instance target.Instance
	// start numbers the instance; cores is where it runs; loaded says that k6 has touched it.
	start  int
	cores  []int
	loaded bool
	seeded map[string]string
	// readyTime is how long the last start took to be ready, and startTime to be seeded too.
	readyTime, startTime time.Duration
}

// baseFailure is a failure that leaves head to be measured alone.
type baseFailure struct{ error }

func (s *session) sides() []*side {
	if s.base != nil {
		return []*side{s.base, s.head}
	}
	if s.head != nil {
		return []*side{s.head}
	}
	return nil
}

// each does something on several sides at once, begun in the order given. A
// failure of head outranks one of base.
func (s *session) each(sides []*side, action func(int, *side) error) error {
	errs := make([]error, len(sides))
	var actions sync.WaitGroup
	for i, side := range sides {
		begun := make(chan struct{})
		actions.Go(func() {
			close(begun)
			errs[i] = action(i, side)
		})
		<-begun
	}
	actions.Wait()
	var headErr, baseErr error
	for i, side := range sides {
		if side == s.head {
			headErr = errs[i]
		} else if errs[i] != nil {
			baseErr = baseFailure{errs[i]}
		}
	}
	return cmp.Or(headErr, baseErr)
}

// restart gives each side a fresh, seeded instance.
func (s *session) restart(ctx context.Context, cores []int, sides ...*side) error {
	if err := s.stop(ctx, sides...); err != nil {
		return err
	}
	s.starts++
	s.Progress.Statusf("starting the component")
	err := s.each(sides, func(_ int, side *side) (err error) {
		began, name := time.Now(), fmt.Sprintf("%s-%d", side.variant.Name, s.starts)
		if side.instance, err = side.build.Start(ctx, target.Options{Name: name, Cores: cores}); err != nil {
			return err
		}
		side.start, side.cores, side.loaded, side.readyTime = s.starts, cores, false, time.Since(began)
		if side.seeded, err = s.Seed(ctx, side.variant, side.instance, name); err != nil {
			return err
		}
		side.everReady, side.startTime = true, time.Since(began)
		return nil
	})
	if err == nil && s.firstReady.IsZero() {
		s.firstReady = time.Now()
		s.Progress.Infof("Ready after %.1f s", sides[0].startTime.Seconds())
	}
	return err
}

func (s *session) stop(ctx context.Context, sides ...*side) error {
	errs := make([]error, len(sides))
	var stops sync.WaitGroup
	for i, side := range sides {
		if instance := side.instance; instance != nil {
			side.instance = nil
			stops.Go(func() { errs[i] = instance.Stop(ctx) })
		}
	}
	stops.Wait()
	return errors.Join(errs...)
}
