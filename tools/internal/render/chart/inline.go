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
	x := Scale{Low: -i.HalfWidth, High: i.HalfWidth, From: edge, To: width - edge}
	at := func(value float64) float64 { return x.Pixel(min(max(value, x.Low), x.High)) }

	d := NewDrawing("interval", i.Description, width, height)
	d.Add(`<title>%s</title>`, i.Description)
	left, right := "better", "worse"
	if i.HigherIsBetter {
		left, right = right, left
	}
	d.Rect(left, 0, 0, at(-1), height)
	d.Rect(right, at(1), 0, width-at(1), height)
	d.Rect("margin", at(-1), 0, at(1)-at(-1), height)
	d.Line("zero", at(0), 0, at(0), height)
	d.Add(`<g class="%s">`, i.Class)
	d.Line("span", at(i.Low), middle, at(i.High), middle)
	if i.Low < x.Low {
		d.Add(`<path d="M0 %g l7 -5 v10z"/>`, middle)
	}
	if i.High > x.High {
		d.Add(`<path d="M%g %g l-7 -5 v10z"/>`, width, middle)
	}
	d.Add(`<circle cx="%.1f" cy="%g" r="5"/></g>`, at(i.Estimate), middle)
	return d.Finish()
}

// Bar draws a share, from 0 to 1, of a table cell's width.
func Bar(class string, share float64) template.HTML {
	if !(share > 0) {
		share = 0
	}
	d := &Drawing{}
	d.Add(`<svg class="chart bar" viewBox="0 0 100 4" preserveAspectRatio="none" aria-hidden="true">`)
	d.Rect(class, 100-100*min(share, 1), 0, 100*min(share, 1), 4)
	return d.Finish()
}
