package wording

import (
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/rendertest"
)

func alsoTested(v *artifact.Verdict, name string, outcome artifact.Outcome) *artifact.Verdict {
	v.Tests = append(v.Tests, artifact.TestVerdict{Name: name, Verdict: outcome})
	return v
}

func TestHeadline(t *testing.T) {
	const cpu, p90 = artifact.MetricCPU, artifact.MetricTTFBP90
	slower := rendertest.PercentFinding("search", cpu, artifact.Regressed, 12.34, 2)
	faster := rendertest.PercentFinding("cart", cpu, artifact.Improved, -20, 2)
	same := rendertest.PercentFinding("list", cpu, artifact.Unchanged, 0, 1)
	vague := rendertest.PercentFinding("search", cpu, artifact.Inconclusive, 2, 12)
	suspect := rendertest.PercentFinding("search", p90, artifact.Inconclusive, 9, 12)
	noInterval := artifact.Finding{Test: "search", Metric: cpu, ChangePct: new(1.0), MarginPct: new(3.0), Verdict: artifact.Inconclusive}
	errorsFromZero := artifact.Finding{Test: "search", Metric: artifact.MetricErrors, Head: 2.1, ChangeAbs: 2.1, Verdict: artifact.Regressed}
	limited := rendertest.VerdictOver(artifact.Unchanged, same)
	limited.BrokenLimits = []artifact.BrokenLimit{
		{Test: "list", Threshold: artifact.Threshold{Metric: "checks", Expression: "rate>0.9", NoData: true}},
	}

	for want, v := range map[string]*artifact.Verdict{
		"api regressed: 12.3% more CPU per request in search":                                    rendertest.VerdictOver(artifact.Regressed, slower, vague),
		"api regressed: 2.1 points higher error rate in search":                                  rendertest.VerdictOver(artifact.Regressed, errorsFromZero),
		"api regressed: 11% less throughput in search":                                           rendertest.VerdictOver(artifact.Regressed, rendertest.PercentFinding("search", artifact.MetricRPS, artifact.Regressed, -11, 2)),
		"api regressed: 12.3% more CPU per request in search; 1 of 2 tests not measured":         alsoTested(rendertest.VerdictOver(artifact.Regressed, slower), "cart", artifact.NotMeasured),
		"api regressed: 12.3% more CPU per request in search; the run was not completed":         rendertest.VerdictOver(artifact.NotMeasured, slower),
		"api improved: 20% less CPU per request in cart; 1 test inconclusive":                    rendertest.VerdictOver(artifact.Improved, faster, vague),
		"api is unchanged: no slowdown past any margin in 1 test; 1 test not compared":           alsoTested(rendertest.VerdictOver(artifact.Unchanged, same), "new", artifact.NoBaseline),
		"api was not measured in 1 of 2 tests":                                                   alsoTested(rendertest.VerdictOver(artifact.Unchanged, same), "cart", artifact.NotMeasured),
		"api failed 1 limit: checks rate>0.9 (no data) in list":                                  limited,
		"api is inconclusive: no slowdown found; CPU per request rose by 8% at most in search":   rendertest.VerdictOver(artifact.Inconclusive, vague),
		"api is inconclusive: no slowdown found; p90 TTFB rose by 14% at most in search":         rendertest.VerdictOver(artifact.Inconclusive, vague, rendertest.PercentFinding("search", p90, artifact.Inconclusive, 1, 24.2)),
		"api is inconclusive: no slowdown found; throughput fell by 7% at most in search":        rendertest.VerdictOver(artifact.Inconclusive, rendertest.PercentFinding("search", artifact.MetricRPS, artifact.Inconclusive, -1, 12)),
		"api is inconclusive: too few rounds to judge CPU per request in search":                 rendertest.VerdictOver(artifact.Inconclusive, noInterval),
		"api may have slowed (inconclusive): 9% higher p90 TTFB in search, which could be noise": rendertest.VerdictOver(artifact.Inconclusive, vague, suspect),
		"api passed all limits in 1 test; no baseline to compare with":                           alsoTested(rendertest.VerdictOver(artifact.NoBaseline), "search", artifact.NoBaseline),
		"api was not measured": rendertest.VerdictOver(artifact.NotMeasured),
	} {
		if got := Headline(v); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
