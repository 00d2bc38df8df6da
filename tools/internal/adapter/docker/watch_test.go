package docker

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// servedEngine answers pings unless it is stalled, and leaves other calls to a handler.
func servedEngine(t *testing.T, stalled *atomic.Bool, handler http.HandlerFunc) *Engine {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.47")
		if stalled.Load() {
			<-r.Context().Done()
		} else if !strings.HasSuffix(r.URL.Path, "/_ping") {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	engine, _ := engineAt(t, map[string]string{"DOCKER_HOST": "tcp://" + server.Listener.Addr().String()})
	return engine
}

func TestAnEngineThatStopsAnsweringEndsEveryCall(t *testing.T) {
	var stalled atomic.Bool
	engine := servedEngine(t, &stalled, http.NotFound)
	stalled.Store(true)
	go engine.watch(time.Millisecond)

	_, listErr := engine.Containers(t.Context(), "owner")
	_, meterErr := engine.Meter(Container{ID: "abc"}).Read(t.Context())
	for call, err := range map[string]error{
		"list": listErr, "meter": meterErr, "remove": engine.Remove(t.Context(), "owner"), "remove an image": engine.RemoveImage(t.Context(), "shop"),
		"logs": engine.Logs(t.Context(), Container{ID: "abc"}, 1, false, io.Discard),
		"exec": engine.Exec(t.Context(), Container{ID: "abc"}, []string{"seed"}, nil, io.Discard, io.Discard),
	} {
		if !errors.Is(err, ErrNoAnswer) {
			t.Errorf("%s: got %v", call, err)
		}
	}
	if !strings.HasPrefix(listErr.Error(), "list containers: the Docker engine does not answer") {
		t.Errorf("the message is %q", listErr)
	}
	watched, cancel := engine.Watch(t.Context())
	defer cancel()
	if !engine.Lost() || watched.Err() == nil {
		t.Error("the engine does not count as lost")
	}
}

func TestASlowEngineThatAnswersPingsIsNotLost(t *testing.T) {
	t.Parallel()
	const interval = 50 * time.Millisecond
	engine := servedEngine(t, new(atomic.Bool), func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * silentIntervals * interval)
		fmt.Fprint(w, "[]")
	})
	go engine.watch(interval)
	if _, err := engine.Containers(t.Context(), "owner"); err != nil || engine.Lost() {
		t.Errorf("error %v, and lost is %v", err, engine.Lost())
	}
}

func TestAReplyThatStallsOrNeverEndsIsAnError(t *testing.T) {
	engine := servedEngine(t, new(atomic.Bool), func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "[", strings.Repeat(" ", 64<<10))
		<-r.Context().Done()
	})
	if _, err := engine.Containers(limits{50 * time.Millisecond, 1 << 20}.apply(t.Context()), "owner"); !errors.Is(err, ErrNoAnswer) || engine.Lost() {
		t.Errorf("past the deadline: %v", err)
	}
	if _, err := engine.Containers(limits{time.Minute, 1 << 10}.apply(t.Context()), "owner"); !errors.Is(err, bounded.Error(1<<10)) {
		t.Errorf("past the size: %v", err)
	}
}
