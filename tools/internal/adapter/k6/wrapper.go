package k6

import (
	_ "embed"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
)

var (
	//go:embed wrapper.js
	wrapperSource string
	//go:embed wrapper_requests.js
	requestsSource string
	//go:embed wrapper_paced.js
	pacedSource string
)

// pacedIteration is the wrapper's function that paced scenarios run.
const pacedIteration = "cperfIteration"

// Load replaces the load of one scenario.
type Load struct {
	Start time.Duration
	// Duration is 0 for a paced scenario, whose iterations wait for permits until they are told to stop.
	Duration time.Duration
	VUs      int
	// Rate, if set, is iterations a second, for which k6 may add VUs up to MaxVUs.
	Rate   float64
	MaxVUs int
}

// MarshalJSON spells the load as scenario options.
func (l *Load) MarshalJSON() ([]byte, error) {
	options := map[string]any{"executor": "constant-vus", "vus": l.VUs, "startTime": milliseconds(l.Start), "duration": milliseconds(l.Duration)}
	switch {
	case l.Duration == 0:
		maps.Copy(options, map[string]any{"exec": pacedIteration, "duration": "24h", "gracefulStop": "0s"})
	case l.Rate > 0:
		delete(options, "vus")
		maps.Copy(options, map[string]any{
			"executor": "constant-arrival-rate", "preAllocatedVUs": l.VUs, "maxVUs": l.MaxVUs,
			"rate": 1, "timeUnit": strconv.FormatInt(int64(float64(time.Second)/l.Rate), 10) + "ns",
		})
	}
	return json.Marshal(options)
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) + "ms" }

// Stop says when k6 may drop what a scenario's users are doing.
type Stop struct {
	// At counts from the scenario's start. Grace follows it.
	At, Grace time.Duration
}

// MarshalJSON gives milliseconds.
func (s Stop) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]int64{"at": s.At.Milliseconds(), "grace": s.Grace.Milliseconds()})
}

// wrapper returns the module that k6 runs in the script's place.
func (l Launch) wrapper() (string, error) {
	hosts := map[string]string{}
	maps.Copy(hosts, l.Hosts)
	script, err := json.Marshal((&url.URL{Scheme: "file", Path: l.Script}).String())
	if err != nil {
		return "", err
	}
	change, err := json.Marshal(map[string]any{
		"hosts": hosts, "addresses": append([]string{}, l.Addresses...), "scenarios": l.Scenarios, "stops": l.Stops,
		"paced": l.Paced, "partial": l.Partial, "ownRate": l.OwnRate, "tags": l.Tags,
	})
	if err != nil {
		return "", err
	}
	parts := []string{wrapperSource, requestsSource}
	if l.Pacer != nil {
		parts = append(parts, pacedSource)
	}
	return strings.NewReplacer(
		"$SCRIPT", string(script), "$CHANGE", string(change), "$ITERATION", pacedIteration,
		"$HOST_TAG", stream.HostTag, "$BURST_TAG", stream.BurstTag, "$EXTRA_TAG", stream.ExtraTag, "$THROWN_METRIC", stream.ThrownIterations,
		"$JOURNEY_METRIC", journeyMetric, "$PERMIT_NAME", permitName, "$PACER_VARIABLE", pacerVariable, "$ENOUGH", enough, "$NO_PACER", noPacer,
	).Replace(strings.Join(parts, "")), nil
}
