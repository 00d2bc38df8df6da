package judge

import (
	"encoding/json"
	"math"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func widgetOf(t *testing.T, tests ...artifact.Test) map[string]map[string]float64 {
	t.Helper()
	var report struct{ Metrics map[string]map[string]float64 }
	if err := json.Unmarshal([]byte(judgeIn(t, t.TempDir(), runOf(tests), nil).file(t, "load-performance.json")), &report); err != nil {
		t.Fatal(err)
	}
	return report.Metrics
}

func TestOneWidgetReportPoolsAllTestsAndAveragesNoPercentile(t *testing.T) {
	// The slow test is a fifth of all requests, so its median is the p90 of all.
	quick, slow := measured("quick", artifact.Head, 1, 4), measured("slow", artifact.Head, 100, 1)
	slow.RPS = new(25.0)
	for _, got := range []map[string]map[string]float64{widgetOf(t, quick, slow), widgetOf(t, slow, quick)} {
		if p90 := got["http_req_waiting"]["p(90)"]; math.Abs(p90 / *slow.TTFB.Med - 1) > 0.01 {
			t.Errorf("p90 is %g, want %g", p90, *slow.TTFB.Med)
		}
		if rate, passes := got["http_reqs"]["rate"], got["checks"]["passes"]; rate != 1000.0/16 || passes != 1000 {
			t.Errorf("got %g requests a second and %g passed checks", rate, passes)
		}
	}

	slow.Sketches = nil
	if got := widgetOf(t, quick, slow)["http_req_waiting"]; got != nil {
		t.Errorf("without one test's sketch, got %v", got)
	}
}
