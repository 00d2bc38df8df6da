package gce

import (
	"context"
	"strconv"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
)

// Rule is a firewall rule for incoming traffic. The rules that allow come
// before the ones that deny, and those before the network's own.
type Rule struct {
	Name, Network string
	Deny          bool
	// TCPPort is the one port concerned; 0 means all protocols and ports.
	TCPPort uint16
	// The traffic comes from SourceRanges or SourceTags, and goes to TargetTags.
	SourceRanges, SourceTags, TargetTags []string
}

// NewRule prepares the creation of a firewall rule.
func (c *Client) NewRule(batch Batch, rule Rule) *Creation {
	firewall := &computepb.Firewall{
		Name:         &rule.Name,
		Description:  new(batch.description()),
		Network:      new("global/networks/" + rule.Network),
		Direction:    new("INGRESS"),
		SourceRanges: rule.SourceRanges,
		SourceTags:   rule.SourceTags,
		TargetTags:   rule.TargetTags,
	}
	protocol, ports := "all", []string(nil)
	if rule.TCPPort != 0 {
		protocol, ports = "tcp", []string{strconv.Itoa(int(rule.TCPPort))}
	}
	if rule.Deny {
		firewall.Priority, firewall.Denied = new(int32(2)), []*computepb.Denied{{IPProtocol: &protocol, Ports: ports}}
	} else {
		firewall.Priority, firewall.Allowed = new(int32(1)), []*computepb.Allowed{{IPProtocol: &protocol, Ports: ports}}
	}
	return c.newCreation(Resource{Name: rule.Name}, func(ctx context.Context, id *string) (*compute.Operation, error) {
		return c.firewalls.Insert(ctx, &computepb.InsertFirewallRequest{Project: c.project, FirewallResource: firewall, RequestId: id})
	})
}
