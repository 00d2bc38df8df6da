package timer

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
)

func FuzzEveryLineIsAccountedFor(f *testing.F) {
	const step = `,"pipeline_step_gitlab_ci_pipeline_chain_seed_duration_s":`
	for _, value := range []string{
		`4.5`, `"4.5"`, `0`, `5e-324`, `-1`, `1e999`, `"NaN"`, `null`, `[4]`,
		`{"count":2,"max":3,"sum":5}`, `{"count":2,"min":1,"max":3,"avg":2}`, `{"count":1e300,"avg":1e300}`, `{"sum":{"sum":1}}`,
	} {
		f.Add([]byte(`{"class":"`+loggerClass+`","time":"2026-03-02T10:00:00Z","project_id":7,"`+totalKey+`":`+value+step+"9}\n{"), false)
		f.Add([]byte(`{"time":"0000-01-01T00:00:00+23:00","meta.project":"\ud800","`+serviceKey+`":3`+step+value+"}"), true)
	}
	f.Fuzz(func(t *testing.T, log []byte, compared bool) {
		r := &logReader{logsFlags: &logsFlags{Projects: 1}, before: newPeriod(), after: newPeriod()}
		if compared {
			r.Before, r.before = []string{"-"}, r.after
		}
		counts, err := jsonlog.Read(bytes.NewReader(log), func(object jsonlog.Object) bool { return r.take(object, r.after) })
		created := int(r.after.total.Count())
		if sum := created + r.lint + r.unsaved + r.otherClass + counts.Broken; sum != counts.Lines {
			t.Fatalf("%d of %d lines are accounted for", sum, counts.Lines)
		}
		if err != nil || created == 0 {
			return
		}
		var results artifact.Results
		r.report(&results)
		if _, err := json.Marshal(results); err != nil {
			t.Fatal(err)
		}
		for _, test := range results.Tests {
			if d := test.Duration; !slices.IsSorted([]float64{0, *d.Min, *d.Med, *d.P95, *d.P99, *d.Max}) {
				t.Fatalf("%s: min %v, p50 %v, p95 %v, p99 %v, max %v", test.Name, *d.Min, *d.Med, *d.P95, *d.P99, *d.Max)
			}
		}
	})
}
