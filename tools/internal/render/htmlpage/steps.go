package htmlpage

import (
	"fmt"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// stepsOf stacks means, because percentiles do not add up.
func stepsOf(s wording.Sides) Panel {
	names := wording.StepNames(s)
	if len(names) == 0 {
		return Panel{}
	}
	table := Grid{Columns: wording.StepColumns}
	for i, name := range names {
		row := wording.StepRow(s, name)
		row[0].Chart = chart.Swatch(i)
		table.Rows = append(table.Rows, row)
	}
	var stacks []chart.Stack
	for _, t := range s.Each() {
		if mean := wording.StatsOrNone(t.Duration).Avg; mean != nil {
			stacks = append(stacks, stackOf(t, names, *mean))
		}
	}
	return Panel{Chart: chart.Stacks("Mean time by step", stacks), Figures: table}
}

func stackOf(t *artifact.Test, names []string, mean float64) chart.Stack {
	stack := chart.Stack{Label: usertext.Bare(t.Variant), Total: wording.Millis(mean), Parts: make([]chart.Part, chart.StackColours)}
	part := func(name string, sharePct float64) chart.Part {
		size := mean * sharePct / 100
		return chart.Part{Title: fmt.Sprintf("%s: %s, %s", usertext.Bare(name), wording.Millis(size), wording.Percentage(sharePct)), Size: size}
	}
	rest := 100.0
	for i, name := range names[:min(len(names), chart.StackColours)] {
		if step := wording.FindStep(t, name); step != nil {
			stack.Parts[i] = part(name, step.SharePct)
			rest -= step.SharePct
		}
	}
	stack.Parts = append(stack.Parts, part("all else", rest))
	return stack
}
