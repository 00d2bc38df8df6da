package summary

import (
	"encoding/json"
	"errors"
	"fmt"
	nethttp "net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// runK6 runs a script against a server that fails on /bad, and returns how many
// requests the server saw. k6's summary and CSV stream are left in the fixture.
func (f *fixture) runK6(options map[string]any, script string) int64 {
	var served atomic.Int64
	server := httptest.NewServer(nethttp.HandlerFunc(func(w nethttp.ResponseWriter, r *nethttp.Request) {
		if served.Add(1); r.URL.Path == "/bad" {
			w.WriteHeader(nethttp.StatusInternalServerError)
		}
	}))
	defer server.Close()
	options["thresholds"] = f.test.Thresholds
	encoded, _ := json.Marshal(options) // plain maps always encode
	f.write("script.js", fmt.Appendf(nil, "import http from 'k6/http';\nconst base = %q;\nexport const options = %s;\n%s", server.URL, encoded, script))

	k6 := exec.CommandContext(f.t.Context(), testenv.Tool(f.t, "k6"), "run", "--quiet", "--address", "", "--out", "json=samples.json.gz",
		"--out", "csv=samples.csv", "--summary-export", "export.json", "--summary-trend-stats", "avg,min,med,max,p(90),p(95),p(99)", "script.js")
	k6.Dir, k6.Env = f.dir, []string{"HOME=" + f.dir, "K6_NO_USAGE_REPORT=true", "K6_AUTO_EXTENSION_RESOLUTION=false"}
	output, err := k6.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitThresholds) {
		f.t.Fatalf("%v\n%s", err, output)
	}
	launch := f.launch()
	launch.Samples, launch.BaseURL, launch.ExitCode = []string{"samples.json.gz"}, server.URL, k6.ProcessState.ExitCode()
	return served.Load()
}

func (f *fixture) file(name string) *artifact.Test {
	file, err := os.Open(filepath.Join(f.dir, name))
	if err != nil {
		f.t.Fatal(err)
	}
	defer file.Close()
	test, err := File(name, file, Known{})
	if err != nil {
		f.t.Fatal(err)
	}
	return &test
}

func TestFiguresAndThresholdsEqualRealK6s(t *testing.T) {
	f := newFixture(t)
	f.test.Thresholds = map[string][]string{
		httpDuration: {"p(99.9) < 60000", "min>60000"}, httpReqs: {"count===1500", "count!=1500", "rate>0.1"},
		`http_reqs{name : "a b:c" , status:200}`: {"count==750"}, "http_req_failed{group:::one two}": {"rate==0"},
		checks: {"rate>=0.5", "rate>0.5"}, "depth": {"value==7"}, "never": {"count<1", "rate<1"}, droppedIterations: {"count==0"},
		"size": {"med==200", "p(95)<=300", "p(33.3)<200", "avg>200", "max<300"},
	}
	served := f.runK6(map[string]any{"vus": 3, "iterations": 750}, `
		import { check, group } from 'k6';
		import exec from 'k6/execution';
		import { Counter, Gauge, Trend } from 'k6/metrics';
		const size = new Trend('size'), depth = new Gauge('depth'), never = new Counter('never');
		export default function () {
			const i = exec.scenario.iterationInTest;
			group('one two', () => http.get(base + '/ok', { tags: { name: 'a b:c' } }));
			check(http.get(base + (i % 2 ? '/bad' : '/ok?a=1&b=2')), { fine: (r) => r.status === 200 });
			size.add(100 * (1 + i % 3));
			depth.add(7);
		}`)
	own, ours := f.file("export.json"), f.head()
	within := cmpopts.EquateApprox(0.01, 1e-5)
	for name, got := range map[string]*artifact.Test{"run": ours, "JSON": f.file("samples.json.gz"), "CSV": f.file("samples.csv")} {
		figures := func(x *artifact.Test) []any {
			return []any{x.SuccessRate, x.TTFB, x.Duration, x.Checks, x.Metrics["size"]}
		}
		if diff := cmp.Diff(figures(own), figures(got), within); diff != "" || *got.Requests != served {
			t.Errorf("%s: %d of %d requests\n%s", name, *got.Requests, served, diff)
		}
	}
	if diff := cmp.Diff(outcomes(own), outcomes(ours), cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" || len(ours.Thresholds) != 19 {
		t.Errorf("%q\n%s", outcomes(ours), diff)
	}
	var names []string
	for _, name := range ours.Names {
		names = append(names, fmt.Sprint(name.Name, " ", name.Requests, " ", *name.SuccessRate))
	}
	if diff := cmp.Diff([]string{"a b:c 750 1", "GET /bad 375 0", "GET /ok?a={}&b={} 375 1"}, names); diff != "" {
		t.Error(diff)
	}
}

func TestRealK6sWarmupSetupAndTeardownAreLeftOut(t *testing.T) {
	f := newFixture(t, artifact.Scenario{Name: "warmup", Warmup: true}, arrivals(20, time.Second))
	f.test.Thresholds = map[string][]string{httpFailed: {"rate==0"}, "http_reqs{group:::teardown}": {"count==1"}, "http_reqs{scenario:warmup}": {"count==3"}}
	served := f.runK6(map[string]any{"scenarios": map[string]any{
		"warmup": map[string]any{"executor": "shared-iterations", "iterations": 3, "exec": "teardown"},
		"load":   map[string]any{"executor": "constant-arrival-rate", "rate": 20, "duration": "1s", "preAllocatedVUs": 25, "startTime": "300ms"},
	}}, `
		import { group } from 'k6';
		export function setup() { group('login', () => http.get(base + '/bad')); }
		export function teardown() { http.get(base + '/bad'); }
		export default function () { http.get(base + '/ok'); }`)
	head := f.head()
	if !head.Passed || *head.Requests != served-5 || f.launches[0].ExitCode != exitThresholds {
		t.Errorf("%d of %d requests: %q", *head.Requests, served, outcomes(head))
	}
	near(t, "the window", head.MeasuredS, 1.025, 0.026)
}

func TestRealK6ExitsZeroWhenEveryIterationThrows(t *testing.T) {
	f := newFixture(t)
	f.test.Thresholds = map[string][]string{checks: {"rate>0.9"}}
	f.runK6(map[string]any{"iterations": 2}, `export default function () { throw new Error('boom'); }`)
	for _, got := range []*artifact.Test{f.head(), f.file("export.json"), f.file("samples.json.gz"), f.file("samples.csv")} {
		if got.Passed || got.NotMeasured != noWork || got.Requests != nil || f.launches[0].ExitCode != 0 {
			t.Errorf("got %+v", got)
		}
	}
}
