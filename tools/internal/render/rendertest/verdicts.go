// Package rendertest has verdicts and hostile names for the tests of every format.
package rendertest

import (
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// PercentFinding has a margin of 5% and an interval of spread on each side.
func PercentFinding(test, metric string, outcome artifact.Outcome, pct, spread float64) artifact.Finding {
	f := artifact.Finding{
		Test: test, Metric: metric, Base: 2, Head: 2 + pct/50, ChangePct: &pct, ChangeAbs: pct / 50, Verdict: outcome,
		LowPct: new(pct - spread), HighPct: new(pct + spread), RulesOutPct: new(pct + spread/2), MarginPct: new(5.0),
	}
	if metric == artifact.MetricRPS {
		f.HigherIsBetter, f.RulesOutPct = true, new(spread/2-pct)
	}
	return f
}

// VerdictOver gives each finding's test the outcome of its first finding.
func VerdictOver(outcome artifact.Outcome, findings ...artifact.Finding) *artifact.Verdict {
	v := &artifact.Verdict{Verdict: outcome, Passed: outcome != artifact.Regressed, Findings: findings}
	v.Component = "api"
	for _, f := range findings {
		if n := len(v.Tests); n == 0 || v.Tests[n-1].Name != f.Test {
			v.Tests = append(v.Tests, artifact.TestVerdict{Name: f.Test, Verdict: f.Verdict})
		}
	}
	return v
}

func TrendSaying(s string) artifact.Trend {
	doubled := artifact.Shift{Before: 1, After: 2, ChangePct: new(100.0), Worse: true}
	return artifact.Trend{
		Test: s, Metric: s, Level: 2, Runs: 1,
		ChangePoints: []artifact.ChangePoint{{Run: 1, LastBefore: s, FirstAfter: s, Shift: doubled}},
		Breaks:       []artifact.Break{{Run: 2, Commit: "c" + s, Cause: s}},
		Drift:        &artifact.Drift{From: s, Release: "v" + s, Shift: doubled},
	}
}

// VerdictSaying fills every part of a note, with s wherever users choose the text.
func VerdictSaying(s string) *artifact.Verdict {
	v := VerdictOver(artifact.Regressed,
		PercentFinding(s, s, artifact.Regressed, 12, 2), PercentFinding(s+"2", artifact.MetricCPU, artifact.Inconclusive, 1, 12))
	v.Component, v.Commit, v.AcceptLabel, v.MergeRequest = s, "c"+s, "l"+s, 7
	v.JobURL, v.ReportURL = "https://gitlab.example/job", "https://gitlab.example/report"
	v.Reason, v.Warnings = "r\n"+s, []string{s}
	v.Variants = []artifact.VariantInfo{{Name: artifact.Base, Source: "b " + s}}
	v.BrokenLimits = []artifact.BrokenLimit{{Test: s, Threshold: artifact.Threshold{Metric: s, Expression: s, Source: s}}}
	v.Rows = []artifact.Row{{Name: s, RPS: s, RPSResult: s, TTFBAvg: s, TTFBP90: s, ReqStatus: s, Result: "Passed"}}
	v.Tests[0].Checks = &artifact.Checks{Failing: []artifact.Check{{Name: s, Fails: 3}}}
	v.Tests[0].Movers = []artifact.Mover{{Name: s, BaseMs: 1, HeadMs: 2, ChangePct: 100}}
	v.Tests[0].Warnings, v.Tests[0].CPUMsPerRequest = []string{s}, new(1.0)
	v.Tests[1].Advice = s
	v.Tests = append(v.Tests, artifact.TestVerdict{Name: s + "3", Verdict: artifact.NoBaseline, Reason: "n " + s})
	v.Tests = append(v.Tests, artifact.TestVerdict{Name: s + "4", Verdict: artifact.Inconclusive, Evidence: artifact.EvidenceHistory, Reason: "h " + s})
	v.History = &artifact.History{Branch: "b" + s, Commit: "c" + s, Runs: 2, Trends: []artifact.RecentTrend{{Trend: TrendSaying(s), Recent: []float64{1, 2}}}}
	return v
}
