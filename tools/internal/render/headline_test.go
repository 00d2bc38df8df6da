package render

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

// percentFinding has a margin of 5% and an interval of spread on each side.
func percentFinding(test, metric string, outcome artifact.Outcome, pct, spread float64) artifact.Finding {
	f := artifact.Finding{
		Test: test, Metric: metric, Base: 2, Head: 2 + pct/50, ChangePct: &pct, ChangeAbs: pct / 50, Verdict: outcome,
		LowPct: new(pct - spread), HighPct: new(pct + spread), RulesOutPct: new(pct + spread/2), MarginPct: new(5.0),
	}
	if metric == artifact.MetricRPS {
		f.HigherIsBetter, f.RulesOutPct = true, new(spread/2-pct)
	}
	return f
}

// verdictOver gives each finding's test the outcome of its first finding.
func verdictOver(outcome artifact.Outcome, findings ...artifact.Finding) *artifact.Verdict {
	v := &artifact.Verdict{Verdict: outcome, Passed: outcome != artifact.Regressed, Findings: findings}
	v.Component = "api"
	for _, f := range findings {
		if n := len(v.Tests); n == 0 || v.Tests[n-1].Name != f.Test {
			v.Tests = append(v.Tests, artifact.TestVerdict{Name: f.Test, Verdict: f.Verdict})
		}
	}
	return v
}

func alsoTested(v *artifact.Verdict, name string, outcome artifact.Outcome) *artifact.Verdict {
	v.Tests = append(v.Tests, artifact.TestVerdict{Name: name, Verdict: outcome})
	return v
}

func TestHeadline(t *testing.T) {
	const cpu, p90 = artifact.MetricCPU, artifact.MetricTTFBP90
	slower := percentFinding("search", cpu, artifact.Regressed, 12.34, 2)
	faster := percentFinding("cart", cpu, artifact.Improved, -20, 2)
	same := percentFinding("list", cpu, artifact.Unchanged, 0, 1)
	vague := percentFinding("search", cpu, artifact.Inconclusive, 2, 12)
	suspect := percentFinding("search", p90, artifact.Inconclusive, 9, 12)
	noInterval := artifact.Finding{Test: "search", Metric: cpu, ChangePct: new(1.0), MarginPct: new(3.0), Verdict: artifact.Inconclusive}
	errorsFromZero := artifact.Finding{Test: "search", Metric: artifact.MetricErrors, Head: 2.1, ChangeAbs: 2.1, Verdict: artifact.Regressed}
	limited := verdictOver(artifact.Unchanged, same)
	limited.BrokenLimits = []artifact.BrokenLimit{
		{Test: "list", Threshold: artifact.Threshold{Metric: "checks", Expression: "rate>0.9", NoData: true}},
	}

	for want, v := range map[string]*artifact.Verdict{
		"api regressed: 12.3% more CPU per request in search":                                    verdictOver(artifact.Regressed, slower, vague),
		"api regressed: 2.1 points higher error rate in search":                                  verdictOver(artifact.Regressed, errorsFromZero),
		"api regressed: 11% less throughput in search":                                           verdictOver(artifact.Regressed, percentFinding("search", artifact.MetricRPS, artifact.Regressed, -11, 2)),
		"api regressed: 12.3% more CPU per request in search; 1 of 2 tests not measured":         alsoTested(verdictOver(artifact.Regressed, slower), "cart", artifact.NotMeasured),
		"api regressed: 12.3% more CPU per request in search; the run was not completed":         verdictOver(artifact.NotMeasured, slower),
		"api improved: 20% less CPU per request in cart; 1 test inconclusive":                    verdictOver(artifact.Improved, faster, vague),
		"api is unchanged: no slowdown past any margin in 1 test; 1 test not compared":           alsoTested(verdictOver(artifact.Unchanged, same), "new", artifact.NoBaseline),
		"api was not measured in 1 of 2 tests":                                                   alsoTested(verdictOver(artifact.Unchanged, same), "cart", artifact.NotMeasured),
		"api failed 1 limit: checks rate>0.9 (no data) in list":                                  limited,
		"api is inconclusive: no slowdown found; CPU per request rose by 8% at most in search":   verdictOver(artifact.Inconclusive, vague),
		"api is inconclusive: no slowdown found; p90 TTFB rose by 14% at most in search":         verdictOver(artifact.Inconclusive, vague, percentFinding("search", p90, artifact.Inconclusive, 1, 24.2)),
		"api is inconclusive: no slowdown found; throughput fell by 7% at most in search":        verdictOver(artifact.Inconclusive, percentFinding("search", artifact.MetricRPS, artifact.Inconclusive, -1, 12)),
		"api is inconclusive: too few rounds to judge CPU per request in search":                 verdictOver(artifact.Inconclusive, noInterval),
		"api may have slowed (inconclusive): 9% higher p90 TTFB in search, which could be noise": verdictOver(artifact.Inconclusive, vague, suspect),
		"api passed all limits in 1 test; no baseline to compare with":                           alsoTested(verdictOver(artifact.NoBaseline), "search", artifact.NoBaseline),
		"api was not measured": verdictOver(artifact.NotMeasured),
	} {
		if got := Headline(v); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnUnprovenSlowdownIsNeverCalledNoSlowdown(t *testing.T) {
	suspect := percentFinding("search", artifact.MetricCPU, artifact.Inconclusive, 9, 12)
	for _, v := range []*artifact.Verdict{
		verdictOver(artifact.Inconclusive, suspect),
		verdictOver(artifact.Improved, percentFinding("cart", artifact.MetricCPU, artifact.Improved, -20, 2), suspect),
	} {
		note := Note(v, 1<<20)
		if title, _, _ := strings.Cut(note, "\n"); strings.Contains(note, "no slowdown") || !strings.Contains(title, "may have slowed") {
			t.Errorf("the note hides the doubt:\n%s", note)
		}
	}
}

func TestFigures(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Figure(artifact.MetricTTFBMed, 1.5849), "1.58 ms"},
		{Figure(artifact.MetricTTFBMed, 12000.4), "12000 ms"},
		{Figure(artifact.MetricCPU, 0.04321), "0.0432 ms"},
		{Figure(artifact.MetricMemory, 256<<20), "256 MiB"},
		{Figure(artifact.MetricRPS, 99.96), "100/s"},
		{Figure("queue_depth", 0), "0"},
		{inPercent.signed(-0.04), "0.0%"},
		{successShare(0.999999), "99.99%"},
		{successShare(0.29), "29%"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
