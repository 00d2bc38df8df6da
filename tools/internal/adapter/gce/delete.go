package gce

import (
	"context"
	"fmt"
	"net/http"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/uuid"
)

// Delete returns when a resource is gone. It is no error if it was gone already.
func (c *Client) Delete(ctx context.Context, r Resource) error {
	_, err := c.remove(ctx, r)
	return err
}

func (c *Client) remove(ctx context.Context, r Resource) (existed bool, err error) {
	failures := 0
	_ = polling.Do(ctx, func() error { // err says more than why the polling ended
		var op *compute.Operation
		if op, err = c.requestDeletion(ctx, r); err == nil {
			err = await(ctx, op)
		}
		if err == nil || (hasStatus(err, http.StatusNotFound) && (op == nil || op.Done())) {
			existed, err = op != nil, nil
			return nil
		}
		// Not ready means that it is being created, or deleted by somebody else.
		if !hasReason(err, "resourceNotReady") {
			if failures++; op == nil || failures == 3 {
				return err
			}
		}
		return errNotYet
	})
	if err != nil {
		return false, fmt.Errorf("delete %s: %w", r, err)
	}
	return existed, nil
}

func (c *Client) requestDeletion(ctx context.Context, r Resource) (op *compute.Operation, err error) {
	id := uuid.NewString()
	err = repeat(ctx, transient, func(ctx context.Context) (err error) {
		if r.Zone == "" {
			op, err = c.firewalls.Delete(ctx, &computepb.DeleteFirewallRequest{Project: c.project, Firewall: r.Name, RequestId: &id})
		} else {
			op, err = c.instances.Delete(ctx, &computepb.DeleteInstanceRequest{Project: c.project, Zone: r.Zone, Instance: r.Name, RequestId: &id})
		}
		return err
	})
	return op, err
}
