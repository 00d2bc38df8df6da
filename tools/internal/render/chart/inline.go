package chart

import "html/template"

// Interval is an estimate and its bounds, counted in margins, as a strip that
// fits a table's cell. Strips of the same HalfWidth line up.
type Interval struct {
	Description, Class  string
	Estimate, Low, High float64
	// HalfWidth is how many margins the strip shows on each side of zero. What lies
	// further out is drawn at the edge, with an arrow.
	HalfWidth float64
	// HigherIsBetter puts the shading of the worse side on the left.
	HigherIsBetter bool
}

// SVG draws the strip.
func (i Interval) SVG() template.HTML {
	const width, height, edge, middle = 220.0, 24.0, 8.0, 12.0
	x := scale{low: -i.HalfWidth, high: i.HalfWidth, from: edge, to: width - edge}
	at := func(value float64) float64 { return x.pixel(min(max(value, x.low), x.high)) }

	d := newDrawing("interval", i.Description, width, height)
	d.add(`<title>%s</title>`, i.Description)
	left, right := "better", "worse"
	if i.HigherIsBetter {
		left, right = right, left
	}
	d.rect(left, 0, 0, at(-1), height)
	d.rect(right, at(1), 0, width-at(1), height)
	d.rect("margin", at(-1), 0, at(1)-at(-1), height)
	d.line("zero", at(0), 0, at(0), height)
	d.add(`<g class="%s">`, i.Class)
	d.line("span", at(i.Low), middle, at(i.High), middle)
	if i.Low < x.low {
		d.add(`<path d="M0 %g l7 -5 v10z"/>`, middle)
	}
	if i.High > x.high {
		d.add(`<path d="M%g %g l-7 -5 v10z"/>`, width, middle)
	}
	d.add(`<circle cx="%.1f" cy="%g" r="5"/></g>`, at(i.Estimate), middle)
	return d.finish()
}

// Bar draws a share, from 0 to 1, of a table cell's width.
func Bar(class string, share float64) template.HTML {
	if !(share > 0) {
		share = 0
	}
	d := &drawing{}
	d.add(`<svg class="chart bar" viewBox="0 0 100 4" preserveAspectRatio="none" aria-hidden="true">`)
	d.rect(class, 100-100*min(share, 1), 0, 100*min(share, 1), 4)
	return d.finish()
}
