package publication

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

const maxGains = 10

// Post returns the Markdown draft of a post about the newest version.
func Post(r Report) string {
	standing, _ := r.standing(markdown.CodeSpan)
	return markdown.Paragraphs(
		"# "+r.title(markdown.CodeSpan), standing,
		"## Biggest gains", r.gainsText(),
		"## Degradations", r.degradationsText(),
		"## Tests added", r.addedText(),
		r.gapsText(), "## How this was measured", chainSummary, r.sourcesText(),
	)
}

// WikiPage returns the Markdown of a page that shows every version.
func WikiPage(r Report) string {
	standing, _ := r.standing(markdown.CodeSpan)
	return markdown.Paragraphs(
		"# "+r.title(markdown.CodeSpan), standing, r.sourcesText(),
		"## Degradations", r.degradationsText(),
		"## Changes by version", r.heatText(), r.gapsText(),
		"---", chainSummary+" cperf writes this page, and its next run replaces any edit.",
	)
}

func (r Report) sourcesText() string {
	return wording.JoinPresent(" · ", markdown.Link("Charts and CSV files", r.SiteURL), markdown.Link("Job", r.JobURL))
}

type gain struct {
	wording.JudgedChange
	step *artifact.Pair
}

// gainsText lists the newest version's gains before the earlier ones, each by size.
func (r Report) gainsText() string {
	var newest, earlier []gain
	for _, step := range r.Chain() {
		for _, test := range step.Tests {
			switch c, _ := leadingFinding(step, test.Name); {
			case c.Verdict != artifact.Improved:
			case step.New == r.Versions[len(r.Versions)-1].Name:
				newest = append(newest, gain{c, step})
			default:
				earlier = append(earlier, gain{c, step})
			}
		}
	}
	if len(newest)+len(earlier) == 0 {
		return "No test was shown to have improved."
	}
	text := cmp.Or(r.gainsTable(newest), "None in the newest version.")
	if len(earlier) > 0 {
		text = markdown.Paragraphs(text, "In earlier versions:", r.gainsTable(earlier))
	}
	return text
}

func (r Report) gainsTable(gains []gain) string {
	slices.SortStableFunc(gains, func(a, b gain) int { return cmp.Compare(a.Worsening(), b.Worsening()) })
	degradations := r.Degradations()
	var rows [][]string
	for _, g := range gains[:min(len(gains), maxGains)] {
		size := sizeIn(g.step, g.Test, markdown.CodeSpan)
		if slices.ContainsFunc(degradations, func(d artifact.Degradation) bool {
			return d.Test == g.Test && !d.Open() && d.Recovery.New == g.step.New
		}) {
			size += ", which ends a degradation"
		}
		rows = append(rows, []string{markdown.CodeSpan(g.Test), markdown.CodeSpan(g.step.New), markdown.CodeSpan(g.step.Old), size})
	}
	table := markdown.Table([]string{"Test", "Version", "Against", "Gain"}, rows)
	if len(gains) > maxGains {
		table += "\nAnd " + wording.Counted(len(gains)-maxGains, "smaller gain") + "."
	}
	return table
}

func (r Report) degradationsText() string {
	var rows [][]string
	for _, d := range r.degradations() {
		var links []string
		for _, issue := range r.issuesOf(d) {
			links = append(links, markdown.Link(fmt.Sprint("issue ", issue.IID), issue.URL))
		}
		rows = append(rows, append(degradationCells(d, markdown.CodeSpan), cmp.Or(strings.Join(links, ", "), wording.NoFigure)))
	}
	return cmp.Or(markdown.Table(append(slices.Clone(degradationColumns), "Issue"), rows), "No degradation was confirmed.")
}

func (r Report) addedText() string {
	var lines []string
	for _, step := range slices.Backward(r.Chain()) {
		for _, test := range step.Added {
			lines = append(lines, "- "+markdown.CodeSpan(test)+", from "+markdown.CodeSpan(step.New))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "None.")
}

func (r Report) gapsText() string {
	var lines []string
	for _, version := range r.Versions {
		if version.Failure != "" {
			lines = append(lines, "- "+markdown.CodeSpan(version.Name)+" could not start.")
		} else if step := r.stepTo(version.Name); step != nil && !step.Measured() {
			lines = append(lines, "- "+markdown.CodeSpan(step.New)+" was not compared with "+markdown.CodeSpan(step.Old)+".")
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return markdown.Paragraphs("## Gaps", strings.Join(lines, "\n"))
}

func (r Report) heatText() string {
	columns := []string{"Test"}
	for _, version := range r.laterVersions() {
		columns = append(columns, markdown.CodeSpan(version.Name))
	}
	var rows [][]string
	for _, test := range r.testNames() {
		row := []string{markdown.CodeSpan(test)}
		for _, version := range r.laterVersions() {
			switch cell := r.heatCell(test, version, markdown.CodeSpan); {
			case cell.Depth > 0:
				row = append(row, "**"+cell.Text+"** "+cell.Detail+", "+wording.OutcomeWords(cell.Outcome))
			case cell.Outcome == "":
				row = append(row, cell.Text)
			default:
				row = append(row, wording.OutcomeWords(cell.Outcome))
			}
		}
		rows = append(rows, row)
	}
	return cmp.Or(markdown.Table(columns, rows), "No test was measured.")
}
