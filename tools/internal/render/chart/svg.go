// Package chart draws small charts as inline SVG that needs no script, font or
// network. It knows nothing of cperf's records. Shapes carry classes, not
// colours, so that a page can theme them; all text is escaped.
package chart

import (
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"strings"
)

//go:embed chart.css
var css string

// CSS styles the charts. The page defines --line, --muted and --card, and gives
// a color to each class that it puts on a series.
func CSS() template.CSS { return template.CSS(css) }

// Drawing is an SVG element under construction.
type Drawing struct{ svg strings.Builder }

// NewDrawing opens an element. Its kind is a class, and its description is what a screen reader says.
func NewDrawing(kind, description string, width, height float64) *Drawing {
	d := &Drawing{}
	d.Add(`<svg class="chart %s" viewBox="0 0 %g %g" role="img" aria-label="%s">`, kind, width, height, description)
	return d
}

// Add appends markup, and escapes every string among the arguments.
func (d *Drawing) Add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(&d.svg, format, args...)
}

// Line draws a line between two pixels.
func (d *Drawing) Line(class string, x1, y1, x2, y2 float64) {
	d.Add(`<line class="%s" x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f"/>`, class, x1, y1, x2, y2)
}

// Rect draws a rectangle from its top left corner.
func (d *Drawing) Rect(class string, x, y, width, height float64) {
	d.Add(`<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>`, class, x, y, width, height)
}

// Text writes a label. The anchor is start, middle or end.
func (d *Drawing) Text(anchor string, x, y float64, text string) {
	d.Add(`<text text-anchor="%s" x="%.1f" y="%.1f">%s</text>`, anchor, x, y, text)
}

// Finish closes the element.
func (d *Drawing) Finish() template.HTML { return template.HTML(d.svg.String() + "</svg>") }
