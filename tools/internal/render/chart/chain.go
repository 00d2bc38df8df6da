package chart

import (
	"html/template"
	"math"
	"unicode/utf8"
)

// Link is one position of a Chain.
type Link struct {
	// Label goes under the axis, and Description shows under the pointer.
	Label, Description, Class string
	// Ratio is the level as a multiple of the level where its line began. Zero
	// draws nothing.
	Ratio float64
	// Low and High bound Ratio. Both are zero if there is no interval.
	Low, High float64
	// Begins starts a new line. Any other link is joined to the last one drawn,
	// with dashes if positions lie between them.
	Begins bool
	// Gap shades the position.
	Gap bool
}

// Chain draws ratios at named positions, on a logarithmic scale around one.
type Chain struct {
	Description string
	Format      func(ratio float64) string
	Links       []Link
}

const (
	chainWidth, chainHeight = 340.0, 140.0
	// leastHalfWidth keeps noise from filling the chart; mostHalfWidth keeps one loose
	// interval from flattening it.
	leastHalfWidth, mostHalfWidth = 1.1, 1.5
	labelRuneWidth                = 6.2
	maxLabelRunes                 = 14
)

// SVG draws the chain.
func (c Chain) SVG() template.HTML {
	x := scale{low: -0.5, high: float64(len(c.Links)) - 0.5, from: 44, to: chainWidth - 4}
	y := c.ratios()
	d := newDrawing("chain", c.Description, chainWidth, chainHeight)
	for _, tick := range y.ticks(4) {
		d.line("grid", x.from, y.pixel(tick), x.to, y.pixel(tick))
		d.text("end", x.from-6, y.pixel(tick)+4, y.label(tick))
	}
	d.line("zero", x.from, y.pixel(1), x.to, y.pixel(1))
	c.drawLabels(d, x)
	c.drawLines(d, x, y)
	for i, link := range c.Links {
		link.draw(d, float64(i), x, y)
	}
	return d.finish()
}

func (c Chain) ratios() scale {
	axis := Axis{Format: c.Format, Log: true}
	low, high := 1/leastHalfWidth, leastHalfWidth
	for _, link := range c.Links {
		if !axis.holds(link.Ratio) {
			continue
		}
		low, high = min(low, link.Ratio), max(high, link.Ratio)
		if link.High > 0 {
			low, high = min(low, max(link.Low, link.Ratio/mostHalfWidth)), max(high, min(link.High, link.Ratio*mostHalfWidth))
		}
	}
	return axis.fit(low, high, 0.06, chainHeight-20, 8)
}

// drawLabels writes as many labels as fit, counting back from the last.
func (c Chain) drawLabels(d *drawing, x scale) {
	longest := 0
	for _, link := range c.Links {
		longest = max(longest, min(utf8.RuneCountInString(link.Label), maxLabelRunes))
	}
	every := int(math.Ceil((float64(longest)*labelRuneWidth + 2) / (x.pixel(1) - x.pixel(0))))
	for i := len(c.Links) - 1; i >= 0; i -= every {
		label := []rune(c.Links[i].Label)
		if len(label) > maxLabelRunes {
			label = append(label[:maxLabelRunes-1], '…')
		}
		centre := min(x.pixel(float64(i)), chainWidth-float64(len(label))*labelRuneWidth/2)
		d.text("middle", centre, chainHeight-4, string(label))
	}
}

func (c Chain) drawLines(d *drawing, x, y scale) {
	last := -1
	for i, link := range c.Links {
		if !y.holds(link.Ratio) {
			continue
		}
		switch at := float64(i); {
		case last < 0:
		case link.Begins:
			d.line("mark", x.pixel(at-0.5), y.from, x.pixel(at-0.5), y.to)
		case last < i-1:
			d.line("step bridge", x.pixel(float64(last)), y.pixel(c.Links[last].Ratio), x.pixel(at), y.pixel(link.Ratio))
		default:
			d.line("step", x.pixel(at-1), y.pixel(c.Links[last].Ratio), x.pixel(at), y.pixel(link.Ratio))
		}
		last = i
	}
}

func (l Link) draw(d *drawing, at float64, x, y scale) {
	d.add(`<g class="%s"><title>%s</title>`, l.Class, l.Description)
	if l.Gap {
		d.rect("margin", x.pixel(at-0.3), y.to, x.pixel(0.6)-x.pixel(0), y.from-y.to)
	}
	if y.holds(l.Ratio) {
		if l.High > 0 {
			d.line("whisker", x.pixel(at), y.pixel(max(l.Low, y.low)), x.pixel(at), y.pixel(min(l.High, y.high)))
		}
		class := "link"
		if l.Begins {
			class = "origin"
		}
		d.add(`<circle class="%s" cx="%.1f" cy="%.1f" r="3"/>`, class, x.pixel(at), y.pixel(l.Ratio))
	}
	d.add(`</g>`)
}
