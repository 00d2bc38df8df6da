package gce

import (
	"context"
	"time"

	compute "cloud.google.com/go/compute/apiv1"
	"github.com/googleapis/gax-go/v2"
)

const (
	callTimeout = 30 * time.Second
	// With the pauses in retry, this many tries outlast an outage of 11 s.
	maxTries = 9
)

// once turns off the SDK's own retries, which cover only reads and go on for ten minutes.
var once = gax.WithRetry(func() gax.Retryer { return nil })

// backoff is a series of pauses that double up to a limit.
type backoff struct{ next, limit time.Duration }

// polling notices a change within half a second. The SDK's Wait may take a minute.
func polling() backoff { return backoff{next: 20 * time.Millisecond, limit: 500 * time.Millisecond} }

func (b *backoff) wait(ctx context.Context) error {
	pause := b.next
	b.next = min(2*b.next, b.limit)
	if gax.Sleep(ctx, pause) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// retry repeats one API call while its error is worth another try.
func retry(ctx context.Context, worthIt func(error) bool, call func(context.Context) error) error {
	pause := backoff{next: 50 * time.Millisecond, limit: 5 * time.Second}
	for try := 1; ; try++ {
		err := attempt(ctx, call)
		if err == nil || try == maxTries || !worthIt(err) {
			return err
		}
		if err := pause.wait(ctx); err != nil {
			return err
		}
	}
}

func attempt(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return plain(call(ctx))
}

// refresh reads an operation's state. Its error is that of the poll, never the operation's.
func refresh(ctx context.Context, op *compute.Operation) error {
	return retry(ctx, transient, func(ctx context.Context) error {
		if err := op.Poll(ctx, once); !op.Done() {
			return err
		}
		return nil
	})
}

// await returns an operation's outcome.
func await(ctx context.Context, op *compute.Operation) error {
	for pause := polling(); !op.Done(); {
		if err := pause.wait(ctx); err != nil {
			return err
		}
		if err := refresh(ctx, op); err != nil {
			return err
		}
	}
	return outcome(op.Proto())
}
