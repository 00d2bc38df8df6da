package wording

import (
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// MethodFacts gives "12 paired rounds on 3 starts in 41 s", or "" without a comparison.
func MethodFacts(test artifact.TestVerdict) string {
	if test.HistoryRuns > 0 {
		return "one run against a history of " + Counted(test.HistoryRuns, "run")
	}
	if test.Blocks > 0 {
		return Counted(test.Blocks, "block") + " of time a side"
	}
	if test.Rounds == 0 {
		return ""
	}
	facts := []string{Counted(test.Rounds, "paired round")}
	if test.Starts > 0 {
		facts = append(facts, "on "+Counted(test.Starts, "start"))
	}
	if test.WallS > 0 {
		facts = append(facts, "in "+wallTime(test.WallS))
	}
	return strings.Join(facts, " ")
}

// BaseOf returns the zero value for a run without a base.
func BaseOf(v *artifact.Verdict) artifact.VariantInfo {
	for _, variant := range v.Variants {
		if variant.Name == artifact.Base {
			return variant
		}
	}
	return artifact.VariantInfo{}
}

// Origin says what a variant was, or "" if nothing is known.
func Origin(variant artifact.VariantInfo) string {
	if variant.Source == "" && variant.Commit != "" {
		return fmt.Sprintf("commit %.8s", variant.Commit)
	}
	return variant.Source
}

func TimingFacts(t artifact.Timings) string {
	if t == (artifact.Timings{}) {
		return ""
	}
	return fmt.Sprintf("set-up %s, tests %s, teardown %s", wallTime(t.SetupS), wallTime(t.TestS), wallTime(t.TeardownS))
}

func AcceptAdvice(v *artifact.Verdict, quote usertext.Quoter) string {
	switch {
	case v.Accepted && v.Verdict != artifact.Regressed:
		return "The label " + quote(v.AcceptLabel) + " lets this pass without a comparison."
	case v.Accepted:
		return "The label " + quote(v.AcceptLabel) + " accepts this regression."
	case v.Verdict == artifact.Regressed && v.AcceptLabel != "" && v.MergeRequest != 0:
		return "If the slowdown is intended, add the label " + quote(v.AcceptLabel) + " and run a new pipeline."
	}
	return ""
}

// LoadLines says what load a comparison used, and what else to know of how it ran.
func LoadLines(test artifact.TestVerdict) []string {
	if test.Load == "" {
		return test.Notes
	}
	return append([]string{"load: " + test.Load}, test.Notes...)
}

const MethodSummary = "A metric has regressed or improved when its interval excludes zero and the change reaches its margin. " +
	"It is unchanged when a worsening as large as the margin is ruled out with 95% confidence, and inconclusive otherwise."
