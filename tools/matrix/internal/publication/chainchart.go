package publication

import (
	"html/template"
	"math"
	"unicode/utf8"

	"gitlab.com/cperf/cperf/tools/internal/render/chart"
)

// chainPoint is one position of a chainChart.
type chainPoint struct {
	// Label goes under the axis, and Description shows under the pointer.
	Label, Description, Class string
	// Ratio is the level as a multiple of the level where its line began. Zero
	// draws nothing.
	Ratio float64
	// Low and High bound Ratio. Both are zero if there is no interval.
	Low, High float64
	// Begins starts a new line. Any other point is joined to the last one drawn,
	// with dashes if positions lie between them.
	Begins bool
	// Gap shades the position.
	Gap bool
}

// chainChart draws ratios at named positions, on a logarithmic scale around one.
type chainChart struct {
	Description string
	Format      func(ratio float64) string
	Points      []chainPoint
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
func (c chainChart) SVG() template.HTML {
	x := chart.Scale{Low: -0.5, High: float64(len(c.Points)) - 0.5, From: 44, To: chainWidth - 4}
	y := c.ratios()
	d := chart.NewDrawing("chain", c.Description, chainWidth, chainHeight)
	for _, tick := range y.Ticks(4) {
		d.Line("grid", x.From, y.Pixel(tick), x.To, y.Pixel(tick))
		d.Text("end", x.From-6, y.Pixel(tick)+4, y.Label(tick))
	}
	d.Line("zero", x.From, y.Pixel(1), x.To, y.Pixel(1))
	c.drawLabels(d, x)
	c.drawLines(d, x, y)
	for i, point := range c.Points {
		point.draw(d, float64(i), x, y)
	}
	return d.Finish()
}

func (c chainChart) ratios() chart.Scale {
	axis := chart.Axis{Format: c.Format, Log: true}
	low, high := 1/leastHalfWidth, leastHalfWidth
	for _, point := range c.Points {
		if !axis.Holds(point.Ratio) {
			continue
		}
		low, high = min(low, point.Ratio), max(high, point.Ratio)
		if point.High > 0 {
			low, high = min(low, max(point.Low, point.Ratio/mostHalfWidth)), max(high, min(point.High, point.Ratio*mostHalfWidth))
		}
	}
	return axis.Fit(low, high, 0.06, chainHeight-20, 8)
}

// drawLabels writes as many labels as fit, counting back from the last.
func (c chainChart) drawLabels(d *chart.Drawing, x chart.Scale) {
	longest := 0
	for _, point := range c.Points {
		longest = max(longest, min(utf8.RuneCountInString(point.Label), maxLabelRunes))
	}
	every := int(math.Ceil((float64(longest)*labelRuneWidth + 2) / (x.Pixel(1) - x.Pixel(0))))
	for i := len(c.Points) - 1; i >= 0; i -= every {
		label := []rune(c.Points[i].Label)
		if len(label) > maxLabelRunes {
			label = append(label[:maxLabelRunes-1], '…')
		}
		centre := min(x.Pixel(float64(i)), chainWidth-float64(len(label))*labelRuneWidth/2)
		d.Text("middle", centre, chainHeight-4, string(label))
	}
}

func (c chainChart) drawLines(d *chart.Drawing, x, y chart.Scale) {
	last := -1
	for i, point := range c.Points {
		if !y.Holds(point.Ratio) {
			continue
		}
		switch at := float64(i); {
		case last < 0:
		case point.Begins:
			d.Line("mark", x.Pixel(at-0.5), y.From, x.Pixel(at-0.5), y.To)
		case last < i-1:
			d.Line("step bridge", x.Pixel(float64(last)), y.Pixel(c.Points[last].Ratio), x.Pixel(at), y.Pixel(point.Ratio))
		default:
			d.Line("step", x.Pixel(at-1), y.Pixel(c.Points[last].Ratio), x.Pixel(at), y.Pixel(point.Ratio))
		}
		last = i
	}
}

func (p chainPoint) draw(d *chart.Drawing, at float64, x, y chart.Scale) {
	d.Add(`<g class="%s"><title>%s</title>`, p.Class, p.Description)
	if p.Gap {
		d.Rect("margin", x.Pixel(at-0.3), y.To, x.Pixel(0.6)-x.Pixel(0), y.From-y.To)
	}
	if y.Holds(p.Ratio) {
		if p.High > 0 {
			d.Line("whisker", x.Pixel(at), y.Pixel(max(p.Low, y.Low)), x.Pixel(at), y.Pixel(min(p.High, y.High)))
		}
		class := "link"
		if p.Begins {
			class = "origin"
		}
		d.Add(`<circle class="%s" cx="%.1f" cy="%.1f" r="3"/>`, class, x.Pixel(at), y.Pixel(p.Ratio))
	}
	d.Add(`</g>`)
}
