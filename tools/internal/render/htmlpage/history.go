package htmlpage

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

var (
	//go:embed history.html
	historySource string
	//go:embed history.css
	historyCSS string

	historyTemplate = Parse("history", historySource)
)

const historySummary = "The level is the median of the runs since the last change point, and ± their robust standard deviation. " +
	"A change point is a shift of at least the metric's margin that lasted for three runs or more. Drift compares the newest runs with " +
	"the pinned release, or else with the first runs shown. Runs are compared only with others of the same script, hardware and pairing."

type historyPage struct {
	CSS           template.CSS
	Title, Method string
	Severity      wording.Severity
	Facts         []Fact
	ChangePoints  Grid
	Tests         []historySection
}

type historySection struct {
	Name, Standing string
	Severity       wording.Severity
	Trend          testTrend
}

// History writes history.html from an analysed baseline: one page that loads
// nothing and runs nothing.
func History(w io.Writer, b *artifact.Baseline) error {
	page := historyPage{
		CSS: template.CSS(BaseCSS+historyCSS) + chart.CSS(), Method: historySummary,
		Facts: historyFacts(b), ChangePoints: changePointsGrid(b),
	}
	page.Title, page.Severity = historyTitle(b)
	seen := map[string]bool{}
	for _, t := range b.Trends {
		if !seen[t.Test] {
			seen[t.Test] = true
			page.Tests = append(page.Tests, historySectionOf(b, t.Test))
		}
	}
	slices.SortStableFunc(page.Tests, func(a, b historySection) int {
		return slices.Index(wording.WorstFirst, a.Severity) - slices.Index(wording.WorstFirst, b.Severity)
	})
	return historyTemplate().Execute(w, page)
}

// drifted returns the trends that drifted one way, the furthest first.
func drifted(trends []artifact.Trend, worse bool) []artifact.Trend {
	kept := slices.DeleteFunc(slices.Clone(trends), func(t artifact.Trend) bool { return t.Drift == nil || t.Drift.Worse != worse })
	size := func(t artifact.Trend) float64 {
		return max(t.Drift.After, t.Drift.Before) / min(t.Drift.After, t.Drift.Before)
	}
	slices.SortStableFunc(kept, func(a, b artifact.Trend) int { return cmp.Compare(size(b), size(a)) })
	return kept
}

func historyTitle(b *artifact.Baseline) (string, wording.Severity) {
	name := cmp.Or(usertext.Bare(b.Component), "The component")
	lead := func(trends []artifact.Trend) string {
		t := trends[0]
		text := wording.VocabularyOf(t.Metric, usertext.Bare).Noun + " " + wording.ShiftSize(t.Metric, t.Drift.Shift) + " in " + usertext.Bare(t.Test) + " since " + usertext.Bare(wording.DriftOrigin(t.Drift))
		if len(trends) > 1 {
			text += ", and " + wording.Counted(len(trends)-1, "other metric")
		}
		return text
	}
	worse, better := drifted(b.Trends, true), drifted(b.Trends, false)
	switch {
	case len(b.Runs) == 0:
		return name + " has no stored runs yet", wording.Unsure
	case len(worse) > 0:
		return name + " has drifted for the worse: " + lead(worse), wording.Bad
	case len(better) > 0:
		return name + " has improved: " + lead(better), wording.Good
	case !slices.ContainsFunc(b.Trends, showsALevel):
		return name + " has too few comparable runs to show a trend", wording.Unsure
	}
	return name + " shows no drift over " + wording.Counted(len(b.Runs), "run"), wording.Good
}

// showsALevel is false while there are too few runs for a shift or drift to be seen.
func showsALevel(t artifact.Trend) bool {
	const fewest = 6
	return t.Runs >= fewest || len(t.ChangePoints) > 0 && t.ChangePoints[len(t.ChangePoints)-1].FirstAfter == t.Since
}

func historySectionOf(b *artifact.Baseline, test string) historySection {
	section := historySection{Name: usertext.Bare(test), Standing: "no drift", Severity: wording.Good, Trend: trendOf(b, test, nil)}
	trends := slices.DeleteFunc(slices.Clone(b.Trends), func(t artifact.Trend) bool { return t.Test != test })
	switch {
	case len(drifted(trends, true)) > 0:
		section.Standing, section.Severity = "drifted for the worse", wording.Bad
	case len(drifted(trends, false)) > 0:
		section.Standing = "improved"
	case !slices.ContainsFunc(trends, showsALevel):
		section.Standing, section.Severity = "too few comparable runs", wording.Unsure
	}
	return section
}

func historyFacts(b *artifact.Baseline) []Fact {
	facts := []Fact{{"project", usertext.Bare(b.Project)}, {"branch", usertext.Bare(b.Branch)}}
	if n := len(b.Runs); n > 0 {
		facts = append(facts, Fact{"runs", wording.WholeNumber(int64(n))}, Fact{"oldest", runName(&b.Runs[0])}, Fact{"newest", runName(&b.Runs[n-1])})
		facts = append(facts, RunFacts(&artifact.Results{Hardware: b.Runs[n-1].Hardware})...)
	}
	if b.Pinned != nil {
		facts = append(facts, Fact{"pinned", runName(b.Pinned)})
	}
	return slices.DeleteFunc(facts, func(fact Fact) bool { return fact.Value == "" })
}

// changePointsGrid has the newest first.
func changePointsGrid(b *artifact.Baseline) Grid {
	type row struct {
		run   int
		cells []wording.Cell
	}
	var rows []row
	for _, t := range b.Trends {
		for _, p := range t.ChangePoints {
			commits, date := wording.CommitRange(p), ""
			if p.Gradual {
				commits = "gradually, around " + wording.ShortCommit(p.FirstAfter)
			}
			if p.Run >= 0 && p.Run < len(b.Runs) {
				date = runDate(&b.Runs[p.Run])
			}
			rows = append(rows, row{p.Run, append(
				wording.TextCells(usertext.Bare(commits), cmp.Or(date, wording.NoFigure), usertext.Bare(t.Test), wording.MetricLabel(t.Metric, usertext.Bare)),
				wording.Cell{Before: wording.Figure(t.Metric, p.Before), Text: wording.Figure(t.Metric, p.After)},
				wording.Cell{Text: wording.ShiftSize(t.Metric, p.Shift), Severity: wording.ShiftSeverity(p.Shift)},
			)})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return b.run - a.run })
	table := Grid{Title: "Change points", Columns: []string{"Commits", "Date", "Test", "Metric", "Level", "Change"}, Folded: len(rows) > maxUnfoldedRows}
	for _, r := range rows {
		table.Rows = append(table.Rows, r.cells)
	}
	return table
}
