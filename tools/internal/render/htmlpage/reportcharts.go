package htmlpage

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// How many margins the interval strips show on each side of zero. Beyond the
// most, one large change would squeeze all the others into a dot.
const (
	minHalfWidth = 2
	maxHalfWidth = 6
)

func findingsGrid(changes []wording.JudgedChange) Grid {
	halfWidth := float64(minHalfWidth)
	for _, c := range changes {
		if strip, ok := stripOf(c); ok {
			halfWidth = min(max(halfWidth, -strip.Low*1.05, strip.High*1.05), maxHalfWidth)
		}
	}
	table := Grid{Columns: slices.Insert(slices.Clone(wording.ChangeColumns[1:]), 4, "")}
	for _, c := range changes {
		cells := slices.Insert(wording.TextCells(c.Cells(usertext.Bare)[1:]...), 4, wording.Cell{})
		if c.Verdict != artifact.Unchanged {
			cells[3].Severity, cells[len(cells)-1].Severity = wording.OutcomeSeverity(c.Verdict), wording.OutcomeSeverity(c.Verdict)
		}
		if strip, ok := stripOf(c); ok {
			strip.HalfWidth, strip.Class = halfWidth, string(cells[3].Severity)
			cells[4].Chart = strip.SVG()
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// stripOf draws nothing without an interval: a lone dot would look like certainty.
func stripOf(c wording.JudgedChange) (chart.Interval, bool) {
	if c.Low == nil || c.High == nil || c.Margin == nil || *c.Margin <= 0 {
		return chart.Interval{}, false
	}
	low, high := *c.Low, *c.High
	if c.Verdict == artifact.Unchanged && c.RulesOut != nil {
		halfWidth := *c.RulesOut - c.Worsening()
		low, high = c.Estimate-halfWidth, c.Estimate+halfWidth
	}
	return chart.Interval{
		Description:    c.Interval() + ", against a margin of " + c.Unit.Size(*c.Margin),
		Estimate:       c.Estimate / *c.Margin,
		Low:            low / *c.Margin,
		High:           high / *c.Margin,
		HigherIsBetter: c.HigherIsBetter,
	}, true
}

func classOf(s wording.Sides, t *artifact.Test) string {
	if t == s.Base {
		return artifact.Base
	}
	return artifact.Head
}

func latencyPanels(s wording.Sides) []Panel {
	panels := []Panel{
		latencyPanel(s, "Time to first byte", "ttfb_ms", func(t *artifact.Test) *artifact.Stats { return t.TTFB }),
		latencyPanel(s, "Request duration", "duration_ms", func(t *artifact.Test) *artifact.Stats { return t.Duration }),
	}
	return slices.DeleteFunc(panels, func(p Panel) bool { return len(p.Figures.Rows) == 0 })
}

func latencyPanel(s wording.Sides, title, key string, statsOf func(*artifact.Test) *artifact.Stats) Panel {
	figures := Grid{Columns: []string{"ms", "min", "median", "mean", "p90", "p95", "p99", "max"}}
	plot := chart.Plot{
		Description: title + ", as a distribution", Width: 500, Height: 170,
		X: chart.Axis{Log: true, Format: wording.Millis}, Y: chart.Axis{Hidden: true, FromZero: true},
	}
	low, high := math.Inf(1), 0.0
	for _, t := range s.Each() {
		if stats := statsOf(t); stats != nil {
			row := wording.TextCells(usertext.Bare(t.Variant))
			for _, value := range []*float64{stats.Min, stats.Med, stats.Avg, stats.P90, stats.P95, stats.P99, stats.Max} {
				row = append(row, wording.Cell{Text: wording.IfMeasured(value, wording.PlainNumber)})
			}
			figures.Rows = append(figures.Rows, row)
		}
		if buckets := bulkOf(t.Sketches[key]); len(buckets) > 0 {
			low, high = min(low, buckets[0].X), max(high, buckets[len(buckets)-1].X)
			plot.Series = append(plot.Series, chart.Series{Name: usertext.Bare(t.Variant), Class: classOf(s, t), Points: buckets, Area: true})
		}
	}
	for i, series := range plot.Series {
		plot.Series[i].Points = chart.Density(series.Points, low, high)
	}
	return Panel{Title: title, Chart: plot.SVG(), Figures: figures}
}

// bulkOf returns a sketch's buckets above zero in order, without the slowest
// half percent, which would stretch the axis and be too low to see.
func bulkOf(encoded []byte) []chart.Point {
	decoded, err := sketch.Decode(encoded)
	if err != nil {
		return nil // the figures are shown without their chart
	}
	var buckets []chart.Point
	limit := decoded.Quantile(0.995)
	decoded.ForEach(func(value, count float64) {
		if value > 0 && value <= limit*1.01 {
			buckets = append(buckets, chart.Point{X: value, Y: count})
		}
	})
	return buckets
}

func roundPanels(s wording.Sides, changes []wording.JudgedChange) []Panel {
	if len(s.Head.Rounds) < 2 {
		return nil
	}
	var panels []Panel
	for _, c := range changes {
		// Two rows of zeros say no more than the findings do.
		if c.Base == 0 && c.Head == 0 {
			continue
		}
		title := wording.MetricLabel(c.Metric, usertext.Bare)
		plot := chart.Plot{
			Description: title + ", by round", Width: 260, Height: 130, Marks: freshStarts(s.Head),
			X: chart.Axis{Whole: true}, Y: chart.Axis{Format: wording.VocabularyOf(c.Metric, usertext.Bare).Format},
		}
		for _, t := range s.Each() {
			series := chart.Series{Name: usertext.Bare(t.Variant), Class: classOf(s, t)}
			for _, round := range t.Rounds {
				if value, ok := round.Figures[c.Metric]; ok {
					series.Points = append(series.Points, chart.Point{X: float64(round.Round), Y: value})
				}
			}
			plot.Series = append(plot.Series, series)
		}
		if svg := plot.SVG(); svg != "" {
			panels = append(panels, Panel{Title: title, Chart: svg})
		}
	}
	return panels
}

// freshStarts returns the places between rounds at which the instances were replaced.
func freshStarts(t *artifact.Test) []float64 {
	var marks []float64
	for i := 1; i < len(t.Rounds); i++ {
		if t.Rounds[i].Start != t.Rounds[i-1].Start {
			marks = append(marks, float64(t.Rounds[i].Round)-0.5)
		}
	}
	return marks
}
