package config

import (
	"encoding/json"
	"testing"
)

func FuzzParseContract(f *testing.F) {
	f.Add("version: 1.0\nendpoints: {a: &a {routes: GET /a, metrics: {latency_p95_ms: 5}}, b: *a}\nresources: {memory_limit_mb: 1e3}")
	f.Add("endpoints: {a: {routes: [GET /a], metrics: {latency_p99_ms: NaN, error_rate_threshold: Inf}}}")
	f.Add("endpoints: [a]\ndatabase: {max_queries_per_request: -1}")
	f.Fuzz(func(t *testing.T, text string) {
		contract, problems := ParseContract("performance.yaml", []byte(text))
		if _, err := json.Marshal(contract); err != nil {
			t.Fatalf("the plan cannot hold it: %v", err)
		}
		for _, route := range contract.Routes {
			if len(problems) == 0 && !routeForm.MatchString(route.Route) {
				t.Errorf("%q was taken for a route", route.Route)
			}
		}
	})
}
