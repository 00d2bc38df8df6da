package tables

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func completionsTest() artifact.Test {
	return artifact.Test{
		Name: "v2_code_completions", Variant: artifact.Head, Passed: true,
		TargetRPS: new(2.0), RPS: new(1.9712), SuccessRate: new(1.0), Requests: new(int64(100)),
		TTFB: &artifact.Stats{Avg: new(11.771), P90: new(15.468), P95: new(17.0)},
		Thresholds: []artifact.Threshold{
			{Metric: "http_req_waiting", Expression: "p(90)<100"},
			{Metric: "http_req_waiting{scenario:load_test}", Expression: "p(90) < 25", Value: new(15.468)},
			{Metric: "http_req_waiting{name:ping}", Expression: "p(90)<3", Value: new(1.0)},
			{Metric: "http_reqs", Expression: "rate>=1.6"},
			{Metric: "http_req_failed", Expression: "rate<=0.01"},
		},
	}
}

func tableText(t *testing.T, colour bool, tests ...artifact.Test) string {
	t.Helper()
	var rows []artifact.Row
	for _, test := range tests {
		rows = append(rows, Row(&test))
	}
	var out strings.Builder
	if err := Results(&out, rows, colour); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTableShowsFiguresBesideTheLimitsInForce(t *testing.T) {
	want := "" +
		"| NAME                | RPS | RPS RESULT      | TTFB AVG | TTFB P90       | REQ STATUS | RESULT |\n" +
		"| v2_code_completions | 2   | 1.97 (> 1.60/s) | 11.77    | 15.47 (< 25ms) | 100%       | Passed |\n"
	if got := tableText(t, false, completionsTest()); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := tableText(t, true, completionsTest()); got != strings.Replace(want, "Passed", "\x1b[32mPassed\x1b[0m", 1) {
		t.Errorf("in colour: %q", got)
	}
}

func TestTableKeepsNamesInTheirColumn(t *testing.T) {
	want := "" +
		"| NAME        | RPS | RPS RESULT | TTFB AVG | TTFB P90 | REQ STATUS | RESULT       |\n" +
		"| a¦b c [31m! | -   | -          | -        | -        | -          | FAILED       |\n" +
		"| 検索        | -   | -          | -        | -        | -          | Not measured |\n"
	if got := tableText(t, false, artifact.Test{Name: "a|b\nc\x1b[31m!"}, artifact.Test{Name: "検索", NotMeasured: "why"}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRowNeverRoundsSuccessUp(t *testing.T) {
	for rate, want := range map[float64]string{0.99996: "99.99%", 1 - 1e-15: "99.99%", 0.98999: "98.99%", 0.57: "57%", 0: "0%"} {
		if got := Row(&artifact.Test{SuccessRate: &rate}).ReqStatus; got != want {
			t.Errorf("%v: got %s, want %s", rate, got, want)
		}
	}
}
