package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

var moodColours = map[mood]string{moodBad: "\x1b[1;31m", moodUnsure: "\x1b[1;33m", moodGood: "\x1b[1;32m"}

// Judgement writes a verdict for a terminal or a job log: the headline, the
// findings, the failed limits, and what would sharpen an inconclusive test.
func Judgement(w io.Writer, v *artifact.Verdict, colour bool) error {
	tint := func(m mood, text string) string {
		if !colour {
			return text
		}
		return moodColours[m] + text + "\x1b[0m"
	}
	var findings, limits, criteria [][]string
	for _, c := range changesOf(listedFindings(v), change.shown) {
		// Only the last column takes colour, as its width aligns nothing.
		cells := c.cells(bare)
		if last := len(cells) - 1; c.Verdict != artifact.Unchanged {
			cells[last] = tint(outcomeMood(c.Verdict), cells[last])
		}
		findings = append(findings, cells)
	}
	for _, limit := range v.BrokenLimits {
		limits = append(limits, limitCells(limit, bare))
	}
	for _, c := range v.Criteria {
		criteria = append(criteria, criterionCells(c))
	}

	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, tint(moodOf(v), Headline(v)))
	for _, test := range v.Tests {
		for _, line := range explanation(v, test, bare) {
			fmt.Fprintf(out, "%s: %s\n", bare(test.Name), line)
		}
	}
	tabulate(out, changeColumns, findings)
	if lines := timeStatements(v.Findings); len(lines) > 0 {
		fmt.Fprintf(out, "\n%s\n", strings.Join(lines, "\n"))
	}
	tabulate(out, limitColumns, limits)
	tabulate(out, criterionColumns, criteria)
	for _, test := range v.Tests {
		for i, text := range slices.Concat(test.Questions, loadLines(test)) {
			if i == 0 {
				fmt.Fprintln(out)
			}
			fmt.Fprintf(out, "%s: %s\n", bare(test.Name), sentence(text))
		}
		if text := cmp.Or(test.Reason, test.Advice); test.Verdict == artifact.Inconclusive && text != "" {
			fmt.Fprintf(out, "\n%s: %s\n", bare(test.Name), singleLine(text, maxSentenceRunes))
		}
	}
	if advice := acceptAdvice(v, bare); advice != "" {
		fmt.Fprintf(out, "\n%s\n", advice)
	}
	return out.Flush()
}

func tabulate(out io.Writer, columns []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", strings.ToUpper(strings.Join(columns, "\t")))
	for _, cells := range rows {
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
}
