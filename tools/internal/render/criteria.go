package render

import (
	"math"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

// timePhrase gives "51% less time (2.05× as fast)". A percentage of speed would
// read 105% for the same change, and is never used.
func (c change) timePhrase(quote quoter) string {
	amount, ratio := c.estimate, 1+c.estimate/100
	if size := math.Abs(amount); size >= 10 && (amount > 0 || size < 99) {
		amount = math.Round(amount)
	}
	switch text := c.phraseFor(amount, quote); {
	case ratio <= 0:
		return text
	case ratio < 1:
		return text + " (" + plainNumber(1/ratio) + "× as fast)"
	default:
		return text + " (" + plainNumber(ratio) + "× as long)"
	}
}

// Statement words one finding, with its interval and its verdict, as plain text.
func Statement(f artifact.Finding) string {
	c := changeOf(f)
	interval := "interval " + c.interval()
	if c.Verdict == artifact.Unchanged && c.rulesOut != nil {
		interval = c.interval()
	} else if c.low == nil {
		interval = "no interval"
	}
	return c.phrase(bare) + c.where(bare, true) + ", " + interval + ": " + outcomeWords(c.Verdict)
}

// timeStatements words the proven changes in a log's times.
func timeStatements(findings []artifact.Finding) []string {
	var lines []string
	for _, f := range findings {
		if isLogTime(f.Metric) && (f.Verdict == artifact.Improved || f.Verdict == artifact.Regressed) {
			lines = append(lines, Statement(f))
		}
	}
	return lines
}

var criterionColumns = []string{"Success criterion", "Result", "Evidence"}

// criterionCells follows criterionColumns.
func criterionCells(c artifact.Criterion) []string {
	result := "not met"
	if c.Met {
		result = "met"
	}
	return []string{singleLine(c.Text, maxSentenceRunes), result, singleLine(c.Detail, maxSentenceRunes)}
}

func criteriaGrid(v *artifact.Verdict) grid {
	table := grid{Columns: criterionColumns}
	for _, c := range v.Criteria {
		cells := textCells(criterionCells(c)...)
		if cells[1].Mood = moodBad; c.Met {
			cells[1].Mood = moodGood
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// criteriaItems are for the note.
func criteriaItems(v *artifact.Verdict) []string {
	var items []string
	for _, c := range v.Criteria {
		cells := criterionCells(c)
		items = append(items, "- "+prose(cells[0])+": **"+cells[1]+"**")
	}
	return items
}
