// Package retry repeats a call with growing pauses: one that met a temporary
// fault, or one that waits for something to become ready.
package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how a call is repeated.
type Policy struct {
	// First is the first pause, and Longest the most that any lasts.
	First, Longest time.Duration
	// Growth multiplies each pause. 0 doubles it.
	Growth float64
	// Tries and Within limit the calls by number and by time. 0 is no limit.
	Tries  uint
	Within time.Duration
}

type again struct {
	error
	// wait is nil where the policy chooses the pause.
	wait *backoff.RetryAfterError
}

// Again asks for another try. If there is none, err is what Do returns.
func Again(err error) error { return again{error: err} }

// After is Again for a server that has said how long to wait.
func After(wait time.Duration, err error) error {
	return again{err, &backoff.RetryAfterError{Duration: wait}}
}

// Do calls try until it returns something other than the result of Again or After,
// or a limit is reached. If the context ends in a pause, Do returns its cause.
func (p Policy) Do(ctx context.Context, try func() error) error {
	// The random part keeps jobs that failed together from coming back together.
	pauses := &backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Longest, Multiplier: cmp.Or(p.Growth, 2), RandomizationFactor: 0.1}
	var last error
	var tries uint
	_, stop := backoff.Retry(ctx, func() (struct{}, error) {
		last, tries = try(), tries+1
		next, ok := errors.AsType[again](last)
		if !ok {
			return struct{}{}, nil
		}
		if last = next.error; next.wait == nil {
			return struct{}{}, next
		}
		next.wait.Duration = min(max(next.wait.Duration, 0), p.Longest)
		return struct{}{}, next.wait
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(p.Tries), backoff.WithMaxElapsedTime(p.Within))
	switch {
	case stop == nil:
		return last
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case tries == p.Tries:
		return fmt.Errorf("%w (tried %d times)", last, tries)
	}
	return last
}
