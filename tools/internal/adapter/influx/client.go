// Package influx is cperf's adapter for InfluxDB 1.8, 2 and 3. It writes through
// /api/v2/write and reads through /query, the one pair that all three serve.
//
// Every point has an explicit time, so a write can be repeated. Names stay text,
// whatever they hold. A point that the server did not store is always reported.
// Only the given address is contacted, and no error repeats the token.
package influx

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	influxdb2 "github.com/influxdata/influxdb-client-go/v2"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// The variables that Open reads.
const (
	TokenVariable = "CPERF_INFLUX_TOKEN"
	OrgVariable   = "CPERF_INFLUX_ORG"
)

const (
	requestTimeout = 30 * time.Second
	attempts       = 4
	firstPause     = 500 * time.Millisecond
	longestPause   = time.Minute
)

// Config says where a server is.
type Config struct {
	// URL is the server's address, with the path of a proxy if there is one.
	URL string
	// Org is needed by InfluxDB 2 alone. It defaults to OrgVariable.
	Org string
	// Pause is the wait before the first retry, which then doubles. 0 means half a second.
	Pause time.Duration
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	api      influxdb2.Client
	url, org string
	pause    time.Duration
}

// Open returns a client, without contacting the server. The token comes from
// TokenVariable; for InfluxDB 1.8 it is "user:password". Errors are bad input.
func Open(config Config, getenv func(string) string) (*Client, error) {
	// No message repeats the address: it may hold a password.
	address, err := url.Parse(strings.TrimSpace(config.URL))
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, cli.BadInputf("InfluxDB's address is not an http or https URL; write it like https://influxdb.example.com:8086")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return nil, cli.BadInputf("InfluxDB's URL holds credentials or a query; remove them, and put the token (for 1.8, user:password) in %s", TokenVariable)
	}
	token := strings.TrimSpace(getenv(TokenVariable))
	if strings.ContainsAny(token, "\r\n") {
		return nil, cli.BadInputf("%s has more than one line; set it to the token alone", TokenVariable)
	}
	c := &Client{
		url: strings.TrimRight(address.String(), "/"), org: cmp.Or(config.Org, getenv(OrgVariable)), pause: cmp.Or(config.Pause, firstPause),
	}
	options := influxdb2.DefaultOptions().SetUseGZip(true).SetApplicationName("cperf")
	options.HTTPOptions().SetHTTPDoer(transport{url: c.url, token: token, client: &http.Client{
		Timeout:       requestTimeout,
		Transport:     bounded.Replies{Transport: http.DefaultTransport, Limit: maxReplyBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	c.api = influxdb2.NewClientWithOptions(c.url, token, options)
	return c, nil
}

// URL returns the server's address, which is safe to print.
func (c *Client) URL() string { return c.url }

// retry repeats a call while its failure may pass. Every call here is idempotent.
func (c *Client) retry(ctx context.Context, call func() error) error {
	return retry.Policy{First: c.pause, Longest: longestPause, Tries: attempts}.Do(ctx, func() error {
		err := call()
		failure, ok := errors.AsType[*Error](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case !ok:
			return err
		case !failure.Is(ErrUnavailable):
			return failure
		case failure.retryAfter > 0:
			return retry.After(failure.retryAfter, failure)
		}
		return retry.Again(failure)
	})
}

// call makes a request for which the library has no method. read may be nil.
func (c *Client) call(ctx context.Context, method, path, contentType, body string, read func(*http.Response) error) error {
	return c.retry(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
		if err != nil {
			return err
		}
		if contentType != "" {
			request.Header.Set("Content-Type", contentType)
		}
		response, err := c.api.HTTPService().DoHTTPRequestWithResponse(request, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if read == nil {
			return nil
		}
		return read(response)
	})
}
