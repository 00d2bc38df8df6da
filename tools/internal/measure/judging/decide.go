package judging

import (
	"cmp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

// decide judges a run whose resource limits have been applied.
func decide(results *artifact.Results, past history, labels []string) *artifact.Verdict {
	v := &artifact.Verdict{
		Subject:     results.Subject,
		Time:        results.Time,
		AcceptLabel: cmp.Or(results.Gate.AcceptLabel, artifact.DefaultAcceptLabel),
		Variants:    results.Variants,
		Findings:    []artifact.Finding{},
		Timings:     results.Timings,
		Warnings:    slices.Concat(runWarnings(results), past.warnings(results), contractWarnings(results)),
		History:     past.summary(results),
	}
	labelled := slices.ContainsFunc(labels, func(label string) bool { return strings.TrimSpace(label) == v.AcceptLabel })
	for _, head := range heads(results) {
		judged := judgeTest(results, past, head, labelled)
		test, broken := judged.TestVerdict, append(judged.broken, brokenLimits(head)...)
		excused := test.Verdict == artifact.Regressed && labelled
		test.Passed = len(broken) == 0 && test.Verdict != artifact.NotMeasured && (test.Verdict != artifact.Regressed || excused)

		v.Accepted = v.Accepted || excused || judged.excused
		v.Evidence = cmp.Or(v.Evidence, test.Evidence)
		v.Tests = append(v.Tests, test)
		v.Findings, v.RequestFindings = append(v.Findings, judged.findings...), append(v.RequestFindings, judged.requestFindings...)
		v.Warnings = withNew(v.Warnings, judged.cautions)
		v.Causes, v.Notices = append(v.Causes, judged.causes...), append(v.Notices, judged.notices...)
		v.BrokenLimits = append(v.BrokenLimits, broken...)
		if brokenOnBaseToo(results, broken) {
			v.Warnings = append(v.Warnings, "base did not keep the limits that "+head.Name+" broke either, so the cause may be the runner or an earlier change")
		}
		if !head.InBlocks() || head.Duration != nil {
			v.Rows = append(v.Rows, tables.Row(head))
		}
	}
	slices.SortStableFunc(v.Findings, compare.ByImportance)
	slices.SortStableFunc(v.RequestFindings, compare.ByImportance)
	v.Criteria = judgeCriteria(results.Criteria, v.Findings)
	v.Verdict = overall(results, v.Tests)
	v.Reason = notMeasuredReason(results, v.Tests)
	v.Passed = v.Verdict != artifact.NotMeasured && !slices.ContainsFunc(v.Tests, func(t artifact.TestVerdict) bool { return !t.Passed })
	return v
}

// heads returns head's entry for every test. A test that only another variant
// ran gets one that says so, as it must not vanish from the verdict.
func heads(results *artifact.Results) []*artifact.Test {
	var entries []*artifact.Test
	for i := range results.Tests {
		test := &results.Tests[i]
		switch {
		case test.Variant == artifact.Head:
			entries = append(entries, test)
		case results.Find(test.Name, artifact.Head) == nil &&
			!slices.ContainsFunc(entries, func(t *artifact.Test) bool { return t.Name == test.Name }):
			entries = append(entries, &artifact.Test{Name: test.Name, Variant: artifact.Head, NotMeasured: "the results hold nothing for head"})
		}
	}
	return entries
}

func withNew(warnings, more []string) []string {
	for _, warning := range more {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func baseVariant(results *artifact.Results) (artifact.VariantInfo, bool) {
	for _, variant := range results.Variants {
		if variant.Name == artifact.Base {
			return variant, true
		}
	}
	return artifact.VariantInfo{}, false
}

// runWarnings makes sure that a missing base is among the run's warnings.
func runWarnings(results *artifact.Results) []string {
	variant, _ := baseVariant(results)
	cause := firstLine(variant.Failure)
	if cause == "" || slices.ContainsFunc(results.Warnings, func(w string) bool { return strings.Contains(w, cause) }) {
		return results.Warnings
	}
	return append([]string{"base could not start, so head is reported alone: " + cause}, results.Warnings...)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

func overall(results *artifact.Results, tests []artifact.TestVerdict) artifact.Outcome {
	if results.Failure != "" {
		return artifact.NotMeasured
	}
	for _, outcome := range compare.Precedence {
		if slices.ContainsFunc(tests, func(t artifact.TestVerdict) bool { return t.Verdict == outcome }) {
			return outcome
		}
	}
	return artifact.NotMeasured
}

func notMeasuredReason(results *artifact.Results, tests []artifact.TestVerdict) string {
	var reasons []string
	if results.Failure != "" {
		reasons = append(reasons, results.Failure)
	} else if len(tests) == 0 {
		reasons = append(reasons, "the results hold no tests")
	}
	for _, test := range tests {
		if test.Verdict == artifact.NotMeasured {
			reasons = append(reasons, test.Name+": "+test.Reason)
		}
	}
	return strings.Join(reasons, "\n")
}
