// Package gce is the adapter for Compute Engine, and with gcetest the only
// importer of its SDK.
//
// Whatever it creates is marked with a run and a lifetime, and List returns
// nothing that lacks the marks. A Creation can be undone whatever became of it:
// refused, failed, still pending or never answered.
package gce

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	compute "cloud.google.com/go/compute/apiv1"
	"google.golang.org/api/option"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const maxReplyBytes = 64 << 20

// Config says which project to work in, and as whom.
type Config struct {
	Project string
	// Endpoint replaces Google's. A loopback one is called without credentials.
	Endpoint    string
	Credentials Credentials
}

// Client works in one project. It is safe for concurrent use.
type Client struct {
	project   string
	instances *compute.InstancesClient
	firewalls *compute.FirewallsClient
}

// Connect returns a client, once its credentials have yielded a token.
func Connect(ctx context.Context, config Config) (*Client, error) {
	return connect(ctx, config, http.DefaultTransport)
}

func connect(ctx context.Context, config Config, transport http.RoundTripper) (*Client, error) {
	// Given an HTTP client, the SDK looks for no credentials of its own.
	web := &http.Client{
		Transport: bounded.Replies{Transport: transport, Limit: maxReplyBytes},
		// A redirect would carry the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	options := []option.ClientOption{option.WithHTTPClient(web)}
	var loopback bool
	if config.Endpoint != "" {
		endpoint, err := parseEndpoint(config.Endpoint)
		if err != nil {
			return nil, err
		}
		loopback = isLoopback(endpoint)
		options = append(options, option.WithEndpoint(endpoint.String()))
	}
	if !loopback {
		if err := config.Credentials.authorize(ctx, web); err != nil {
			return nil, err
		}
	}
	instances, instancesErr := compute.NewInstancesRESTClient(ctx, options...)
	firewalls, firewallsErr := compute.NewFirewallsRESTClient(ctx, options...)
	if err := errors.Join(instancesErr, firewallsErr); err != nil {
		return nil, fmt.Errorf("set up the Compute Engine client: %w", err)
	}
	return &Client{project: config.Project, instances: instances, firewalls: firewalls}, nil
}

func parseEndpoint(text string) (*url.URL, error) {
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, cli.BadInputf("--endpoint %q is not a URL; write it as https://HOST", text)
	}
	if endpoint.Scheme == "http" && !isLoopback(endpoint) {
		return nil, cli.BadInputf("--endpoint %s would send credentials unencrypted; use https", endpoint.Redacted())
	}
	// The SDK appends this part itself.
	endpoint.Path = strings.TrimSuffix(strings.TrimRight(endpoint.Path, "/"), "/compute/v1")
	return endpoint, nil
}

func isLoopback(endpoint *url.URL) bool {
	address, err := netip.ParseAddr(endpoint.Hostname())
	return endpoint.Hostname() == "localhost" || (err == nil && address.IsLoopback())
}
