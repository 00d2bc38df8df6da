package keeper

import (
	"fmt"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// titleName keeps three names within the 255 characters of a title.
func titleName(name string) string { return usertext.InertText(name, 45) }

func issueTitle(component string, w worsening) string {
	return fmt.Sprintf("Performance of %s degraded in %s: %s %s",
		titleName(w.trend.Test), titleName(component), wording.MetricLabel(w.trend.Metric, titleName), wording.ChangePoint(w.trend.Metric, w.ChangePoint))
}

func issueDescription(group []worsening, marker gitlab.Marker, jobURL string) string {
	var rows [][]string
	for _, w := range group {
		name := w.trend.Metric
		rows = append(rows, []string{
			markdown.CodeSpan(w.trend.Test), wording.MetricLabel(name, markdown.CodeSpan), wording.Figure(name, w.Before), wording.Figure(name, w.After),
			wording.ChangePointWords(name, w.ChangePoint, markdown.CodeSpan),
		})
	}
	next := "To find the commit, run " + markdown.CodeSpan(fmt.Sprintf("cperf bisect --good %.12s --bad %.12s", marker.Get("from"), marker.Get("to"))) +
		", or include cperf's `bisect` template, which writes its answer here."
	if group[0].Gradual {
		next = "The change came gradually, so no single commit is the cause."
	}
	return markdown.Paragraphs(
		"The stored runs of the default branch show a lasting change for the worse. They ran at different times, so the machine or a base image may be the cause too.",
		markdown.Table([]string{"Test", "Metric", "Before", "After", "Change"}, rows), next,
		"cperf closes this issue once the level has recovered, which it can tell only with the same script and hardware. "+
			"If the change is accepted, close the issue: it will not be opened again.",
		markdown.Link("The job that found it", jobURL))
}

func recoveryNote(r reported, levels []float64, commit string) string {
	var rows [][]string
	for i, s := range r.series {
		rows = append(rows, []string{
			markdown.CodeSpan(s.test), wording.MetricLabel(s.metric, markdown.CodeSpan),
			wording.Figure(s.metric, s.Before), wording.Figure(s.metric, s.After), wording.Figure(s.metric, levels[i]),
		})
	}
	return markdown.Paragraphs("The level has recovered, in the runs up to "+markdown.CodeSpan(wording.ShortCommit(commit))+".",
		markdown.Table([]string{"Test", "Metric", "Before", "Degraded", "Recovered"}, rows))
}
