// Package slack is cperf's one way to Slack, and the only importer of its SDK.
// It has no default host. A token and a webhook's address are secrets: no error
// repeats them, and no redirect is followed.
package slack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	api "github.com/slack-go/slack"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// WebhookVariable names the variable that holds an incoming webhook's address.
const WebhookVariable = "CPERF_SLACK_WEBHOOK"

const (
	timeout     = 30 * time.Second
	maxAttempts = 4
	maxWait     = time.Minute

	maxReplyBytes = 64 << 20
)

// Webhook posts to one channel.
type Webhook struct {
	address string
	client  *http.Client
}

// NewWebhook returns a webhook without contacting Slack. Its error is bad input.
func NewWebhook(address string) (*Webhook, error) {
	address = strings.TrimSpace(address)
	if !isWebAddress(address) {
		return nil, cli.BadInputf("%s is not an http or https address; set it to the whole URL of an incoming webhook", WebhookVariable)
	}
	return &Webhook{address, newHTTPClient()}, nil
}

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Hostname() != ""
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       timeout,
		Transport:     bounded.Replies{Transport: http.DefaultTransport, Limit: maxReplyBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Post sends a message in Slack's markup. It tries again only after a rate
// limit, the one failure which shows that the message was not posted.
func (w *Webhook) Post(ctx context.Context, text string) error {
	message := &api.WebhookMessage{Text: text, UnfurlLinks: new(false), UnfurlMedia: new(false)}
	err := retry.Policy{Longest: maxWait, Tries: maxAttempts}.Do(ctx, func() error {
		err := api.PostWebhookCustomHTTPContext(ctx, w.address, w.client, message)
		if limit, ok := errors.AsType[*api.RateLimitedError](err); ok {
			return retry.After(limit.RetryAfter, err)
		}
		return err
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("post to Slack: %w", context.Cause(ctx))
	}
	return errors.New("could not post to Slack: " + explain(err))
}

// explain uses none of the error's own text, which holds the address.
func explain(err error) string {
	_, limited := errors.AsType[*api.RateLimitedError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	refusal, refused := errors.AsType[api.StatusCodeError](err)
	answer := fmt.Sprintf("the webhook answered %d %s", refusal.Code, http.StatusText(refusal.Code))
	switch {
	case limited, refusal.Code == http.StatusTooManyRequests:
		return "the webhook is over its rate limit; retry the job later"
	case refusal.Code >= http.StatusInternalServerError:
		return answer + "; retry the job once Slack is well"
	case refused:
		return answer + "; check that " + WebhookVariable + " is a webhook in force, of a channel that is not archived"
	case untrusted:
		return "the webhook's certificate is not trusted; add its authority to the system's certificates"
	}
	return "no reply from the webhook; check " + WebhookVariable + ", and that its host can be reached from here"
}
