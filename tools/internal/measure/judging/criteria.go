package judging

import (
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// judgeCriteria takes findings with the most important first. What was not proven is not met.
func judgeCriteria(criteria []artifact.Criterion, findings []artifact.Finding) []artifact.Criterion {
	judged := slices.Clone(criteria)
	for i := range judged {
		c := &judged[i]
		if c.Goal == "" {
			continue
		}
		chosen := slices.DeleteFunc(slices.Clone(findings), func(f artifact.Finding) bool {
			return c.Metric != "" && f.Metric != c.Metric || len(c.Tests) > 0 && !slices.Contains(c.Tests, f.Test)
		})
		switch {
		case len(chosen) == 0:
			c.Met, c.Detail = false, "not measured"
		case c.Goal == artifact.GoalGain:
			proof := slices.IndexFunc(chosen, func(f artifact.Finding) bool { return gained(f, c.GainPct) })
			c.Met, c.Detail = proof >= 0, wording.Statement(chosen[max(proof, 0)])
		default:
			unmet := slices.IndexFunc(chosen, func(f artifact.Finding) bool {
				return f.Verdict != artifact.Unchanged && f.Verdict != artifact.Improved
			})
			c.Met, c.Detail = unmet < 0, ""
			if unmet >= 0 {
				c.Detail = wording.Statement(chosen[unmet])
			}
		}
	}
	return judged
}

func gained(f artifact.Finding, percent float64) bool {
	if f.Verdict != artifact.Improved || f.LowPct == nil || f.HighPct == nil {
		return false
	}
	if f.HigherIsBetter {
		return *f.LowPct >= percent
	}
	return -*f.HighPct >= percent
}
