package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	api "github.com/slack-go/slack"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// TokenVariable names the variable that holds a Slack app's token.
const TokenVariable = "CPERF_SLACK_TOKEN"

var readRetries = retry.Policy{First: 250 * time.Millisecond, Longest: maxWait, Tries: 6}

// Client reads one workspace through the Web API, and writes nothing. It is not
// safe for concurrent use.
type Client struct {
	api   *api.Client
	token string
	// workspace is the address that links to messages begin with.
	workspace string
	names     map[string]string
}

// Connect returns a client once Slack has accepted the token.
func Connect(ctx context.Context, apiURL, token string) (*Client, error) {
	if !isWebAddress(apiURL) {
		return nil, cli.BadInputf("Slack's API URL is not an http or https address; %s", urlRemedy)
	}
	if token = strings.TrimSpace(token); token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return nil, cli.BadInputf("%s is not a token; %s", TokenVariable, tokenRemedy)
	}
	c := &Client{token: token, names: map[string]string{}}
	c.api = api.New(token, api.OptionAPIURL(strings.TrimRight(apiURL, "/")+"/"), api.OptionHTTPClient(newHTTPClient()))
	return c, c.read(ctx, "sign in to Slack", func() error {
		identity, err := c.api.AuthTestContext(ctx)
		if err != nil {
			return err
		} else if identity.URL == "" {
			return errNotSlack
		}
		c.workspace = strings.TrimRight(identity.URL, "/")
		return nil
	})
}

// read sends a request, again after a rate limit, a 5xx or a lost reply. The
// action completes the sentence "could not ...".
func (c *Client) read(ctx context.Context, action string, send func() error) error {
	return readRetries.Do(ctx, func() error {
		err := send()
		if err == nil {
			return nil
		}
		failure := diagnose(err)
		failure.action, failure.cause = action, fmt.Sprintf("%.300s", strings.ReplaceAll(failure.cause, c.token, "[masked]"))
		switch limit, limited := errors.AsType[*api.RateLimitedError](err); {
		case ctx.Err() != nil:
			return fmt.Errorf("%s: %w", action, context.Cause(ctx))
		case failure.setting:
			return cli.BadInputf("%w", failure)
		case !failure.retryable:
			return failure
		case limited:
			return retry.After(limit.RetryAfter, failure)
		}
		return retry.Again(failure)
	})
}

const (
	urlRemedy   = "set --slack-api-url to the address of the Web API, which ends in /api"
	tokenRemedy = "set " + TokenVariable + " to the OAuth token of a Slack app that is installed in the workspace"
	laterRemedy = "the next run takes up what is left"
)

var errNotSlack = errors.New("the reply is not from Slack's API")

// remedies holds the refusals that a change of settings ends.
var remedies = map[string]string{
	"not_in_channel":         "open the channel in Slack and invite the app, with /invite @its-name",
	"channel_not_found":      "check the channel's ID, and if the channel is private invite the app, with /invite @its-name",
	"not_allowed_token_type": "set " + TokenVariable + " to a user token with the same scopes",
	"invalid_auth":           tokenRemedy,
	"not_authed":             tokenRemedy,
	"account_inactive":       tokenRemedy,
	"token_revoked":          tokenRemedy,
	"token_expired":          tokenRemedy,
}

// failure is a request that failed.
type failure struct {
	action, cause, remedy string
	// code is Slack's name for its refusal.
	code string
	// A failure of a setting is bad input.
	retryable, setting bool
}

func (f *failure) Error() string {
	return fmt.Sprintf("could not %s: %s; %s", f.action, f.cause, f.remedy)
}

func codeOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	return ""
}

func diagnose(err error) *failure {
	if refusal, ok := errors.AsType[api.SlackErrorResponse](err); ok {
		return refused(refusal)
	}
	status, answered := errors.AsType[api.StatusCodeError](err)
	_, tooLarge := errors.AsType[bounded.Error](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case tooLarge:
		return &failure{cause: "the reply is " + err.Error(), remedy: urlRemedy}
	case notJSON, errors.Is(err, errNotSlack):
		return &failure{cause: errNotSlack.Error(), remedy: urlRemedy}
	case answered && status.Code < http.StatusInternalServerError && status.Code != http.StatusTooManyRequests:
		return &failure{cause: fmt.Sprintf("the server answered %d %s", status.Code, http.StatusText(status.Code)), remedy: urlRemedy}
	}
	return &failure{cause: err.Error(), remedy: laterRemedy, retryable: true}
}

func refused(refusal api.SlackErrorResponse) *failure {
	f := &failure{code: refusal.Err, cause: "Slack answered " + refusal.Err}
	f.remedy, f.setting = remedies[f.code]
	switch f.code {
	case "missing_scope":
		needed := "channels:history (groups:history for a private channel) and users:read"
		if refusal.Needed != "" && !strings.Contains(refusal.Needed, ",") {
			needed = refusal.Needed
		}
		f.remedy, f.setting = fmt.Sprintf("give the app %.100s under OAuth & Permissions, and reinstall it in the workspace", needed), true
	case "ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout":
		f.remedy, f.retryable = laterRemedy, true
	}
	if f.remedy == "" {
		f.remedy = "look that word up in the reference of Slack's Web API"
	}
	return f
}
