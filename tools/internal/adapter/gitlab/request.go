package gitlab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	api "github.com/xanzy/go-gitlab"
)

const pageSize = 100

// GitLab's rate limits count by the minute, so a longer wait buys nothing.
var retries = retry.Policy{First: 250 * time.Millisecond, Longest: time.Minute, Tries: 6}

// request is one call of go-gitlab, which must be given the option.
type request[T any] func(api.RequestOptionFunc) (T, *api.Response, error)

// write sends a request once. The action completes the sentence "could not ...".
func write[T any](ctx context.Context, c *Client, action string, send request[T]) (T, error) {
	value, response, err := send(api.WithContext(ctx))
	switch {
	case err == nil:
		return value, nil
	case ctx.Err() != nil:
		return value, fmt.Errorf("%s: %w", action, stopCause(ctx))
	}
	return value, c.explain(action, response, err)
}

// stopCause says why a context ended. If another request's failure ended it, only
// its text is passed on: callers would take that Error for their own, and edit it.
func stopCause(ctx context.Context) error {
	cause := context.Cause(ctx)
	if _, ok := errors.AsType[*Error](cause); ok {
		return errors.New(cause.Error())
	}
	return cause
}

// read sends a request that changes nothing, again if need be.
func read[T any](ctx context.Context, c *Client, action string, send request[T]) (value T, err error) {
	err = Retry(ctx, func() error {
		value, err = write(ctx, c, action, send)
		return err
	})
	return value, err
}

// readAll reads every page of a list. Only the headers tell where it ends:
// GitLab drops hidden entries after paging, so any page can be short or empty.
func readAll[T any](ctx context.Context, c *Client, action string,
	send func(api.ListOptions, api.RequestOptionFunc) ([]T, *api.Response, error),
) ([]T, error) {
	var all []T
	for page := 1; ; {
		var next int
		entries, err := read(ctx, c, action, func(option api.RequestOptionFunc) ([]T, *api.Response, error) {
			entries, response, err := send(api.ListOptions{Page: page, PerPage: pageSize}, option)
			if err == nil {
				if next = nextPage(response); next > maxPages {
					err = errTooManyPages
				}
			}
			return entries, response, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
		if next <= page {
			return all, nil
		}
		page = next
	}
}

// nextPage takes only the number from a Link header, whose host is not always
// the one that the API was reached at.
func nextPage(response *api.Response) int {
	link, err := url.Parse(response.NextLink)
	if response.NextPage != 0 || err != nil {
		return response.NextPage
	}
	page, _ := strconv.Atoi(link.Query().Get("page")) // no number, no next page
	return page
}

// Retry calls attempt again while it ends in a temporary fault: a 429, a 5xx or a
// lost reply. It waits as long as Retry-After asks, up to a minute. An attempt
// that writes must first read whether the write is still needed.
func Retry(ctx context.Context, attempt func() error) error {
	var waitingAfter error
	err := retries.Do(ctx, func() error {
		err := attempt()
		fault, ok := errors.AsType[*Error](err)
		if waitingAfter = nil; !ok || !fault.retryable {
			return err
		}
		waitingAfter, fault.retryable = err, false // so that nested calls do not multiply the attempts
		if seconds, failed := strconv.ParseUint(fault.retryAfter, 10, 64); failed == nil {
			return retry.After(time.Duration(min(seconds, math.MaxInt32))*time.Second, err)
		}
		if date, failed := http.ParseTime(fault.retryAfter); failed == nil {
			return retry.After(time.Until(date), err)
		}
		return retry.Again(err)
	})
	if waitingAfter != nil && ctx.Err() != nil {
		return fmt.Errorf("%w (not tried again: %w)", waitingAfter, stopCause(ctx))
	}
	return err
}
