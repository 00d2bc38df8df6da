package judging

import (
	"cmp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/evidence"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// judgedTest is one test's verdict, with what it adds to the run's.
type judgedTest struct {
	artifact.TestVerdict
	findings, requestFindings []artifact.Finding
	// broken holds the checks that only head fails, and the notices that fail the gate.
	broken   []artifact.BrokenLimit
	cautions []string
	causes   []artifact.Cause
	notices  []artifact.Notice
	// excused is true when the accept label let it pass without its comparison.
	excused bool
}

// judgeTest checks the evidence, and judges what that allows.
func judgeTest(results *artifact.Results, past history, head *artifact.Test, labelled bool) judgedTest {
	t := judgedTest{TestVerdict: artifact.TestVerdict{
		Name:              head.Name,
		CPUMsPerRequest:   head.CPUMsPerRequest,
		MemoryPeakBytes:   head.MemoryPeakBytes,
		DroppedIterations: head.DroppedIterations,
		GeneratorBound:    head.GeneratorBound,
		Checks:            head.Checks,
		Warnings:          slices.Clone(head.Warnings),
	}}
	base, whyNot := pairedBase(results, head)
	report := evidence.Check(results, base, head)
	if t.Reason = cmp.Or(whyNotMeasured(head), report.NotMeasured); t.Reason != "" {
		t.Verdict = artifact.NotMeasured
		return t
	}
	t.Questions = slices.Concat(report.Differences, report.Questions, contractQuestions(head))
	if base != nil && report.BaseFault == "" {
		t.judgeRounds(base, head, results.Gate, report)
		return t
	}

	t.Verdict, t.Reason = artifact.NoBaseline, cmp.Or(report.BaseFault, whyNot)
	t.findings = past.judge(results, head, &t.TestVerdict)
	switch {
	case report.BaseFault == "" || t.Verdict == artifact.Regressed:
	case labelled:
		t.excused, t.Questions = true, append(t.Questions, report.BaseFault)
	default:
		t.Verdict, t.Reason, t.Evidence, t.BoundPct = artifact.NotMeasured, "no comparison was made, as "+report.BaseFault, "", nil
	}
	return t
}

func (t *judgedTest) judgeRounds(base, head *artifact.Test, gate artifact.Gate, report evidence.Report) {
	result := compare.Judge(base, head, gate)
	t.Verdict, t.Advice, t.BoundPct = result.Verdict, result.Advice, result.BoundPct
	t.findings, t.requestFindings, t.cautions = result.Findings, result.RequestFindings, result.Cautions
	t.Rounds, t.Starts, t.WallS = result.Rounds, result.Starts, head.Comparison.WallS
	t.Load, t.Notes, t.Movers = head.Comparison.Load, head.Comparison.Notes, movers(base, head)
	t.Warnings = withNew(t.Warnings, result.Warnings)
	if head.InBlocks() {
		t.Rounds, t.Blocks = 0, result.Rounds
		return
	}
	for _, threshold := range report.Broken {
		t.broken = append(t.broken, artifact.BrokenLimit{Test: head.Name, Threshold: threshold})
	}
	t.causes, t.notices = explain.Causes(base, head, slices.Concat(t.findings, t.requestFindings)), explain.Notices(base, head)
	t.broken = append(t.broken, gatedNotices(t.notices, head.Policy)...)
	if len(report.Broken)+len(report.Differences) > 0 {
		t.withholdGains()
	}
	if t.Reason = evidence.Shortfall(result, wording.Change); t.Reason != "" {
		t.Verdict, t.Advice, t.BoundPct = artifact.NotMeasured, "", nil
	}
}

// withholdGains is for sides that did different work: less work is no gain, and proves no sameness.
func (t *judgedTest) withholdGains() {
	if t.Verdict != artifact.Regressed {
		t.Verdict, t.Advice, t.BoundPct = artifact.Inconclusive, "", nil
	}
	for _, findings := range [][]artifact.Finding{t.findings, t.requestFindings} {
		for i := range findings {
			if findings[i].Verdict == artifact.Improved {
				findings[i].Verdict = artifact.Inconclusive
			}
		}
	}
}

func whyNotMeasured(head *artifact.Test) string {
	if head.NotMeasured == "" && !head.Passed && len(brokenLimits(head)) == 0 {
		return "the results say that it did not pass, and name no failed limit"
	}
	return head.NotMeasured
}

// pairedBase finds what head is compared with. Without one it says why, unless
// no comparison was asked for.
func pairedBase(results *artifact.Results, head *artifact.Test) (base *artifact.Test, whyNot string) {
	if head.Comparison != nil {
		switch base := results.Find(head.Name, head.Comparison.Against); {
		case base == nil:
			return nil, "the results hold nothing for " + head.Comparison.Against
		case base.NotMeasured != "":
			return nil, base.Variant + " was not measured: " + base.NotMeasured
		default:
			return base, ""
		}
	}
	switch variant, asked := baseVariant(results); {
	case !asked:
		return nil, ""
	case variant.Failure != "":
		return nil, "base could not start: " + firstLine(variant.Failure)
	}
	return nil, cmp.Or(strings.Join(head.Warnings, "; "), "no paired rounds were measured")
}
