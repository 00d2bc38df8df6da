package mrnote

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Comparison returns the note for csv-differ's table, with the rows that matter most first.
// It drops rows from the end until it fits maxBytes.
func Comparison(subject artifact.Subject, rows []tables.ComparisonRow, maxBytes int) string {
	byVerdict := map[string][]tables.ComparisonRow{}
	for _, row := range rows {
		byVerdict[row.Verdict] = append(byVerdict[row.Verdict], row)
	}
	var counts []string
	table := notePart{before: tables.ComparisonMarkdownHeader, lines: make([]string, 0, len(rows))}
	for _, verdict := range tables.ComparisonVerdicts {
		if n := len(byVerdict[verdict]); n > 0 && verdict != "" {
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(verdict, "_", " ")))
		}
		for _, row := range byVerdict[verdict] {
			table.lines = append(table.lines, row.Markdown())
		}
	}
	table.shown = min(len(table.lines), maxFoldedLines)

	title := "#### " + severityIcons[comparisonSeverity(byVerdict)] + " "
	if subject.Component != "" {
		title += markdown.CodeSpan(subject.Component) + ": "
	}
	if title += strings.Join(counts, ", "); counts == nil {
		title += "nothing was judged"
	}
	closing := []string{"Each row compares two single figures, so a small change may be noise.", noteLinks(&artifact.Verdict{Subject: subject})}
	parts := []notePart{table}
	note := assemble(title, parts, closing...)
	for len(note) > maxBytes && shorten(parts) {
		note = assemble(title, parts, closing...)
	}
	return note
}

// comparisonSeverity is good only if something was judged and nothing was lost.
func comparisonSeverity(byVerdict map[string][]tables.ComparisonRow) wording.Severity {
	has := func(outcomes ...artifact.Outcome) bool {
		return slices.ContainsFunc(outcomes, func(o artifact.Outcome) bool { return len(byVerdict[string(o)]) > 0 })
	}
	switch {
	case has(artifact.Regressed, artifact.NotMeasured):
		return wording.Bad
	case has(artifact.Inconclusive, tables.Removed), !has(artifact.Improved, artifact.Unchanged):
		return wording.Unsure
	}
	return wording.Good
}
