package chart

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
)

// Point is one value of a series.
type Point struct{ X, Y float64 }

// Series is a line through points, in their order.
type Series struct {
	Name string
	// Class is the CSS class that gives the series its colour.
	Class  string
	Points []Point
	// Area fills the space below the line. Otherwise each point gets a dot,
	// which shows its value under the pointer.
	Area bool
}

// Plot is a line chart.
type Plot struct {
	// Description is what a screen reader says.
	Description   string
	Width, Height float64
	X, Y          Axis
	Series        []Series
	// Marks are the X values that get a dashed line.
	Marks []float64
}

// SVG draws the plot. It is empty when no point can be drawn.
func (p Plot) SVG() template.HTML {
	low, high := Point{math.Inf(1), math.Inf(1)}, Point{math.Inf(-1), math.Inf(-1)}
	for _, series := range p.Series {
		for _, point := range p.drawable(series) {
			low, high = Point{min(low.X, point.X), min(low.Y, point.Y)}, Point{max(high.X, point.X), max(high.Y, point.Y)}
		}
	}
	if low.X > high.X {
		return ""
	}
	left := 62.0
	if p.Y.Hidden {
		left = 16
	}
	x := p.X.Fit(low.X, high.X, 0.02, left, p.Width-16)
	y := p.Y.Fit(low.Y, high.Y, 0.1, p.Height-22, 8)

	d := NewDrawing("plot", p.Description, p.Width, p.Height)
	drawGrid(d, x, y)
	for _, mark := range p.Marks {
		if mark >= x.Low && mark <= x.High {
			d.Line("mark", x.Pixel(mark), y.From, x.Pixel(mark), y.To)
		}
	}
	for _, series := range p.Series {
		series.Points = p.drawable(series)
		series.draw(d, x, y)
	}
	return d.Finish()
}

func (p Plot) drawable(series Series) []Point {
	return slices.DeleteFunc(slices.Clone(series.Points), func(point Point) bool { return !p.X.Holds(point.X) || !p.Y.Holds(point.Y) })
}

func drawGrid(d *Drawing, x, y Scale) {
	for _, tick := range y.Ticks(3) {
		d.Line("grid", x.From, y.Pixel(tick), x.To, y.Pixel(tick))
		d.Text("end", x.From-6, y.Pixel(tick)+4, y.Label(tick))
	}
	for _, tick := range x.Ticks(5) {
		top := y.From
		if y.Hidden {
			top = y.To
		}
		d.Line("grid", x.Pixel(tick), top, x.Pixel(tick), y.From+4)
		d.Text("middle", x.Pixel(tick), y.From+17, x.Label(tick))
	}
	d.Line("grid", x.From, y.From, x.To, y.From)
}

func (s Series) draw(d *Drawing, x, y Scale) {
	if len(s.Points) == 0 {
		return
	}
	var path strings.Builder
	for _, point := range s.Points {
		fmt.Fprintf(&path, "%.1f,%.1f ", x.Pixel(point.X), y.Pixel(point.Y))
	}
	d.Add(`<g class="%s"><polyline points="%s"/>`, s.Class, path.String())
	if s.Area {
		first, last := s.Points[0], s.Points[len(s.Points)-1]
		d.Add(`<polygon points="%.1f,%.1f %s%.1f,%.1f"><title>%s</title></polygon>`,
			x.Pixel(first.X), y.From, path.String(), x.Pixel(last.X), y.From, s.Name)
	} else {
		for _, point := range s.Points {
			d.Add(`<circle cx="%.1f" cy="%.1f" r="2.4"><title>%s, %s: %s</title></circle>`,
				x.Pixel(point.X), y.Pixel(point.Y), s.Name, x.Label(point.X), y.Label(point.Y))
		}
	}
	d.Add(`</g>`)
}
