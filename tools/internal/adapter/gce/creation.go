package gce

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/googleapis/gax-go/v2"

	compute "cloud.google.com/go/compute/apiv1"
	"github.com/google/uuid"
)

// Creation is one resource, named but not yet requested. Call Undo only after
// Do has returned, or without Do.
type Creation struct {
	Resource
	client *Client
	insert func(ctx context.Context, requestID *string) (*compute.Operation, error)
	// requestID makes Compute Engine take every repeat for the same request.
	requestID string

	// requested is true once the resource may exist through this creation.
	requested bool
	// unanswered is true while a request may still take effect unseen.
	unanswered bool
	// refused is true if the request was turned down before any work began.
	refused bool
	op      *compute.Operation
}

func (c *Client) newCreation(r Resource, insert func(context.Context, *string) (*compute.Operation, error)) *Creation {
	return &Creation{Resource: r, client: c, insert: insert, requestID: uuid.NewString()}
}

// Do creates the resource.
func (c *Creation) Do(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := c.request(ctx)
	if hasStatus(err, http.StatusNotFound) {
		// The project, the image or the network.
		err = fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if c.op != nil {
		err = await(ctx, c.op)
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", c.Resource, err)
	}
	return nil
}

func (c *Creation) request(ctx context.Context) error {
	c.requested = true
	worthIt := func(err error) bool {
		return transient(err) && !errors.Is(err, ErrQuota) && !errors.Is(err, ErrExhausted)
	}
	return repeat(ctx, worthIt, func(ctx context.Context) error {
		op, err := c.insert(ctx, &c.requestID)
		switch err = plain(err); {
		case err == nil:
			c.op, c.unanswered = op, false
		case ctx.Err() != nil:
			// The error is the cancellation's cause, which may be another resource's refusal.
			c.unanswered = true
		case hasStatus(err, http.StatusConflict) && c.unanswered:
			// The earlier try did arrive, and its id was not remembered.
			c.unanswered = false
			return nil
		case hasStatus(err, http.StatusConflict):
			// The name is somebody else's.
			c.requested = false
		case inDoubt(err) && !errors.Is(err, ErrExhausted):
			c.unanswered = true
		case !worthIt(err):
			c.refused, c.unanswered = true, false
		}
		return err
	})
}

// pendingPause is the time between two looks for a resource that is still being created.
const pendingPause = 200 * time.Millisecond

// Undo deletes the resource, even if Do said that it failed. Not finding it
// counts only once nothing is under way that could still bring it about.
func (c *Creation) Undo(ctx context.Context) error {
	for c.requested {
		pending := c.op != nil && !c.op.Done()
		existed, err := c.client.remove(ctx, c.Resource)
		switch {
		case existed:
			c.requested = false
		case c.unanswered:
			// Only a repeat can tell what became of the request. If the first
			// never arrived, the repeat creates what the next turn deletes.
			if err = c.request(ctx); c.unanswered {
				_, deleteErr := c.client.remove(ctx, c.Resource)
				return errors.Join(deleteErr, c.mayAppear(err))
			}
		case c.refused && !transient(err):
			// A wrong zone or a missing permission spoils the deletion as it did the creation.
			c.requested = false
		case err != nil:
			return err
		case !pending:
			c.requested = false
		default:
			if err = gax.Sleep(ctx, pendingPause); err == nil {
				err = refresh(ctx, c.op)
			}
			if err != nil {
				return c.mayAppear(err)
			}
		}
	}
	return nil
}

func (c *Creation) mayAppear(cause error) error {
	return fmt.Errorf("%s may yet appear: %w", c.Resource, cause)
}
