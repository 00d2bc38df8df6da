package target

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

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
	probeTimeout = 10 * time.Second
)

// notYet is why a component is not ready, when waiting may still help.
type notYet struct{ error }

// errTimeUp is the cause of a start whose time has run out.
var errTimeUp = errors.New("time is up")

func readyContext(ctx context.Context, ready artifact.Ready) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, ready.Timeout, errTimeUp)
}

// await repeats a check until it passes or fails for good. When the context of
// readyContext runs out, the error is a notYet that gives the last reason.
func await(ctx context.Context, ready artifact.Ready, check func(context.Context) error) error {
	reason := errors.New("it did not answer")
	err := retry.Policy{First: firstPause, Longest: longestPause, Growth: 1.25}.Do(ctx, func() error {
		err := check(ctx)
		waiting, ok := errors.AsType[notYet](err)
		switch {
		case err == nil || !ok && ctx.Err() == nil:
			return err
		case ctx.Err() == nil:
			reason = waiting
		}
		return retry.Again(err)
	})
	if errors.Is(err, errTimeUp) {
		return notYet{fmt.Errorf("not ready after %s (ready.timeout in cperf.yml): %w", ready.Timeout, reason)}
	}
	return err
}

// probe asks the component once. An open port proves nothing, because Docker
// accepts connections on a container's behalf; it has to answer.
func probe(ctx context.Context, ready artifact.Ready, address Address) error {
	location := strings.TrimSuffix(address.DirectURL, "/") + "/" + strings.TrimPrefix(ready.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return fmt.Errorf("ready.path: %w", err)
	}
	request.Header.Set("User-Agent", "cperf-readiness")
	if seen, err := url.Parse(address.BaseURL); err == nil {
		request.Host = seen.Host
	}
	// The probe only asks whether something is there. Trust is k6's to judge.
	transport := &http.Transport{Proxy: http.ProxyURL(address.proxy), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	if address.via != nil {
		transport.DialContext = address.via.DialContext
	}
	client := http.Client{
		Timeout:       probeTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     transport,
	}
	response, err := client.Do(request)
	if err != nil {
		// A gRPC server does answer, only not in HTTP/1.
		if strings.Contains(err.Error(), "malformed HTTP") && ready.Status == 0 {
			return nil
		}
		return notYet{fmt.Errorf("GET %s got no answer (%w)", request.URL.Path, innermost(err))}
	}
	defer response.Body.Close()
	if response.StatusCode == ready.Status || ready.Status == 0 && response.StatusCode < http.StatusInternalServerError {
		return nil
	}
	return notYet{fmt.Errorf("GET %s answered %d", request.URL.Path, response.StatusCode)}
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
