package summarizer

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

const unpaired = `
Changes from base, as a single unpaired sample. One run a side cannot tell a
change from noise; cperf run measures both in paired rounds, and can.

`

// showChanges sets two runs side by side. It gives no interval, and so no verdict but inconclusive.
func showChanges(w io.Writer, base, head *artifact.Test) error {
	before, after := figures(base), figures(head)
	either := maps.Clone(before)
	maps.Copy(either, after)
	var rows []tables.ComparisonRow
	for _, metric := range slices.Sorted(maps.Keys(either)) {
		row := tables.ComparisonRow{Name: head.Name, Metric: metric, Old: before[metric], New: after[metric], Verdict: string(artifact.Inconclusive)}
		switch {
		case row.New == nil || head.NotMeasured != "":
			row.Verdict = string(artifact.NotMeasured)
		case row.Old == nil || base.NotMeasured != "":
			row.Verdict = string(artifact.NoBaseline)
		case *row.Old != 0:
			row.ChangePct = new((*row.New - *row.Old) / *row.Old * 100)
		}
		rows = append(rows, row)
	}
	if _, err := fmt.Fprint(w, unpaired); err != nil {
		return err
	}
	return tables.ComparisonTable(w, slices.Values(rows), false)
}

// figures returns what was measured, by name. Of the metrics beyond HTTP it takes
// the trends and rates, which do not depend on how long the run was.
func figures(test *artifact.Test) map[string]*float64 {
	all := map[string]*float64{artifact.MetricRPS: test.RPS}
	if test.SuccessRate != nil {
		all[artifact.MetricSuccess] = new(*test.SuccessRate * 100)
	}
	for name, s := range map[string]*artifact.Stats{"ttfb": test.TTFB, "duration": test.Duration} {
		if s != nil {
			for stat, value := range map[string]*float64{"avg": s.Avg, "med": s.Med, "p90": s.P90, "p95": s.P95, "p99": s.P99} {
				all[name+"_"+stat+"_ms"] = value
			}
		}
	}
	shown := map[string][]string{stream.Trend: {"med", "p95"}, stream.Rate: {"rate"}}
	for name, metric := range test.Metrics {
		for _, stat := range shown[metric.Type] {
			if value, ok := metric.Values[stat]; ok {
				all[name+" "+stat] = &value
			}
		}
	}
	maps.DeleteFunc(all, func(_ string, value *float64) bool { return value == nil })
	return all
}
