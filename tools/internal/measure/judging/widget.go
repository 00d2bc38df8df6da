package judging

import (
	"encoding/json"
	"fmt"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

// widgetValues is one metric of GitLab's load-performance report.
type widgetValues map[string]float64

// loadPerformance returns GitLab's load-performance report, or "" if it would be
// empty. The widget reads one report, so all tests are pooled.
func loadPerformance(tests []*artifact.Test) (string, error) {
	metrics := map[string]widgetValues{}
	for name, values := range map[string]widgetValues{
		"http_req_waiting": pooledTTFB(tests), "http_reqs": pooledRate(tests), "checks": pooledChecks(tests),
	} {
		if len(values) > 0 {
			metrics[name] = values
		}
	}
	if len(metrics) == 0 {
		return "", nil
	}
	text, err := json.MarshalIndent(map[string]any{"metrics": metrics}, "", "  ")
	if err != nil {
		return "", fmt.Errorf("encode %s: %w", widgetFile, err)
	}
	return string(text) + "\n", nil
}

// pooledTTFB gives no percentiles if one of several tests lacks its sketch:
// they cannot be averaged, and those of a part would pass for the whole's.
func pooledTTFB(tests []*artifact.Test) widgetValues {
	var timed []*artifact.Test
	for _, test := range tests {
		if test.TTFB != nil {
			timed = append(timed, test)
		}
	}
	if len(timed) == 1 {
		values := widgetValues{}
		for key, value := range map[string]*float64{"p(90)": timed[0].TTFB.P90, "p(95)": timed[0].TTFB.P95} {
			if value != nil {
				values[key] = *value
			}
		}
		return values
	}
	var all sketch.Sketch
	for _, test := range timed {
		part, err := sketch.Decode(test.Sketches["ttfb_ms"])
		if err != nil || part.Count() == 0 {
			return nil
		}
		all.Merge(part)
	}
	if all.Count() == 0 {
		return nil
	}
	return widgetValues{"p(90)": all.Quantile(0.9), "p(95)": all.Quantile(0.95)}
}

// pooledRate divides all requests by all the time, as the tests ran one after another.
func pooledRate(tests []*artifact.Test) widgetValues {
	var requests, seconds float64
	for _, test := range tests {
		if test.Requests != nil && test.RPS != nil && *test.RPS > 0 {
			requests += float64(*test.Requests)
			seconds += float64(*test.Requests) / *test.RPS
		}
	}
	if seconds == 0 {
		return nil
	}
	return widgetValues{"count": requests, "rate": requests / seconds}
}

func pooledChecks(tests []*artifact.Test) widgetValues {
	values := widgetValues{}
	for _, test := range tests {
		if checks := test.Checks; checks != nil && checks.Passes+checks.Fails > 0 {
			values["passes"] += float64(checks.Passes)
			values["fails"] += float64(checks.Fails)
		}
	}
	return values
}
