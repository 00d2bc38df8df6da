package gce

import (
	"context"
	"errors"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	compute "cloud.google.com/go/compute/apiv1"
	"github.com/googleapis/gax-go/v2"
)

const callTimeout = 30 * time.Second

// once turns off the SDK's own retries, which cover only reads and go on for ten minutes.
var once = gax.WithRetry(func() gax.Retryer { return nil })

var (
	// retries outlast an outage of 11 s.
	retries = retry.Policy{First: 50 * time.Millisecond, Longest: 5 * time.Second, Tries: 9}
	// polling notices a change within half a second. The SDK's Wait may take a minute.
	polling   = retry.Policy{First: 20 * time.Millisecond, Longest: 500 * time.Millisecond}
	errNotYet = retry.Again(errors.New("not done yet"))
)

// repeat makes one API call, again while its error is worth another try.
func repeat(ctx context.Context, worthIt func(error) bool, call func(context.Context) error) error {
	return retries.Do(ctx, func() error {
		err := attempt(ctx, call)
		if err != nil && worthIt(err) {
			return retry.Again(err)
		}
		return err
	})
}

func attempt(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return plain(call(ctx))
}

// refresh reads an operation's state. Its error is that of the poll, never the operation's.
func refresh(ctx context.Context, op *compute.Operation) error {
	return repeat(ctx, transient, func(ctx context.Context) error {
		if err := op.Poll(ctx, once); !op.Done() {
			return err
		}
		return nil
	})
}

// await returns an operation's outcome.
func await(ctx context.Context, op *compute.Operation) error {
	return polling.Do(ctx, func() error {
		if !op.Done() {
			if err := refresh(ctx, op); err != nil {
				return err
			}
		}
		if !op.Done() {
			return errNotYet
		}
		return outcome(op.Proto())
	})
}
