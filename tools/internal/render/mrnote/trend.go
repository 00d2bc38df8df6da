package mrnote

import (
	"math"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// minSparkRange is the least range of a sparkline, as a share of its level, so that
// ordinary noise looks flat.
const minSparkRange = 0.3

func sparkline(values []float64) string {
	if len(values) == 0 {
		return wording.NoFigure
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := slices.Min(values), slices.Max(values)
	height := max(high-low, minSparkRange*math.Abs(low))
	var line strings.Builder
	for _, value := range values {
		bar := 0
		if share := (value - low) / height; share > 0 {
			bar = int(math.Round(min(share, 1) * float64(len(bars)-1)))
		}
		line.WriteRune(bars[bar])
	}
	return line.String()
}

// trendPart shows each test's leading metrics, after any metric that has moved.
func trendPart(v *artifact.Verdict) notePart {
	if v.History == nil {
		return notePart{}
	}
	var moved, steady []string
	shown := map[string]bool{}
	worse := 0
	for _, t := range v.History.Trends {
		cells := []string{markdown.CodeSpan(t.Test), wording.MetricLabel(t.Metric, markdown.CodeSpan), sparkline(t.Recent)}
		for _, cell := range wording.LevelCells(t.Trend, markdown.CodeSpan) {
			cells = append(cells, cell.Text)
		}
		switch {
		case t.Drift != nil || len(t.ChangePoints) > 0:
			moved = append(moved, markdown.Row(cells...))
		case !shown[t.Test] || t.Metric == artifact.MetricTTFBMed:
			steady = append(steady, markdown.Row(cells...))
		}
		if shown[t.Test] = true; t.Drift != nil && t.Drift.Worse {
			worse++
		}
	}
	// A summary is HTML, where a branch's name could not be kept as code.
	summary := "Trend over " + wording.Counted(v.History.Runs, "stored run")
	if worse > 0 {
		summary += ": " + wording.Counted(worse, "metric") + " drifted for the worse"
	}
	before := wording.TrendTitle(v.History.Branch, markdown.CodeSpan) + ", without this change. It does not affect the gate.\n\n" +
		markdown.Header(append([]string{"Test", "Metric", "Newest runs"}, wording.LevelColumns...)...)
	return foldedPart(detail, summary, before, append(moved, steady...))
}
