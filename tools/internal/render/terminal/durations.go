package terminal

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

const maxTerminalSteps = 12

// Durations writes, for a terminal or a job log, how long each test's samples
// took, and then the largest steps of those that have any.
func Durations(w io.Writer, results *artifact.Results) error {
	var tests, steps [][]string
	for i := range results.Tests {
		head := &results.Tests[i]
		if head.Variant != artifact.Head || head.Duration == nil {
			continue
		}
		s := wording.Sides{Base: results.Find(head.Name, artifact.Base), Head: head}
		tests = append(tests, inTerminal(durationRow(s)))
		names := wording.StepNames(s)
		for _, name := range names[:min(len(names), maxTerminalSteps)] {
			steps = append(steps, inTerminal(wording.StepRow(s, name)))
		}
		if more := len(names) - maxTerminalSteps; more > 0 {
			steps = append(steps, []string{fmt.Sprintf("(%d more in the report)", more)})
		}
	}
	if len(tests) == 0 {
		return nil
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	tabulate(out, []string{"Name", "Count", "Mean", "p50", "p95", "p99", "p99 limit"}, tests)
	tabulate(out, wording.StepColumns, steps)
	fmt.Fprintln(out)
	return out.Flush()
}

func durationRow(s wording.Sides) []wording.Cell {
	base := cmp.Or(s.Base, &artifact.Test{})
	was, is := wording.StatsOrNone(base.Duration), s.Head.Duration
	count := wording.Cell{Text: wording.IfMeasured(s.Head.Requests, wording.WholeNumber)}
	if base.Requests != nil {
		count.Before = wording.WholeNumber(*base.Requests)
	}
	return []wording.Cell{
		{Text: usertext.Bare(s.Head.Name)}, count,
		wording.PairCell(was.Avg, is.Avg, wording.Millis), wording.PairCell(was.Med, is.Med, wording.Millis), wording.PairCell(was.P95, is.P95, wording.Millis), wording.PairCell(was.P99, is.P99, wording.Millis),
		{Text: wording.IfMeasured(tables.LimitInForce(s.Head, "duration_ms", "p(99)", "<", is.P99), wording.Millis)},
	}
}

func inTerminal(cells []wording.Cell) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = cell.Text; cell.Before != "" {
			texts[i] = cell.Before + " → " + cell.Text
		}
	}
	return texts
}
