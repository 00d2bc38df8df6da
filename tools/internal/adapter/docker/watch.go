package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/moby/moby/client"
)

// ErrNoAnswer marks the failure of a call that the engine left unanswered.
var ErrNoAnswer = errors.New("the Docker engine does not answer")

const (
	pingInterval = time.Second
	// silentIntervals is how many of those may pass without any reply before the engine counts as lost.
	silentIntervals = 25
)

// watch declares the engine lost once it has answered nothing, not even a ping,
// for some time. A busy engine is slow to do things, but still answers a ping.
//
// The time is counted in the ticks that this process sees, so that a machine which
// was suspended, or too busy to run this process, does not count against the engine.
func (e *Engine) watch(interval time.Duration) {
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		select {
		case <-e.alive.Done():
			return
		case <-ticks.C:
		}
		switch silence := e.silence.Add(1); {
		case silence > silentIntervals:
			e.end(fmt.Errorf("%w: nothing has come from it for %s; check that it runs and has memory and disk to spare, then run again",
				ErrNoAnswer, silentIntervals*interval))
		case silence > 1:
			// Each ping has its own connection if the earlier ones hang. The transport notes a reply.
			go func() { _, _ = e.api.Ping(e.alive, client.PingOptions{}) }()
		}
	}
}

// Lost reports whether the engine is known to be out of reach for good.
func (e *Engine) Lost() bool { return e.loss() != nil }

func (e *Engine) loss() error {
	if e.Tunnel != nil && e.Tunnel.Lost() {
		return errors.New("its machine was lost")
	}
	if cause := context.Cause(e.alive); errors.Is(cause, ErrNoAnswer) {
		return cause
	}
	return nil
}

// Watch returns a context that also ends, with ErrNoAnswer, if the engine is lost.
// It is for work that waits on the engine by another way than this package.
func (e *Engine) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	end := func() { cancel(context.Cause(e.alive)) }
	if e.alive.Err() != nil {
		end()
	}
	stop := context.AfterFunc(e.alive, end)
	return ctx, func() { stop(); cancel(nil) }
}
