package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// limits bounds one call, from the request to the end of the reply.
type limits struct {
	time  time.Duration
	bytes int64
}

var (
	questionLimits = limits{time.Minute, 64 << 20}
	// Creating a container copies its whole image under some storage drivers.
	changeLimits   = limits{5 * time.Minute, 64 << 20}
	transferLimits = limits{30 * time.Minute, 1 << 30}
	// A stream of statistics lasts as long as its reader wants it, which limits each message.
	streamLimits = limits{math.MaxInt64, math.MaxInt64 - 1}
)

type limitsKey struct{}

// apply gives the calls that are made with a context these limits instead of the usual ones.
func (l limits) apply(ctx context.Context) context.Context {
	return context.WithValue(ctx, limitsKey{}, l)
}

func limitsOf(request *http.Request) limits {
	if l, ok := request.Context().Value(limitsKey{}).(limits); ok {
		return l
	}
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		return questionLimits
	}
	return changeLimits
}

// transport carries every call to the engine. It holds each to its limits, and
// ends it if the engine is lost.
type transport struct {
	engine *Engine
	base   *http.Transport
}

// newTransport takes a dialer that sets up TLS itself, where that is needed.
func newTransport(e *Engine, dial func(context.Context) (net.Conn, error)) *transport {
	return &transport{e, &http.Transport{
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
	}}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	limit := limitsOf(request)
	watched, unwatch := t.engine.Watch(request.Context())
	ctx, cancel := context.WithTimeoutCause(watched, limit.time, fmt.Errorf("%w: %s %s took more than %s; check the engine's own log, then run again",
		ErrNoAnswer, request.Method, request.URL.Path, limit.time))
	release := func() { cancel(); unwatch() }
	response, err := t.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer release()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	t.engine.silence.Store(0)
	response.Body = &reply{bounded.Reader(response.Body, limit.bytes), response.Body, release}
	return response, nil
}

type reply struct {
	io.Reader
	body    io.Closer
	release func()
}

func (r *reply) Close() error {
	defer r.release()
	return r.body.Close()
}

// plain takes the client's own wording, which is about URLs, off a missing answer.
func plain(err error) error {
	if call, ok := errors.AsType[*url.Error](err); ok && errors.Is(err, ErrNoAnswer) {
		return call.Err
	}
	return err
}
