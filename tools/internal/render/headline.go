package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/compare"
	"gitlab.com/cperf/cperf/tools/internal/evidence"
)

// Headline states a verdict in one line of plain text. It leads with the worst
// news, and mentions every other kind of outcome that the lead would hide.
func Headline(v *artifact.Verdict) string { return headline(v, bare, sentence) }

func sentence(text string) string { return singleLine(text, maxSentenceRunes) }

// remark is one kind of news, worded to open the headline or to follow in it.
type remark struct{ opening, following string }

// headline quotes names with quote, and sentences that may hold names with quoteText.
func headline(v *artifact.Verdict, quote, quoteText quoter) string {
	line := "The component"
	if v.Component != "" {
		line = quote(v.Component)
	}
	remarks := slices.Concat(
		regressionRemark(v, quote), limitRemark(v, quote), unmeasuredRemark(v, quoteText), questionRemark(v, quoteText),
		comparisonRemarks(v, quote), uncomparedRemark(v),
	)
	if len(remarks) == 0 {
		return line + ": " + outcomeWords(v.Verdict)
	}
	line += " " + remarks[0].opening
	for _, other := range remarks[1:] {
		if other.following != "" {
			line += "; " + other.following
		}
	}
	return line + evidenceRemark(v)
}

func regressionRemark(v *artifact.Verdict, quote quoter) []remark {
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
func leadingChange(v *artifact.Verdict, outcome artifact.Outcome, quote quoter) string {
	lead, found := leading(outcome, v.AllFindings())
	if !found {
		return ""
	}
	text := lead.phrase(quote) + lead.where(quote, true)
	if others := len(changesOf(listedFindings(v), judged(outcome))) - 1; others > 0 {
		text += ", and " + counted(others, "other finding")
	}
	return text
}

// listedFindings leaves out the findings of a test's only request name that repeat the test's own.
func listedFindings(v *artifact.Verdict) []artifact.Finding {
	return slices.DeleteFunc(v.AllFindings(), func(f artifact.Finding) bool {
		return f.Request != "" && slices.ContainsFunc(v.Findings, func(whole artifact.Finding) bool {
			return whole.Test == f.Test && whole.Metric == f.Metric && whole.Base == f.Base && whole.Head == f.Head
		})
	})
}

func limitRemark(v *artifact.Verdict, quote quoter) []remark {
	if len(v.BrokenLimits) == 0 {
		return nil
	}
	first, count := v.BrokenLimits[0], counted(len(v.BrokenLimits), "limit")
	if first.Source == evidence.Source {
		text := "fails a check that base passes: " + quote(first.Expression) + " in " + quote(first.Test)
		return []remark{{text, "it " + text}}
	}
	joint := ": "
	if len(v.BrokenLimits) > 1 {
		joint = ", among them "
	}
	return []remark{{
		opening:   "failed " + count + joint + limitPhrase(first.Threshold, quote) + " in " + quote(first.Test),
		following: count + " failed",
	}}
}

func unmeasuredRemark(v *artifact.Verdict, quoteText quoter) []remark {
	missing, why := testsJudged(v, artifact.NotMeasured), ""
	// The cause comes before the remedy and any quoted log.
	if line, _, _ := strings.Cut(strings.TrimSpace(v.Reason), "\n"); line != "" {
		cause, _, _ := strings.Cut(line, "; ")
		why = ": " + quoteText(singleLine(strings.TrimSuffix(cause, ":"), maxCauseRunes))
	}
	switch {
	case missing > 0 && missing == testsWithoutStore(v):
		text := "could not be judged in " + counted(missing, "test") + ": the baseline could not be read"
		return []remark{{text, counted(missing, "test") + " not judged, as the baseline could not be read"}}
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

func questionRemark(v *artifact.Verdict, quoteText quoter) []remark {
	for _, test := range v.Tests {
		if len(test.Questions) > 0 {
			text := quoteText(singleLine(test.Questions[0], maxCauseRunes))
			return []remark{{"needs a look: " + text, text}}
		}
	}
	return nil
}

// comparisonRemarks puts an unproven slowdown before a proven improvement.
func comparisonRemarks(v *artifact.Verdict, quote quoter) []remark {
	var remarks []remark
	if text := leadingChange(v, artifact.Improved, quote); text != "" {
		remarks = append(remarks, remark{"improved: " + text, counted(len(changesOf(listedFindings(v), judged(artifact.Improved))), "finding") + " improved"})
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
		remarks = append(remarks, remark{"is inconclusive: " + inconclusiveText(findings, quote, true), counted(len(open), "test") + " inconclusive"})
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
		return []remark{{opening: fmt.Sprintf("%s. No slowdown above %.0f%% in %s", word, bound, counted(tests, "test"))}}
	}
	return []remark{{opening: word + ": no slowdown past any margin in " + counted(tests, "test")}}
}

func uncomparedRemark(v *artifact.Verdict) []remark {
	alone := testsJudged(v, artifact.NoBaseline)
	if alone == 0 {
		return nil
	}
	passed := remark{opening: "passed all limits in " + counted(alone, "test") + "; no baseline to compare with"}
	if len(v.Findings) > 0 {
		passed.following = counted(alone, "test") + " not compared"
	}
	return []remark{passed}
}

// inconclusiveText words what some findings leave open.
func inconclusiveText(findings []artifact.Finding, quote quoter, nameTest bool) string {
	c, found := leading(artifact.Inconclusive, findings)
	noun, where := vocabularyOf(c.Metric, quote).noun, c.where(quote, nameTest)
	switch {
	case !found:
		return "not every metric could be compared"
	case c.suspect() && compare.AmountsOf(c.Finding).ExcludesZero():
		return c.phrase(quote) + where + "; the true change may be over the margin"
	case c.suspect():
		return c.phrase(quote) + where + ", which could be noise"
	case c.rulesOut == nil && c.Evidence == artifact.EvidenceHistory:
		return "the stored runs cannot judge " + noun + where
	case c.rulesOut == nil:
		return "too few rounds to judge " + noun + where
	}
	return "no slowdown found; " + c.bound(quote) + where
}

// openText words one inconclusive test.
func openText(v *artifact.Verdict, test string, quote quoter) string {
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

// mood is the colour of a verdict. Its values are also the report's CSS classes.
type mood string

const (
	moodBad    mood = "bad"
	moodUnsure mood = "unsure"
	moodGood   mood = "good"
)

func moodOf(v *artifact.Verdict) mood {
	switch {
	case !v.Passed:
		return moodBad
	case !compare.Green(v):
		return moodUnsure
	}
	return moodGood
}

func outcomeMood(outcome artifact.Outcome) mood {
	switch outcome {
	case artifact.Improved, artifact.Unchanged, artifact.NoBaseline:
		return moodGood
	case artifact.Inconclusive:
		return moodUnsure
	default:
		return moodBad
	}
}

// methodFacts gives "12 paired rounds on 3 starts in 41 s", or "" without a comparison.
func methodFacts(test artifact.TestVerdict) string {
	if test.HistoryRuns > 0 {
		return "one run against a history of " + counted(test.HistoryRuns, "run")
	}
	if test.Blocks > 0 {
		return counted(test.Blocks, "block") + " of time a side"
	}
	if test.Rounds == 0 {
		return ""
	}
	facts := []string{counted(test.Rounds, "paired round")}
	if test.Starts > 0 {
		facts = append(facts, "on "+counted(test.Starts, "start"))
	}
	if test.WallS > 0 {
		facts = append(facts, "in "+wallTime(test.WallS))
	}
	return strings.Join(facts, " ")
}

// baseOf returns the zero value for a run without a base.
func baseOf(v *artifact.Verdict) artifact.VariantInfo {
	for _, variant := range v.Variants {
		if variant.Name == artifact.Base {
			return variant
		}
	}
	return artifact.VariantInfo{}
}

// origin says what a variant was, or "" if nothing is known.
func origin(variant artifact.VariantInfo) string {
	if variant.Source == "" && variant.Commit != "" {
		return fmt.Sprintf("commit %.8s", variant.Commit)
	}
	return variant.Source
}

func timingFacts(t artifact.Timings) string {
	if t == (artifact.Timings{}) {
		return ""
	}
	return fmt.Sprintf("set-up %s, tests %s, teardown %s", wallTime(t.SetupS), wallTime(t.TestS), wallTime(t.TeardownS))
}

// Reason gives the lines that say why something was not measured, as plain text.
func Reason(v *artifact.Verdict) string { return strings.Join(reasonLines(v.Reason), "\n") }
