package tables

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

var comparisonTitles = []string{"Name", "Metric", "Old", "New", "Change", "Verdict"}

func (r ComparisonRow) readable(quote usertext.Quoter) []string {
	level := func(value float64) string { return wording.Significant(value, 6) }
	change := wording.NoFigure
	if finite(r.ChangePct) {
		if change = percentCell(r.ChangePct) + "%"; !math.Signbit(*r.ChangePct) && *r.ChangePct != 0 {
			change = "+" + change
		}
	}
	return []string{
		quote(r.Name), quote(cmp.Or(r.Metric, wording.NoFigure)), wording.IfMeasured(r.Old, level), wording.IfMeasured(r.New, level),
		change, strings.ReplaceAll(r.Verdict, "_", " "),
	}
}

// ComparisonMarkdownHeader is the two lines above the rows of a comparison in Markdown.
var ComparisonMarkdownHeader = markdown.Row(comparisonTitles...) + "\n|---|---|--:|--:|--:|---|\n"

// Markdown returns the row for a table in GitLab, without its interval.
func (r ComparisonRow) Markdown() string {
	cells := r.readable(markdown.CodeSpan)
	if r.Verdict == string(artifact.Regressed) {
		cells[len(cells)-1] = "**" + r.Verdict + "**"
	}
	return markdown.Row(cells...)
}

// ComparisonMarkdown writes a comparison as a table for GitLab.
func ComparisonMarkdown(w io.Writer, rows iter.Seq[ComparisonRow]) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	_, _ = out.WriteString(ComparisonMarkdownHeader)
	for r := range rows {
		_, _ = out.WriteString(r.Markdown() + "\n")
	}
	return out.Flush()
}

// ComparisonTable writes a comparison for a terminal or a job log, without
// intervals. It goes through the rows twice, first for the columns' widths.
func ComparisonTable(w io.Writer, rows iter.Seq[ComparisonRow], colour bool) error {
	measure := runewidth.Condition{StrictEmojiNeutral: true}
	titles, widths := make([]string, len(comparisonTitles)), make([]int, len(comparisonTitles))
	for i, title := range comparisonTitles {
		titles[i], widths[i] = strings.ToUpper(title), len(title)
	}
	for r := range rows {
		for i, cell := range r.readable(usertext.Bare) {
			widths[i] = max(widths[i], measure.StringWidth(cell))
		}
	}

	out := bufio.NewWriter(w) // keeps the first error for Flush
	line := func(cells []string) {
		for i, cell := range cells[:len(cells)-1] {
			if isText := i < 2; isText {
				cells[i] = measure.FillRight(cell, widths[i])
			} else {
				cells[i] = measure.FillLeft(cell, widths[i])
			}
		}
		_, _ = out.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	line(titles)
	for r := range rows {
		cells, outcome := r.readable(usertext.Bare), artifact.Outcome(r.Verdict)
		if colour && (outcome == artifact.Regressed || outcome == artifact.Improved) {
			cells[len(cells)-1] = wording.TerminalColours[wording.OutcomeSeverity(outcome)] + r.Verdict + "\x1b[0m"
		}
		line(cells)
	}
	return out.Flush()
}
