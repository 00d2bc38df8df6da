// Package evidence stands between measuring and judging. It checks that a test's
// results can carry a verdict: that every request is accounted for, that the
// component did the work, that both sides did the same work, and that the
// comparison that was asked for was made, at enough length. It does no I/O.
package evidence

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// Report is what the check found in one test. The zero value is sound evidence.
type Report struct {
	// NotMeasured says why the test cannot pass, and what to do about it.
	NotMeasured string
	// BaseFault says why there is no comparison, where base is to blame. The accept label excuses it.
	BaseFault string
	// Broken holds what head did wrong and base did not. Each fails the gate like a limit.
	Broken []artifact.Threshold
	// Differences say how head answers differently. With one, speeds are not of the
	// same work, so the test is neither improved nor unchanged.
	Differences []string
	// Questions are what else keeps a pass from being green.
	Questions []string
}

// Check examines head's entry of a test. base is nil without paired rounds.
func Check(results *artifact.Results, base, head *artifact.Test) (r Report) {
	if head.InBlocks() {
		return r
	}
	r.account(head)
	if base == nil {
		r.explainAbsence(results, head)
		return r
	}
	if head.OtherHost != "" && head.OtherHost == base.OtherHost && head.Comparison.Pairing != artifact.PairingInTurn {
		r.NotMeasured = NotReached(head.OtherHost)
	}
	if base.Unanswered > 0 {
		r.Questions = append(r.Questions, "base never answered "+counted(base.Unanswered, "request"))
	}
	r.Broken, r.Differences = failedChecks(base, head), differences(base, head)
	if base.SuccessRate != nil && *base.SuccessRate == 0 && head.SuccessRate != nil && *head.SuccessRate > 0 && len(r.Differences) == 0 {
		r.BaseFault = "every request failed on base"
	}
	return r
}

// NotReached words the fault of a script that loads something else. host may be unknown.
func NotReached(host string) string {
	where := "it stayed idle"
	if host != "" {
		where = "they went to " + host
	}
	return "the requests did not reach the component: " + where + "; build the script's URLs from __ENV.BASE_URL"
}

func (r *Report) account(head *artifact.Test) {
	if head.Unanswered > 0 {
		r.Questions = append(r.Questions, "head never answered "+counted(head.Unanswered, "request"))
	}
	// k6 cuts what is under way at the end of any run. That hides a step only if it befalls many.
	if whole := head.Metrics["iterations"].Values["count"]; float64(head.CutIterations) > whole*cutShare {
		r.Questions = append(r.Questions, fmt.Sprintf(
			"%d of %.0f iterations were cut short, so their last steps were not measured; raise the script's gracefulStop or duration",
			head.CutIterations, whole+float64(head.CutIterations)))
	}
	for _, threshold := range head.Unchecked {
		r.Questions = append(r.Questions, "the threshold "+threshold+" had no sample in this shortened run")
	}
	if head.OtherHost != "" {
		r.Questions = append(r.Questions, "no request went to BASE_URL: they went to "+head.OtherHost)
	}
}

// cutShare is how many iterations may be cut for each whole one.
const cutShare = 0.1

// explainAbsence tells a comparison that failed from one that base cannot have, and from none that was asked for.
func (r *Report) explainAbsence(results *artifact.Results, head *artifact.Test) {
	var variant artifact.VariantInfo
	if i := slices.IndexFunc(results.Variants, func(v artifact.VariantInfo) bool { return v.Name == artifact.Base }); i >= 0 {
		variant = results.Variants[i]
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(variant.Failure), "\n")
	switch {
	case head.Comparison != nil:
		r.BaseFault = "base was not measured"
		if base := results.Find(head.Name, head.Comparison.Against); base != nil {
			r.BaseFault += ": " + base.NotMeasured
		}
	case variant.Absent:
		r.Questions = append(r.Questions, "base has no such component yet")
	case cause != "":
		r.BaseFault = "base could not start: " + cause
	case head.NotCompared != "":
		r.BaseFault = head.NotCompared
	case variant.Name != "" && results.Failure == "":
		r.Questions = append(r.Questions, "base cannot serve this test yet")
	}
}

// Shortfall says why paired rounds that showed no regression are not enough for
// a pass, or returns "". describe words a finding.
func Shortfall(result compare.Result, describe func(artifact.Finding) string) string {
	switch {
	case result.Verdict == artifact.Regressed:
	case result.Rounds < compare.MinRounds:
		return fmt.Sprintf("too few rounds to judge: %d of the %d that a verdict needs; raise the budget, or make rounds shorter", result.Rounds, compare.MinRounds)
	case result.Interrupted:
		return "too few rounds to judge: base failed in some of them; run again, or raise the budget"
	case result.Unproven != nil:
		return describe(*result.Unproven) + " was seen, and the rounds neither prove it nor rule it out; raise the budget, or use a quieter runner"
	}
	return ""
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
