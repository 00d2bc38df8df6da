package summary

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const successHeld = "http_req_failed rate<=0.01 default: held"

func wantOutcomes(t *testing.T, test *artifact.Test, passed bool, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, outcomes(test)); diff != "" || test.Passed != passed {
		t.Errorf("passed is %v\n%s", test.Passed, diff)
	}
}

func TestNoDataIsNotAPassButASilentCounterIsZero(t *testing.T) {
	f := newFixture(t)
	f.test.Thresholds = map[string][]string{
		checks: {"rate>=0.9"}, droppedIterations: {"count==0", "rate<1"}, "errors": {"count<1", "rate<1", "count>0"},
		"http_req_duration{name:typo}": {"p(95)<1"}, "http_req_duration{name:http://placeholder/a}": {"max==5"},
	}
	f.launch(hundred())
	wantOutcomes(t, f.head(), false, "checks rate>=0.9: no data", "dropped_iterations count==0: held", "dropped_iterations rate<1: held",
		"errors count<1: held", "errors rate<1: held", "errors count>0: broken",
		"http_req_duration{name:http://placeholder/a} max==5: held", "http_req_duration{name:typo} p(95)<1: no data", successHeld)
}

func TestTheSuccessRule(t *testing.T) {
	judge := func(failures int, own map[string][]string, set *float64) *artifact.Test {
		f := newFixture(t)
		f.test.Thresholds, f.test.Policy.Limits.SuccessRate = own, set
		f.launch(new(samples).steady(0, 100-failures, 0.01, 5, 0).steady(0, failures, 0.01, 5, 0, failing, "name=flaky"))
		return f.head()
	}
	wantOutcomes(t, judge(1, nil, nil), true, successHeld)
	wantOutcomes(t, judge(2, nil, nil), false, "http_req_failed rate<=0.01 default: broken")
	wantOutcomes(t, judge(10, nil, new(0.9)), true, "http_req_failed rate<=0.1 cperf.yml: held")
	wantOutcomes(t, judge(10, map[string][]string{httpFailed: {"rate<0.2"}}, nil), true, "http_req_failed rate<0.2: held")
	wantOutcomes(t, judge(10, map[string][]string{"http_req_failed{name:flaky}": {"rate<=1"}}, nil), true,
		"http_req_failed{name:flaky} rate<=1: held", successHeld)
	wantOutcomes(t, judge(10, map[string][]string{"http_req_failed{name:" + baseURL + "/a}": {"rate<0.2"}}, nil), false,
		"http_req_failed{name:"+baseURL+"/a} rate<0.2: held", "http_req_failed rate<=0.01 default: broken")
}

func TestCPTsExports(t *testing.T) {
	f := newFixture(t, artifact.Scenario{Name: "cold", Warmup: true}, artifact.Scenario{Name: "load"})
	f.test.TargetRPS, f.test.TTFBLimitMs = new(2.0), new(25.0)
	f.test.Thresholds = map[string][]string{"http_reqs{scenario:load}": {"rate>=2"}}
	f.launch(new(samples).steady(0, 3, 1, 900, 0, "scenario=cold").steady(10, 5, 1.015, 15, 1000).steady(10, 5, 1.015, 15, 1000))
	wantOutcomes(t, f.head(), true, "http_reqs rate>=1.6 RPS_THRESHOLD: held", "http_req_waiting p(90)<25 TTFB_THRESHOLD: held", successHeld)

	f.test.Policy.Limits.RPSShare = new(1.0)
	f.test.Thresholds["http_req_waiting{scenario:load}"] = []string{"p(90)<20"}
	f.test.Thresholds["http_req_waiting{scenario:cold}"] = []string{"min==900"}
	wantOutcomes(t, f.head(), false, "http_req_waiting{scenario:cold} min==900: held", "http_req_waiting{scenario:load} p(90)<20: held",
		"http_reqs rate>=2 RPS_THRESHOLD: broken", successHeld)
}

func TestAShortenedRunFailsNoLimitThatNeedsTheWholeScript(t *testing.T) {
	f := newFixture(t, artifact.Scenario{Name: "warmup", Warmup: true}, arrivals(100, time.Minute))
	f.test.Thresholds = map[string][]string{
		httpReqs: {"count==6000", "count<50"}, "vus": {"value>10"}, "http_reqs{scenario:warmup}": {"count>1"}, "checks{group:::setup}": {"rate>0"},
	}
	f.paced(hundred(), 1)
	wantOutcomes(t, f.head(), false, "http_reqs count<50: broken", successHeld)
	wantWarning(t, f.head(), "count==6000 on http_reqs was not checked")
}

func TestALoopedScriptKeepsItsLimitOnACount(t *testing.T) {
	f := newFixture(t, artifact.Scenario{Name: "load", Executor: "shared-iterations", Iterations: 10})
	f.test.Thresholds = map[string][]string{httpReqs: {"count<=10"}}
	f.paced(hundred(), 1)
	wantOutcomes(t, f.head(), true, "http_reqs count<=10: held", successHeld)
}

func TestK6sOwnFailureIsNotLost(t *testing.T) {
	const lost = "thresholds as k6 evaluated them k6: broken"
	f := newFixture(t)
	f.launch(hundred()).ExitCode = exitThresholds
	wantOutcomes(t, f.head(), false, lost, successHeld)

	f = newFixture(t, arrivals(100, time.Minute))
	launch := f.launch(hundred().steady(0, 1, 0, 900, 0, "group=::setup"))
	launch.ExitCode = exitThresholds
	wantOutcomes(t, f.head(), true, successHeld)

	launch.Ended = at(2)
	wantOutcomes(t, f.head(), false, lost, successHeld)
	wantWarning(t, f.head(), "abortOnFail")
	near(t, "the rate until the abort", f.head().RPS, 100, 0.01)
}
