package chart

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
)

// Moment is something at one position of a Timeline.
type Moment struct {
	At    int
	Value float64
	// Description shows under the pointer.
	Description, Class string
}

// Stretch is a level that held from one position to another.
type Stretch struct {
	From, To int
	Value    float64
}

// Timeline draws a figure run by run, with its levels and what ended them.
type Timeline struct {
	Description string
	Format      func(float64) string
	// First and Last label the ends of the axis, which has Length positions.
	First, Last string
	Length      int
	Runs        []Moment
	Levels      []Stretch
	// Shifts and Breaks are drawn just before their positions, and need no Value.
	Shifts, Breaks []Moment
	// Now is a run that is not part of the history. It is drawn after all others.
	Now *Moment
}

const (
	timelineWidth, timelineHeight = 340.0, 130.0
	// maxDots keeps a long history's page small: older runs are only part of the line.
	maxDots = 200
)

// SVG draws the timeline. It is empty when no run can be drawn.
func (t Timeline) SVG() template.HTML {
	axis := Axis{Format: t.Format}
	runs := slices.DeleteFunc(slices.Clone(t.Runs), func(m Moment) bool { return !axis.Holds(m.Value) })
	if len(runs) == 0 {
		return ""
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, run := range runs {
		low, high = min(low, run.Value), max(high, run.Value)
	}
	x := Scale{Low: -0.5, High: float64(t.Length) - 0.5, From: 58, To: timelineWidth - 4}
	now := t.Now != nil && axis.Holds(t.Now.Value)
	if now {
		low, high, x.To = min(low, t.Now.Value), max(high, t.Now.Value), x.To-14
	}
	y := axis.Fit(low, high, 0.1, timelineHeight-20, 6)

	d := NewDrawing("timeline", t.Description, timelineWidth, timelineHeight)
	for _, tick := range y.Ticks(3) {
		d.Line("grid", x.From, y.Pixel(tick), timelineWidth-4, y.Pixel(tick))
		d.Text("end", x.From-6, y.Pixel(tick)+4, y.Label(tick))
	}
	d.Line("grid", x.From, y.From, timelineWidth-4, y.From)
	d.Text("start", x.From, timelineHeight-4, t.First)
	d.Text("end", x.To, timelineHeight-4, t.Last)
	drawDividers(d, "mark", t.Breaks, x, y)
	drawDividers(d, "shift", t.Shifts, x, y)
	drawRuns(d, runs, x, y)
	for _, level := range t.Levels {
		if level.To > level.From && axis.Holds(level.Value) {
			d.Line("level", x.Pixel(float64(level.From)), y.Pixel(level.Value), x.Pixel(float64(level.To)), y.Pixel(level.Value))
		}
	}
	if now {
		d.Add(`<g class="now %s"><circle cx="%g" cy="%.1f" r="3.5"><title>%s</title></circle></g>`,
			t.Now.Class, timelineWidth-8, y.Pixel(t.Now.Value), t.Now.Description)
	}
	return d.Finish()
}

func drawDividers(d *Drawing, kind string, moments []Moment, x, y Scale) {
	for _, m := range moments {
		at := x.Pixel(float64(m.At) - 0.5)
		d.Add(`<g class="%s"><title>%s</title>`, m.Class, m.Description)
		d.Line(kind, at, y.From, at, y.To)
		d.Add(`</g>`)
	}
}

func drawRuns(d *Drawing, runs []Moment, x, y Scale) {
	var path strings.Builder
	for _, run := range runs {
		fmt.Fprintf(&path, "%.1f,%.1f ", x.Pixel(float64(run.At)), y.Pixel(run.Value))
	}
	d.Add(`<g class="runs"><polyline points="%s"/>`, path.String())
	radius := min(max((x.Pixel(1)-x.Pixel(0))/2, 1.1), 2.4)
	for _, run := range runs[max(len(runs)-maxDots, 0):] {
		d.Add(`<circle cx="%.1f" cy="%.1f" r="%.1f"><title>%s</title></circle>`, x.Pixel(float64(run.At)), y.Pixel(run.Value), radius, run.Description)
	}
	d.Add(`</g>`)
}
