package judge

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestAContractLimitsResourcesAndQueries(t *testing.T) {
	t.Parallel()
	query := func(service string, count int64) artifact.Call {
		return artifact.Call{Service: service, Kind: artifact.KindQuery, Name: "SELECT ?", Count: count, ByEndpoint: map[string]int64{"GET /items": count}}
	}
	cached := artifact.Call{Service: "cache", Kind: artifact.KindCall, Name: "GET", Count: 900}
	for name, c := range map[string]struct {
		contract artifact.Contract
		calls    []artifact.Call
		broken   map[string]float64
		says     string
		green    bool
	}{
		"kept": {
			contract: artifact.Contract{MemoryPeakBytes: new(50e6), CPUCores: new(0.5), QueriesPerRequest: new(3.0)},
			calls:    []artifact.Call{query("db", 30), cached}, green: true,
		},
		"broken": {
			contract: artifact.Contract{MemoryPeakBytes: new(30e6), CPUCores: new(0.1), QueriesPerRequest: new(3.0)},
			calls:    []artifact.Call{query("db", 30), query("replica", 10)},
			broken:   map[string]float64{"memory_peak_bytes": 40e6, "cpu_cores": 0.17, "queries_per_request{route:GET /items}": 4},
		},
		"queries over TLS": {
			contract: artifact.Contract{QueriesPerRequest: new(3.0)},
			calls:    []artifact.Call{{Service: "db", Kind: artifact.KindCall, Name: artifact.CallUnread, Count: 900}}, says: "was not checked",
		},
		"no queries": {contract: artifact.Contract{QueriesPerRequest: new(3.0)}, calls: []artifact.Call{cached}, says: "had nothing to check", green: true},
		"a route that no test calls": {
			contract: artifact.Contract{Routes: []artifact.ContractRoute{{Route: "GET /browse"}, {Route: "GET /export"}, {Route: "GET /search"}}},
			says:     "not checked: GET /export\n", green: true,
		},
	} {
		results := runOf(compared("search", 1, 16), compared("browse", 1, 16))
		c.contract.File = "performance.yaml"
		for i := range results.Tests {
			test := &results.Tests[i]
			test.Policy.Limits.Contract, test.Services[1].CPUCores = &c.contract, new(0.17)
			test.Calls = &artifact.Calls{Requests: 100, Alone: map[string]int64{"GET /items": 10}, Shapes: c.calls}
			test.RouteRequests = map[string]int64{"GET /" + test.Name: 5}
		}
		v := judgeIn(t, t.TempDir(), results, nil).verdict
		var broken map[string]float64
		for _, limit := range v.BrokenLimits {
			if broken == nil {
				broken = map[string]float64{}
			}
			broken[limit.Metric] = *limit.Value
		}
		said := strings.Join(append(v.Warnings, v.Tests[0].Questions...), "\n") + "\n"
		if diff := cmp.Diff(c.broken, broken); diff != "" || v.Passed != (broken == nil) || v.Green != c.green || !strings.Contains(said, c.says) {
			t.Errorf("%s: passed %v, green %v, and said %q\n%s", name, v.Passed, v.Green, said, diff)
		}
	}
}
