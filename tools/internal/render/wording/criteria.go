package wording

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// timePhrase gives "51% less time (2.05× as fast)". A percentage of speed would
// read 105% for the same change, and is never used.
func (c JudgedChange) timePhrase(quote usertext.Quoter) string {
	amount, ratio := c.Estimate, 1+c.Estimate/100
	if size := math.Abs(amount); size >= 10 && (amount > 0 || size < 99) {
		amount = math.Round(amount)
	}
	switch text := c.phraseFor(amount, quote); {
	case ratio <= 0, slices.Contains([]string{metric.TotalTime, metric.TotalDBTime, metric.TotalCPUTime}, c.Metric):
		return text
	case ratio < 1:
		return text + " (" + PlainNumber(1/ratio) + "× as fast)"
	default:
		return text + " (" + PlainNumber(ratio) + "× as long)"
	}
}

// Statement words one finding, with its interval and its verdict, as plain text.
func Statement(f artifact.Finding) string {
	c := ChangeOf(f)
	interval := "interval " + c.Interval()
	if c.Verdict == artifact.Unchanged && c.RulesOut != nil {
		interval = c.Interval()
	} else if c.Low == nil {
		interval = "no interval"
	}
	return c.Phrase(usertext.Bare) + c.Where(usertext.Bare, true) + ", " + interval + ": " + OutcomeWords(c.Verdict)
}

// TimeStatements words the proven changes in a log's times.
func TimeStatements(findings []artifact.Finding) []string {
	var lines []string
	for _, f := range findings {
		if isLogTime(f.Metric) && (f.Verdict == artifact.Improved || f.Verdict == artifact.Regressed) {
			lines = append(lines, Statement(f))
		}
	}
	return lines
}

var CriterionColumns = []string{"Success criterion", "Result", "Evidence"}

// CriterionCells follows criterionColumns.
func CriterionCells(c artifact.Criterion) []string {
	result := "not met"
	if c.Met {
		result = "met"
	}
	return []string{usertext.SingleLine(c.Text, usertext.MaxSentenceRunes), result, usertext.SingleLine(c.Detail, usertext.MaxSentenceRunes)}
}
