package judging

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// sparkRuns is how many runs the note's sparklines show.
const sparkRuns = 20

// history is what stands in for a base. Its zero value is no baseline.
type history struct {
	baseline *artifact.Baseline
	// failure says why the store gave none.
	failure string
}

// readHistory analyses the runs afresh, so that the trend agrees with the
// verdict whichever release wrote the file.
func readHistory(o Options) (history, error) {
	if o.Baseline == "" {
		return history{failure: strings.TrimSpace(o.BaselineError)}, nil
	}
	baseline := &artifact.Baseline{}
	if err := artifact.Read(o.Baseline, baseline); err != nil {
		return history{failure: err.Error()}, err
	}
	if len(baseline.Runs) == 0 {
		return history{}, nil
	}
	compare.Analyze(baseline)
	return history{baseline: baseline}, nil
}

// judge fills in the verdict of a test that has no paired rounds.
func (h history) judge(results *artifact.Results, head *artifact.Test, test *artifact.TestVerdict) []artifact.Finding {
	if h.failure != "" {
		test.Verdict, test.Evidence = artifact.NotMeasured, artifact.EvidenceHistory
		test.Reason = "it has no paired rounds, and the baseline could not be read"
		return nil
	}
	if h.baseline == nil {
		return nil
	}
	gate := results.Gate
	gate.Tests = max(gate.Tests, len(heads(results)))
	result := compare.JudgeHistory(h.baseline.Runs, head, cmp.Or(head.Hardware, results.Hardware), gate)
	if result.Verdict == artifact.NoBaseline {
		test.Reason = strings.TrimPrefix(test.Reason+"; "+result.Reason, "; ")
		return nil
	}
	if test.Reason != "" && test.Reason != strings.Join(test.Warnings, "; ") {
		test.Warnings = append(test.Warnings, test.Reason)
	}
	test.Verdict, test.Reason, test.Advice = result.Verdict, result.Reason, result.Advice
	test.Evidence, test.HistoryRuns, test.BoundPct = artifact.EvidenceHistory, result.Runs, result.BoundPct
	test.Warnings = append(test.Warnings, result.Warnings...)
	return result.Findings
}

// warnings are for the whole run, so that the note shows them unfolded.
func (h history) warnings(results *artifact.Results) []string {
	switch {
	case h.failure != "":
		return []string{"the baseline could not be read: " + h.failure}
	case h.baseline != nil && h.baseline.Component != "" && results.Component != "" && h.baseline.Component != results.Component:
		return []string{fmt.Sprintf("the baseline is that of %s, not of %s", h.baseline.Component, results.Component)}
	}
	return nil
}

// summary keeps the trends of this run's tests.
func (h history) summary(results *artifact.Results) *artifact.History {
	if h.failure != "" {
		return &artifact.History{Error: h.failure}
	}
	if h.baseline == nil {
		return nil
	}
	runs := h.baseline.Runs
	summary := &artifact.History{Branch: h.baseline.Branch, Commit: runs[len(runs)-1].Commit, Runs: len(runs)}
	for _, trend := range h.baseline.Trends {
		if results.Find(trend.Test, artifact.Head) != nil {
			trend.Segments, trend.ChangePoints, trend.Breaks = nil, onlyLast(trend.ChangePoints), onlyLast(trend.Breaks)
			summary.Trends = append(summary.Trends, artifact.RecentTrend{Trend: trend, Recent: recentFigures(runs, trend)})
		}
	}
	return summary
}

func onlyLast[T any](all []T) []T { return all[max(len(all)-1, 0):] }

func recentFigures(runs []artifact.HistoryRun, trend artifact.Trend) []float64 {
	var figures []float64
	for i := len(runs) - 1; i >= 0 && len(figures) < sparkRuns; i-- {
		if test := runs[i].Find(trend.Test); test != nil {
			if value, ok := test.Figures[trend.Metric]; ok {
				figures = append(figures, value)
			}
		}
	}
	slices.Reverse(figures)
	return figures
}
