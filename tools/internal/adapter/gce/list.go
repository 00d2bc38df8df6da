package gce

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/iterator"
)

// List returns cperf's VMs, in all zones, and its firewall rules. With an
// error it still returns what it did find.
func (c *Client) List(ctx context.Context) ([]Owned, error) {
	var all []Owned
	list := func(what string, read func(context.Context) ([]Owned, error)) error {
		var found []Owned
		err := repeat(ctx, transient, func(ctx context.Context) (err error) {
			found, err = read(ctx)
			return err
		})
		all = append(all, found...)
		if err != nil {
			return fmt.Errorf("list the %s of %s: %w", what, c.project, err)
		}
		return nil
	}
	err := errors.Join(list("VMs", c.listVMs), list("firewall rules", c.listRules))
	return all, err
}

func (c *Client) listVMs(ctx context.Context) ([]Owned, error) {
	var found []Owned
	var unreachable []string
	request := &computepb.AggregatedListInstancesRequest{Project: c.project, Filter: new("labels." + ownerLabel + " = " + owner)}
	zones := c.instances.AggregatedList(ctx, request, once)
	for {
		zone, err := zones.Next()
		if page, ok := zones.Response.(*computepb.InstanceAggregatedList); ok {
			unreachable = append(unreachable, page.GetUnreachables()...)
		}
		if errors.Is(err, iterator.Done) {
			break
		} else if err != nil {
			return found, err
		}
		for _, vm := range zone.Value.GetInstances() {
			labels := vm.GetLabels()
			owned, ok := recognize(Resource{vm.GetName(), path.Base(zone.Key)}, labels[runLabel], labels[lifetimeLabel], vm.GetCreationTimestamp())
			if ok && labels[ownerLabel] == owner {
				found = append(found, owned)
			}
		}
	}
	if len(unreachable) > 0 {
		slices.Sort(unreachable)
		return found, fmt.Errorf("no answer from %s", strings.Join(slices.Compact(unreachable), ", "))
	}
	return found, nil
}

func (c *Client) listRules(ctx context.Context) ([]Owned, error) {
	var found []Owned
	for rule, err := range c.firewalls.List(ctx, &computepb.ListFirewallsRequest{Project: c.project}, once).All() {
		if err != nil {
			return found, err
		}
		if marks := ruleDescription.FindStringSubmatch(rule.GetDescription()); marks != nil {
			if owned, ok := recognize(Resource{Name: rule.GetName()}, marks[1], marks[2], rule.GetCreationTimestamp()); ok {
				found = append(found, owned)
			}
		}
	}
	return found, nil
}
