package judge

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestALimitThatBaseBreaksTooStillFailsButIsNotBlamedOnHead(t *testing.T) {
	for _, baseKeepsIt := range []bool{true, false} {
		results := runOf(compared("search", 1, 16))
		for i := range results.Tests {
			test := &results.Tests[i]
			test.Passed = baseKeepsIt && test.Variant == artifact.Base
			test.Thresholds = []artifact.Threshold{{Metric: "http_req_waiting", Expression: "p(90)<1", Value: new(2.0), Passed: test.Passed}}
		}
		j := judgeIn(t, t.TempDir(), results, nil)
		if said := strings.Contains(j.note(), "base did not keep"); j.verdict.Passed || said == baseKeepsIt {
			t.Errorf("base keeps the limit: %v; the note:\n%s", baseKeepsIt, j.note())
		}
	}
}
