package timer

import (
	"fmt"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const onlySlowWarning = "GitLab logs only slow creations (3 s or more, or very large ones), so these figures describe the slow tail, not every pipeline"

func (r *logReader) report(results *artifact.Results) {
	head := r.after.test(r.Target)
	head.Metrics = map[string]artifact.Metric{
		"lint_lines": counter(r.lint), "dry_run_lines": counter(r.unsaved), "other_lines": counter(r.otherClass + r.otherProject), "broken_lines": counter(r.broken),
	}
	results.Warnings = slices.Concat([]string{onlySlowWarning}, results.Warnings, r.warnings(), head.Warnings)
	head.Warnings = nil
	if r.compared() {
		base := asBase(r.before.test(0))
		results.Warnings = append(results.Warnings, compareLogs(&base, &head, r.before.byMinute(), r.after.byMinute())...)
		results.Tests = append(results.Tests, base)
	}
	results.Tests = append(results.Tests, head)
	r.reportProjects(results)
}

func (r *logReader) reportProjects(results *artifact.Results) {
	projects, others := r.after.busiest(r.Projects)
	few := 0
	for _, project := range projects {
		if earlier := r.before.projects[project.id]; earlier != nil {
			results.Tests = append(results.Tests, asBase(newTest(project.testName(), earlier.durations(), 0)))
		}
		results.Tests = append(results.Tests, newTest(project.testName(), project.durations(), r.Target))
		if project.count < samplesForP99 {
			few++
		}
	}
	if others.Count() > 0 && len(projects) > 0 {
		results.Tests = append(results.Tests, newTest(testName+":other", others, r.Target))
	}
	if few > 0 && r.after.total.Count() >= samplesForP99 {
		results.Warnings = append(results.Warnings, fmt.Sprintf("too few samples for a p99 in %d of %d projects: it takes %d", few, len(projects), samplesForP99))
	}
}

func (r *logReader) warnings() []string {
	var warnings []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	add(r.compared(), "a creation that became fast leaves the log, so a comparison understates a gain: compare the counts too")
	add(r.byService > 0, "creations without %s, timed by %s instead: %d", totalKey, serviceKey, r.byService)
	add(r.untimed > 0 && r.Split.IsZero(), "creations without a time, which count in the figures but not in the comparison: %d", r.untimed)
	add(r.untimed > 0 && !r.Split.IsZero(), "creations without a time, which --split leaves out: %d", r.untimed)
	add(len(r.after.projects) == maxProjects, "only the first %d projects were told apart; --project reads any one", maxProjects)
	add(len(r.after.steps) == maxSteps, "only the first %d steps were read", maxSteps)
	return warnings
}

func counter(count int) artifact.Metric {
	return artifact.Metric{Type: "counter", Values: map[string]float64{"count": float64(count)}}
}
