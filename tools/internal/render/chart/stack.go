package chart

import (
	"html/template"
	"strconv"
)

// StackColours is the number of parts that a stack can tell apart. Later ones are grey.
const StackColours = 7

// Stack is one bar, made of parts laid end to end.
type Stack struct {
	Label, Total string
	Parts        []Part
}

// Part is one stretch of a stack. Its place among the parts gives it its colour.
type Part struct {
	Title string
	Size  float64
}

// Stacks draws bars on one scale, each under its label.
func Stacks(description string, stacks []Stack) template.HTML {
	const width, rowHeight, barHeight = 1000, 50, 28
	longest := 0.0
	for _, stack := range stacks {
		length := 0.0
		for _, part := range stack.Parts {
			length += max(part.Size, 0)
		}
		longest = max(longest, length)
	}
	d := NewDrawing("stack", description, width, float64(rowHeight*len(stacks)))
	for row, stack := range stacks {
		x, y := 0.0, float64(rowHeight*(row+1)-barHeight)
		d.Text("start", 0, y-5, stack.Label+": "+stack.Total)
		for i, part := range stack.Parts {
			if part.Size > 0 {
				length := part.Size / longest * width
				d.Add(`<rect class="%s" x="%.1f" y="%g" width="%.1f" height="%d"><title>%s</title></rect>`, partClass(i), x, y, length, barHeight, part.Title)
				x += length
			}
		}
	}
	return d.Finish()
}

// Swatch draws the colour of a stack's part, for a legend.
func Swatch(part int) template.HTML {
	d := NewDrawing("swatch", "its colour in the chart", 10, 10)
	d.Rect(partClass(part), 0, 0, 10, 10)
	return d.Finish()
}

func partClass(part int) string { return "part" + strconv.Itoa(min(part, StackColours)) }
