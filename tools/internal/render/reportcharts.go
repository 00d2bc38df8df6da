package render

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/sketch"
)

// How many margins the interval strips show on each side of zero. Beyond the
// most, one large change would squeeze all the others into a dot.
const (
	minReach = 2
	maxReach = 6
)

func findingsGrid(changes []change) grid {
	reach := float64(minReach)
	for _, c := range changes {
		if strip, ok := c.strip(); ok {
			reach = min(max(reach, -strip.Low*1.05, strip.High*1.05), maxReach)
		}
	}
	table := grid{Columns: slices.Insert(slices.Clone(changeColumns[1:]), 4, "")}
	for _, c := range changes {
		cells := slices.Insert(textCells(c.cells(bare)[1:]...), 4, gridCell{})
		if c.Verdict != artifact.Unchanged {
			cells[3].Mood, cells[len(cells)-1].Mood = outcomeMood(c.Verdict), outcomeMood(c.Verdict)
		}
		if strip, ok := c.strip(); ok {
			strip.Reach, strip.Class = reach, string(cells[3].Mood)
			cells[4].Chart = strip.SVG()
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// strip is not drawn without an interval: a lone dot would look like certainty.
func (c change) strip() (chart.Interval, bool) {
	if c.low == nil || c.high == nil || c.margin == nil || *c.margin <= 0 {
		return chart.Interval{}, false
	}
	low, high := *c.low, *c.high
	if c.Verdict == artifact.Unchanged && c.rulesOut != nil {
		halfWidth := *c.rulesOut - c.worsening()
		low, high = c.estimate-halfWidth, c.estimate+halfWidth
	}
	return chart.Interval{
		Description:    c.interval() + ", against a margin of " + c.unit.size(*c.margin),
		Estimate:       c.estimate / *c.margin,
		Low:            low / *c.margin,
		High:           high / *c.margin,
		HigherIsBetter: c.HigherIsBetter,
	}, true
}

func (s sides) classOf(t *artifact.Test) string {
	if t == s.base {
		return artifact.Base
	}
	return artifact.Head
}

func latencyPanels(s sides) []panel {
	panels := []panel{
		latencyPanel(s, "Time to first byte", "ttfb_ms", func(t *artifact.Test) *artifact.Stats { return t.TTFB }),
		latencyPanel(s, "Request duration", "duration_ms", func(t *artifact.Test) *artifact.Stats { return t.Duration }),
	}
	return slices.DeleteFunc(panels, func(p panel) bool { return len(p.Figures.Rows) == 0 })
}

func latencyPanel(s sides, title, key string, statsOf func(*artifact.Test) *artifact.Stats) panel {
	figures := grid{Columns: []string{"ms", "min", "median", "mean", "p90", "p95", "p99", "max"}}
	plot := chart.Plot{
		Description: title + ", as a distribution", Width: 500, Height: 170,
		X: chart.Axis{Log: true, Format: millis}, Y: chart.Axis{Hidden: true, FromZero: true},
	}
	low, high := math.Inf(1), 0.0
	for _, t := range s.each() {
		if stats := statsOf(t); stats != nil {
			row := textCells(bare(t.Variant))
			for _, value := range []*float64{stats.Min, stats.Med, stats.Avg, stats.P90, stats.P95, stats.P99, stats.Max} {
				row = append(row, gridCell{Text: ifMeasured(value, plainNumber)})
			}
			figures.Rows = append(figures.Rows, row)
		}
		if buckets := bulkOf(t.Sketches[key]); len(buckets) > 0 {
			low, high = min(low, buckets[0].X), max(high, buckets[len(buckets)-1].X)
			plot.Series = append(plot.Series, chart.Series{Name: bare(t.Variant), Class: s.classOf(t), Points: buckets, Area: true})
		}
	}
	for i, series := range plot.Series {
		plot.Series[i].Points = chart.Density(series.Points, low, high)
	}
	return panel{Title: title, Chart: plot.SVG(), Figures: figures}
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

func roundPanels(s sides, changes []change) []panel {
	if len(s.head.Rounds) < 2 {
		return nil
	}
	var panels []panel
	for _, c := range changes {
		// Two rows of zeros say no more than the findings do.
		if c.Base == 0 && c.Head == 0 {
			continue
		}
		title := metricLabel(c.Metric, bare)
		plot := chart.Plot{
			Description: title + ", by round", Width: 260, Height: 130, Marks: freshStarts(s.head),
			X: chart.Axis{Whole: true}, Y: chart.Axis{Format: vocabularyOf(c.Metric, bare).format},
		}
		for _, t := range s.each() {
			series := chart.Series{Name: bare(t.Variant), Class: s.classOf(t)}
			for _, round := range t.Rounds {
				if value, ok := round.Figures[c.Metric]; ok {
					series.Points = append(series.Points, chart.Point{X: float64(round.Round), Y: value})
				}
			}
			plot.Series = append(plot.Series, series)
		}
		if svg := plot.SVG(); svg != "" {
			panels = append(panels, panel{Title: title, Chart: svg})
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
