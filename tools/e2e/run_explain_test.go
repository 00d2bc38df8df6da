package e2e_test

import (
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// newCallingTrial has a component that calls another service, MORE times more often.
func newCallingTrial(t *testing.T) *trial {
	r := newTrial(t)
	r.services(`
  api: {<<: *subject, ports: ["8080:8080"], depends_on: [cache]}
  cache: {<<: *subject}`)
	r.script("browse", "scenarios: {s: {executor: 'constant-arrival-rate', rate: 20, duration: '1s', preAllocatedVUs: 5}}",
		"get('/'); get('/fetch?http://cache:8080/items/' + __ITER + '?password=swordfish'); for (let i = 0; i < +__ENV.MORE; i++) get('/fetch?http://cache:8080/prices');")
	return r
}

func TestCallsBetweenServicesAreCountedAndCanFailTheGate(t *testing.T) {
	t.Parallel()
	r := newCallingTrial(t)
	r.write(cperfYML, strings.Replace(shortComparison, "margins: {", "margins: {calls: 10%, ", 1))
	run := r.run(entry.ExitGate, "--set", "MORE=2", "--base-set", "MORE=0")

	want := []artifact.Notice{{Test: "browse", Metric: artifact.MetricCalls, Service: "cache", Base: 0.5, Head: 0.75}}
	got := slices.DeleteFunc(run.verdict.Notices, func(n artifact.Notice) bool { return n.Metric != artifact.MetricCalls })
	// A new connection counts as a call too.
	if len(got) != 1 || got[0].Service != "cache" || got[0].Base < 0.5 || got[0].Base > 0.6 || got[0].Head < 0.75 || got[0].Head > 0.85 {
		t.Errorf("the notices are %+v, want about %+v", got, want)
	}
	run.wantIn("the output", run.printed.String(), "More calls to cache")
	run.wantIn("the report", run.kept("report.html"), "Calls to other services", "GET /items/{id}", "GET /prices")
	for _, call := range run.measured("browse", artifact.Head).Calls.Shapes {
		if strings.Contains(call.Name, "swordfish") {
			t.Errorf("a call is named %s", call.Name)
		}
	}
}

func TestALimitOnCallsHoldsWithoutABase(t *testing.T) {
	t.Parallel()
	r := newCallingTrial(t)
	r.write(cperfYML, "limits: {calls_per_request: {cache: 0, api: 0, cahce: 5}}")
	broken := r.run(entry.ExitGate, "--set", "MORE=0").verdict.BrokenLimits
	if len(broken) != 2 || broken[0].Metric != "calls_per_request{service:cache}" || *broken[0].Value < 0.5 || !broken[1].NoData {
		t.Errorf("these limits failed: %+v", broken)
	}
}

func TestAProfileNamesTheNewFunctionAndItsFlameGraphShowsIt(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services(`
  api: {<<: *subject, ports: ["8080:8080"], user: "1234", environment: [AUDIT]}`)
	r.script("work", "scenarios: {s: {executor: 'constant-arrival-rate', rate: 40, duration: '1m', preAllocatedVUs: 5}}", "get('/work');")
	run := r.run(entry.ExitGate, "--set", "AUDIT=1", "--base-set", "AUDIT=")
	if causes := run.verdict.Causes; len(causes) == 0 || causes[0].Name != "main.audit" || !strings.HasSuffix(causes[0].File, "main.go") || causes[0].Line == 0 {
		t.Errorf("the causes are %+v", causes)
	}
	run.wantIn("the report", run.kept("report.html"), `<p class="much-more" title="main.audit `)
	if _, err := pprof.ParseData([]byte(run.kept("run/tests/*/base.pprof"))); err != nil {
		t.Error(err)
	}
}
