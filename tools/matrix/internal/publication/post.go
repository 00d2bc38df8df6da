package publication

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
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
		r.totalsText(), r.Publishing.Text,
		"## Tests added", r.addedText(),
		r.versionsText(), r.gapsText(), "## How this was measured", chainSummary, r.conditionsText(), r.sourcesText(),
	)
}

// WikiPage returns the Markdown of a page that shows every version.
func WikiPage(r Report) string {
	standing, _ := r.standing(markdown.CodeSpan)
	return markdown.Paragraphs(
		"# "+r.title(markdown.CodeSpan), standing, r.sourcesText(),
		"## Degradations", r.degradationsText(),
		"## Changes by version", r.heatText(), r.totalsText(), r.versionsText(), r.gapsText(),
		"---", chainSummary+" cperf writes this page, and its next run replaces any edit.",
	)
}

func (r Report) sourcesText() string {
	return wording.JoinPresent(" · ", markdown.Link("Charts and CSV files", r.SiteURL), markdown.Link("Job", r.JobURL))
}

// section is empty without a text.
func section(heading, text string) string {
	if text == "" {
		return ""
	}
	return markdown.Paragraphs("## "+heading, text)
}

func factList(facts []htmlpage.Fact) string {
	var list strings.Builder
	for _, fact := range facts {
		list.WriteString("- " + fact.Name + ": " + fact.Value + "\n")
	}
	return list.String()
}

// gainsText lists the newest version's gains before the earlier ones.
func (r Report) gainsText() string {
	newest, earlier := r.gains()
	switch {
	case len(earlier) > 0:
		return markdown.Paragraphs(cmp.Or(r.gainsTable(newest), "None in the newest version."), "In earlier versions:", r.gainsTable(earlier))
	case len(newest) > 0:
		return r.gainsTable(newest)
	case slices.ContainsFunc(r.totals(), func(c change) bool { return c.Verdict == artifact.Improved }):
		return "No single version stands out, but small gains add up: see “" + totalsHeading + "”."
	}
	return "No test was shown to have improved."
}

func (r Report) gainsTable(gains []change) string {
	degradations := r.Degradations()
	var rows [][]string
	for _, g := range gains[:min(len(gains), maxGains)] {
		size := g.size(markdown.CodeSpan)
		if slices.ContainsFunc(degradations, func(d artifact.Degradation) bool {
			return d.Test == g.Test && !d.Open() && d.Recovery.New == g.newer
		}) {
			size += ", which ends a degradation"
		}
		rows = append(rows, []string{markdown.CodeSpan(g.Test), markdown.CodeSpan(g.newer), markdown.CodeSpan(g.older), size})
	}
	table := markdown.Table([]string{"Test", "Version", "Against", "Gain"}, rows)
	if len(gains) > maxGains {
		table += "\nAnd " + wording.Counted(len(gains)-maxGains, "smaller gain") + "."
	}
	return table
}

const totalsHeading = "Over all versions"

func (r Report) totalsText() string {
	var rows [][]string
	for _, c := range r.totals() {
		rows = append(rows, []string{markdown.CodeSpan(c.Test), markdown.CodeSpan(c.older), markdown.CodeSpan(c.newer), c.size(markdown.CodeSpan), c.evidence()})
	}
	return section(totalsHeading, markdown.Table([]string{"Test", "From", "To", "Change", "Evidence"}, rows))
}

func (r Report) degradationsText() string {
	code := markdown.CodeSpan
	var rows [][]string
	var advice []string
	for _, d := range r.degradations() {
		var links []string
		for _, issue := range r.issuesOf(d) {
			links = append(links, markdown.Link(fmt.Sprint("issue ", issue.IID), issue.URL))
		}
		rows = append(rows, []string{
			code(d.Test), code(d.LastGood()), code(d.Since.New), sizeIn(d.Since, d.Test, code), r.status(d, code), cmp.Or(strings.Join(links, ", "), wording.NoFigure),
		})
		advice = append(advice, "### "+code(d.Test)+" degraded "+r.when(d.Since, code), factList(r.advice(d, inMarkdown)))
	}
	switch {
	case len(rows) > 0:
		return markdown.Paragraphs(append([]string{markdown.Table([]string{"Test", "Last good", "Since", "Size", "Status", "Issue"}, rows)}, advice...)...)
	case slices.ContainsFunc(r.totals(), func(c change) bool { return c.Verdict == artifact.Regressed }):
		return "No single version stands out, but small losses seem to add up: see “" + totalsHeading + "”."
	}
	return "No degradation was confirmed."
}

// addedText tells of new scripts, and of tests that only later versions can run.
func (r Report) addedText() string {
	text := factList(r.suiteChanges(markdown.CodeSpan))
	for _, step := range slices.Backward(r.Chain()) {
		for _, test := range step.Added {
			text += "- " + markdown.CodeSpan(test) + ", from " + markdown.CodeSpan(step.New) + "\n"
		}
	}
	return cmp.Or(text, "None.")
}

func (r Report) versionsText() string {
	var facts []htmlpage.Fact
	for _, v := range r.versionEntries(inMarkdown) {
		facts = append(facts, htmlpage.Fact{Name: v.Name, Value: wording.JoinPresent(" · ", v.Date, markdown.Link("Release notes", v.Link), v.Note, v.Settings)})
	}
	return section("Versions", factList(facts))
}

// conditionsText names the hardware, and what each test does under what load.
func (r Report) conditionsText() string {
	var facts []htmlpage.Fact
	for _, machine := range r.machines(markdown.CodeSpan) {
		facts = append(facts, htmlpage.Fact{Name: "Machine", Value: machine})
	}
	for _, test := range r.testNames() {
		about := wording.JoinPresent(" · ", markdown.Prose(r.Publishing.TestDescriptions[test]), r.load(test, inMarkdown))
		facts = append(facts, htmlpage.Fact{Name: markdown.CodeSpan(test), Value: about})
	}
	return factList(present(facts))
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
	return section("Gaps", strings.Join(lines, "\n"))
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
