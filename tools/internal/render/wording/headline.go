// Package wording puts figures, findings and verdicts into words, for every format alike. It decides nothing:
// package compare does.
package wording

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/evidence"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// Headline states a verdict in one line of plain text. It leads with the worst
// news, and mentions every other kind of outcome that the lead would hide.
func Headline(v *artifact.Verdict) string { return QuotedHeadline(v, usertext.Bare, usertext.Sentence) }

// remark is one kind of news, worded to open the headline or to follow in it.
type remark struct{ opening, following string }

// QuotedHeadline quotes names with quote, and sentences that may hold names with quoteText.
func QuotedHeadline(v *artifact.Verdict, quote, quoteText usertext.Quoter) string {
	line := "The component"
	if v.Component != "" {
		line = quote(v.Component)
	}
	remarks := slices.Concat(
		regressionRemark(v, quote), limitRemark(v, quote), unmeasuredRemark(v, quoteText), questionRemark(v, quoteText),
		comparisonRemarks(v, quote), uncomparedRemark(v),
	)
	if len(remarks) == 0 {
		return line + ": " + OutcomeWords(v.Verdict)
	}
	line += " " + remarks[0].opening
	for _, other := range remarks[1:] {
		if other.following != "" {
			line += "; " + other.following
		}
	}
	return line + evidenceRemark(v)
}

func regressionRemark(v *artifact.Verdict, quote usertext.Quoter) []remark {
	text := leadingChange(v, artifact.Regressed, quote)
	if text == "" {
		return nil
	}
	word := "regressed"
	if v.Accepted {
		word += " (accepted)"
	}
	return []remark{{opening: word + ": " + text}}
}

// leadingChange words the proven changes in one direction, or returns "" without any.
func leadingChange(v *artifact.Verdict, outcome artifact.Outcome, quote usertext.Quoter) string {
	lead, found := Leading(outcome, v.AllFindings())
	if !found {
		return ""
	}
	text := lead.Phrase(quote) + lead.Where(quote, true)
	if others := len(ChangesOf(ListedFindings(v), Judged(outcome))) - 1; others > 0 {
		text += ", and " + Counted(others, "other finding")
	}
	return text
}

// ListedFindings leaves out the findings of a test's only request name that repeat the test's own.
func ListedFindings(v *artifact.Verdict) []artifact.Finding {
	return slices.DeleteFunc(v.AllFindings(), func(f artifact.Finding) bool {
		return f.Request != "" && slices.ContainsFunc(v.Findings, func(whole artifact.Finding) bool {
			return whole.Test == f.Test && whole.Metric == f.Metric && whole.Base == f.Base && whole.Head == f.Head
		})
	})
}

func limitRemark(v *artifact.Verdict, quote usertext.Quoter) []remark {
	if len(v.BrokenLimits) == 0 {
		return nil
	}
	first, count := v.BrokenLimits[0], Counted(len(v.BrokenLimits), "limit")
	if first.Source == evidence.Source {
		text := "fails a check that base passes: " + quote(first.Expression) + " in " + quote(first.Test)
		return []remark{{text, "it " + text}}
	}
	joint := ": "
	if len(v.BrokenLimits) > 1 {
		joint = ", among them "
	}
	return []remark{{
		opening:   "failed " + count + joint + LimitPhrase(first.Threshold, quote) + " in " + quote(first.Test),
		following: count + " failed",
	}}
}

func unmeasuredRemark(v *artifact.Verdict, quoteText usertext.Quoter) []remark {
	missing, why := testsJudged(v, artifact.NotMeasured), ""
	// The cause comes before the remedy and any quoted log.
	if line, _, _ := strings.Cut(strings.TrimSpace(v.Reason), "\n"); line != "" {
		cause, _, _ := strings.Cut(line, "; ")
		why = ": " + quoteText(usertext.SingleLine(strings.TrimSuffix(cause, ":"), maxCauseRunes))
	}
	switch {
	case missing > 0 && missing == testsWithoutStore(v):
		text := "could not be judged in " + Counted(missing, "test") + ": the baseline could not be read"
		return []remark{{text, Counted(missing, "test") + " not judged, as the baseline could not be read"}}
	case missing == len(v.Tests) && v.Verdict == artifact.NotMeasured:
		return []remark{{"was not measured" + why, "not measured" + why}}
	case v.Verdict == artifact.NotMeasured:
		return []remark{{"was not measured in full" + why, "the run was not completed"}}
	case missing > 0:
		share := fmt.Sprintf("%d of %d tests", missing, len(v.Tests))
		return []remark{{"was not measured in " + share + why, share + " not measured"}}
	}
	return nil
}

const maxCauseRunes = 160

func questionRemark(v *artifact.Verdict, quoteText usertext.Quoter) []remark {
	for _, test := range v.Tests {
		if len(test.Questions) > 0 {
			text := quoteText(usertext.SingleLine(test.Questions[0], maxCauseRunes))
			return []remark{{"needs a look: " + text, text}}
		}
	}
	return nil
}

// comparisonRemarks puts an unproven slowdown before a proven improvement.
func comparisonRemarks(v *artifact.Verdict, quote usertext.Quoter) []remark {
	var remarks []remark
	if text := leadingChange(v, artifact.Improved, quote); text != "" {
		remarks = append(remarks, remark{"improved: " + text, Counted(len(ChangesOf(ListedFindings(v), Judged(artifact.Improved))), "finding") + " improved"})
	}
	// A test with a question of its own has had its remark.
	open := slices.DeleteFunc(slices.Clone(v.Tests), func(t artifact.TestVerdict) bool { return !compare.Open(t) || len(t.Questions) > 0 })
	switch findings := v.AllFindings(); {
	case v.Verdict != artifact.Regressed && v.Verdict != artifact.NotMeasured && slices.ContainsFunc(findings, compare.Suspect):
		text := inconclusiveText(findings, quote, true)
		remarks = slices.Insert(remarks, 0, remark{"may have slowed (inconclusive): " + text, text})
	case len(open) > 0:
		findings = slices.DeleteFunc(findings, func(f artifact.Finding) bool {
			return !slices.ContainsFunc(open, func(t artifact.TestVerdict) bool { return t.Name == f.Test })
		})
		remarks = append(remarks, remark{"is inconclusive: " + inconclusiveText(findings, quote, true), Counted(len(open), "test") + " inconclusive"})
	}
	return append(remarks, boundRemark(v)...)
}

// boundRemark is for the tests in which no slowdown was found.
func boundRemark(v *artifact.Verdict) []remark {
	word, tests, bound, bounded := "is unchanged", 0, 1.0, true
	for _, test := range v.Tests {
		if test.Verdict == artifact.Inconclusive && test.BoundPct != nil {
			word = "passed"
		} else if test.Verdict != artifact.Unchanged {
			continue
		}
		if tests, bounded = tests+1, bounded && test.BoundPct != nil; bounded {
			bound = max(bound, math.Ceil(*test.BoundPct))
		}
	}
	switch {
	case tests == 0:
		return nil
	case bounded:
		return []remark{{opening: fmt.Sprintf("%s. No slowdown above %.0f%% in %s", word, bound, Counted(tests, "test"))}}
	}
	return []remark{{opening: word + ": no slowdown past any margin in " + Counted(tests, "test")}}
}

func uncomparedRemark(v *artifact.Verdict) []remark {
	alone := testsJudged(v, artifact.NoBaseline)
	if alone == 0 {
		return nil
	}
	passed := remark{opening: "passed all limits in " + Counted(alone, "test") + "; no baseline to compare with"}
	if len(v.Findings) > 0 {
		passed.following = Counted(alone, "test") + " not compared"
	}
	return []remark{passed}
}

// inconclusiveText words what some findings leave open.
func inconclusiveText(findings []artifact.Finding, quote usertext.Quoter, nameTest bool) string {
	c, found := Leading(artifact.Inconclusive, findings)
	noun, where := VocabularyOf(c.Metric, quote).Noun, c.Where(quote, nameTest)
	switch {
	case !found:
		return "not every metric could be compared"
	case c.Suspect() && compare.AmountsOf(c.Finding).ExcludesZero():
		return c.Phrase(quote) + where + "; the true change may be over the margin"
	case c.Suspect():
		return c.Phrase(quote) + where + ", which could be noise"
	case c.RulesOut == nil && c.Evidence == artifact.EvidenceHistory:
		return "the stored runs cannot judge " + noun + where
	case c.RulesOut == nil:
		return "too few rounds to judge " + noun + where
	}
	return "no slowdown found; " + c.bound(quote) + where
}

// OpenText words one inconclusive test.
func OpenText(v *artifact.Verdict, test string, quote usertext.Quoter) string {
	return inconclusiveText(slices.DeleteFunc(v.AllFindings(), func(f artifact.Finding) bool { return f.Test != test }), quote, false)
}

func testsJudged(v *artifact.Verdict, outcome artifact.Outcome) int {
	n := 0
	for _, test := range v.Tests {
		if test.Verdict == outcome {
			n++
		}
	}
	return n
}

// Reason gives the lines that say why something was not measured, as plain text.
func Reason(v *artifact.Verdict) string { return strings.Join(usertext.ReasonLines(v.Reason), "\n") }
