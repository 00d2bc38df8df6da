// Package terminal writes a verdict for a terminal or a job log.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Verdict writes a verdict for a terminal or a job log: the headline, the
// findings, the failed limits, and what would sharpen an inconclusive test.
func Verdict(w io.Writer, v *artifact.Verdict, colour bool) error {
	tint := func(m wording.Severity, text string) string {
		if !colour {
			return text
		}
		return wording.TerminalColours[m] + text + "\x1b[0m"
	}
	var findings, limits, criteria [][]string
	for _, c := range wording.ChangesOf(wording.ListedFindings(v), wording.JudgedChange.Shown) {
		// Only the last column takes colour, as its width aligns nothing.
		cells := c.Cells(usertext.Bare)
		if last := len(cells) - 1; c.Verdict != artifact.Unchanged {
			cells[last] = tint(wording.OutcomeSeverity(c.Verdict), cells[last])
		}
		findings = append(findings, cells)
	}
	for _, limit := range v.BrokenLimits {
		limits = append(limits, wording.LimitCells(limit, usertext.Bare))
	}
	for _, c := range v.Criteria {
		criteria = append(criteria, wording.CriterionCells(c))
	}

	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, tint(wording.SeverityOf(v), wording.Headline(v)))
	for _, test := range v.Tests {
		for _, line := range wording.Explanation(v, test, usertext.Bare) {
			fmt.Fprintf(out, "%s: %s\n", usertext.Bare(test.Name), line)
		}
	}
	tabulate(out, wording.ChangeColumns, findings)
	if lines := wording.TimeStatements(v.Findings); len(lines) > 0 {
		fmt.Fprintf(out, "\n%s\n", strings.Join(lines, "\n"))
	}
	tabulate(out, wording.LimitColumns, limits)
	tabulate(out, wording.CriterionColumns, criteria)
	for _, test := range v.Tests {
		for i, text := range slices.Concat(test.Questions, wording.LoadLines(test)) {
			if i == 0 {
				fmt.Fprintln(out)
			}
			fmt.Fprintf(out, "%s: %s\n", usertext.Bare(test.Name), usertext.Sentence(text))
		}
		if text := cmp.Or(test.Reason, test.Advice); test.Verdict == artifact.Inconclusive && text != "" {
			fmt.Fprintf(out, "\n%s: %s\n", usertext.Bare(test.Name), usertext.SingleLine(text, usertext.MaxSentenceRunes))
		}
	}
	if advice := wording.AcceptAdvice(v, usertext.Bare); advice != "" {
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
