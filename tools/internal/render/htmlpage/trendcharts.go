package htmlpage

import (
	"cmp"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// maxDrawnBreaks keeps a fleet of mixed machines from filling a chart with lines.
const maxDrawnBreaks = 12

// testTrend is one test's history, for the report and the history page.
type testTrend struct {
	Title  string
	Panels []Panel
	Levels Grid
}

// trendOf adds head to the charts of those changes that were judged against the history.
func trendOf(b *artifact.Baseline, test string, changes []wording.JudgedChange) testTrend {
	trend := testTrend{Title: wording.TrendTitle(b.Branch, usertext.Bare), Levels: Grid{Columns: append([]string{"Metric"}, wording.LevelColumns...)}}
	for _, t := range b.Trends {
		if t.Test != test {
			continue
		}
		title := wording.MetricLabel(t.Metric, usertext.Bare)
		trend.Levels.Rows = append(trend.Levels.Rows, append(wording.TextCells(title), wording.LevelCells(t, usertext.Bare)...))
		timeline := timelineOf(b, t)
		if i := slices.IndexFunc(changes, func(c wording.JudgedChange) bool { return c.Metric == t.Metric && !wording.Paired(c.Finding) }); i >= 0 {
			c := changes[i]
			timeline.Now = &chart.Moment{Value: c.Head, Description: "This run: " + wording.Figure(t.Metric, c.Head), Class: string(wording.OutcomeSeverity(c.Verdict))}
		}
		// A row of zeros says no more than the table does.
		if slices.ContainsFunc(timeline.Runs, func(m chart.Moment) bool { return m.Value != 0 }) || timeline.Now != nil && timeline.Now.Value != 0 {
			trend.Panels = append(trend.Panels, Panel{Title: title, Chart: timeline.SVG()})
		}
	}
	return trend
}

func timelineOf(b *artifact.Baseline, t artifact.Trend) chart.Timeline {
	timeline := chart.Timeline{
		Description: wording.MetricLabel(t.Metric, usertext.Bare) + ", by commit", Format: wording.VocabularyOf(t.Metric, usertext.Bare).Format, Length: len(b.Runs),
	}
	for i := range b.Runs {
		run := &b.Runs[i]
		if levels := run.Find(t.Test); levels != nil {
			if value, ok := levels.Figures[t.Metric]; ok {
				timeline.Runs = append(timeline.Runs, chart.Moment{At: i, Value: value, Description: runName(run) + ": " + wording.Figure(t.Metric, value)})
			}
		}
	}
	if n := len(b.Runs); n > 0 {
		timeline.First, timeline.Last = runPlace(&b.Runs[0]), runPlace(&b.Runs[n-1])
	}
	for _, s := range t.Segments {
		timeline.Levels = append(timeline.Levels, chart.Stretch{From: s.FirstRun, To: s.LastRun, Value: s.Level})
	}
	for _, p := range t.ChangePoints {
		timeline.Shifts = append(timeline.Shifts, chart.Moment{At: p.Run, Description: wording.ChangePointWords(t.Metric, p, usertext.Bare), Class: string(wording.ShiftSeverity(p.Shift))})
	}
	if len(t.Breaks) <= maxDrawnBreaks {
		for _, known := range t.Breaks {
			timeline.Breaks = append(timeline.Breaks, chart.Moment{At: known.Run, Description: wording.Capitalised(wording.BreakWords(known, usertext.Bare))})
		}
	}
	return timeline
}

// runDate is "" where neither the commit's time nor the run's is known.
func runDate(run *artifact.HistoryRun) string {
	for _, moment := range []time.Time{run.CommitTime, run.Time} {
		if !moment.IsZero() {
			return moment.UTC().Format(time.DateOnly)
		}
	}
	return ""
}

func runPlace(run *artifact.HistoryRun) string {
	return cmp.Or(runDate(run), usertext.Bare(wording.ShortCommit(run.Commit)))
}

func runName(run *artifact.HistoryRun) string {
	name := usertext.Bare(wording.ShortCommit(run.Commit))
	for _, more := range []string{usertext.Bare(run.Tag), runDate(run)} {
		if more != "" {
			name += ", " + more
		}
	}
	return name
}
