package k6

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// In a paced launch, each iteration first asks cperf for a permit, over HTTP, and
// waits for the answer. That is the one way into a running k6 that all its versions
// have. It lets cperf change the pace, pause and stop without a new launch, and
// tells it when each iteration has ended: that is when its user asks again.
const (
	pacerVariable = "CPERF_PACER"
	permitName    = "cperf permit"
	// journeyMetric stands in for iteration_duration, which would include the wait.
	journeyMetric = "cperf_iteration_duration"
	// The wrapper aborts the test with one of these.
	enough  = "cperf has measured enough"
	noPacer = "k6 cannot reach cperf"
)

// Pacer answers a user who is ready for an iteration. It blocks until the iteration
// may start, and returns false to end the launch.
type Pacer func(context.Context, Ready) (Permit, bool)

// Ready is a user who waits.
type Ready struct {
	// Scenario is an index in Launch.Paced. VU counts from 1.
	Scenario, VU int
	// InScenario and OfUser number the iteration from 0: among the scenario's, and among the user's own.
	InScenario, OfUser int64
}

// Permit starts one iteration.
type Permit struct {
	// Seed is what Math.random starts from.
	Seed uint32
	// Burst and Extra become the tags of those names in package stream.
	Burst, Extra bool
}

// servePermits answers on a listener, and returns the variable that leads k6 there.
// Its path is a secret, as a listener beyond loopback can be reached by others.
func servePermits(listener net.Listener, pacer Pacer) (variable string, server *http.Server) {
	path := "/" + rand.Text()
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		number := func(key string) int64 {
			n, _ := strconv.ParseInt(query.Get(key), 10, 64) // the wrapper wrote it
			return n
		}
		permit, ok := pacer(r.Context(), Ready{Scenario: int(number("s")), VU: int(number("v")), InScenario: number("t"), OfUser: number("u")})
		if !ok {
			w.WriteHeader(http.StatusGone)
			return
		}
		// Every answer is stream.PermitBytes long.
		w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
		digit := map[bool]int{true: 1}
		fmt.Fprintf(w, "%012d %d %d", permit.Seed, digit[permit.Burst], digit[permit.Extra])
	})
	server = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // until it is closed
	return pacerVariable + "=http://" + listener.Addr().String() + path, server
}

// pacedExit tells the ends that the wrapper brings about from a script's own abort.
func pacedExit(exit Exit) Exit {
	const aborted = 108
	if exit.Code == aborted && strings.Contains(exit.Abort, enough) {
		exit.Code = 0
	}
	if strings.Contains(exit.Error, enough) {
		exit.Error = ""
	}
	exit.NoPacer = exit.Code == aborted && strings.Contains(exit.Abort, noPacer)
	return exit
}

var (
	permitTag    = []byte(`"name":"` + permitName + `"`)
	k6Duration   = []byte(`"metric":"iteration_duration"`)
	ownDuration  = []byte(`"` + journeyMetric + `"`)
	renamedValue = []byte(`"iteration_duration"`)
)

// appendUnpaced adds a line of a paced launch's stream as it would be without the permits.
func appendUnpaced(lines, line []byte) []byte {
	switch {
	case bytes.Contains(line, permitTag), bytes.Contains(line, k6Duration):
		return lines
	case bytes.Contains(line, ownDuration):
		line = bytes.ReplaceAll(line, ownDuration, renamedValue)
	}
	return append(lines, line...)
}
