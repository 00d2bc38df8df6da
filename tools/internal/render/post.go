package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

const maxGains = 10

// Post returns the Markdown draft of a post about the newest version.
func Post(p Publication) string {
	standing, _ := p.standing(codeSpan)
	return paragraphs(
		"# "+p.title(codeSpan), standing,
		"## Biggest gains", p.gainsText(),
		"## Degradations", p.degradationsText(),
		"## Tests added", p.addedText(),
		p.gapsText(), "## How this was measured", chainSummary, p.sourcesText(),
	)
}

// WikiPage returns the Markdown of a page that shows every version.
func WikiPage(p Publication) string {
	standing, _ := p.standing(codeSpan)
	return paragraphs(
		"# "+p.title(codeSpan), standing, p.sourcesText(),
		"## Degradations", p.degradationsText(),
		"## Changes by version", p.heatText(), p.gapsText(),
		"---", chainSummary+" cperf writes this page, and its next run replaces any edit.",
	)
}

// paragraphs joins the blocks that are not empty.
func paragraphs(blocks ...string) string {
	var out strings.Builder
	for _, block := range blocks {
		if block != "" {
			out.WriteString("\n" + strings.TrimRight(block, "\n") + "\n")
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}

// markdownTable is empty without rows.
func markdownTable(columns []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(markdownHeader(columns...))
	for _, row := range rows {
		out.WriteString(markdownRow(row...) + "\n")
	}
	return out.String()
}

// markdownLink is empty for anything but a web address. The label is this package's own.
func markdownLink(label, address string) string {
	if address = webAddress(address); address == "" {
		return ""
	}
	return "[" + label + "](" + address + ")"
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func (p Publication) sourcesText() string {
	return joinPresent(" · ", markdownLink("Charts and CSV files", p.SiteURL), markdownLink("Job", p.JobURL))
}

type gain struct {
	change
	step *artifact.Pair
}

// gainsText lists the newest version's gains before the earlier ones, each by size.
func (p Publication) gainsText() string {
	var newest, earlier []gain
	for _, step := range p.Chain() {
		for _, test := range step.Tests {
			switch c, _ := leadingFinding(step, test.Name); {
			case c.Verdict != artifact.Improved:
			case step.New == p.Versions[len(p.Versions)-1].Name:
				newest = append(newest, gain{c, step})
			default:
				earlier = append(earlier, gain{c, step})
			}
		}
	}
	if len(newest)+len(earlier) == 0 {
		return "No test was shown to have improved."
	}
	text := cmp.Or(p.gainsTable(newest), "None in the newest version.")
	if len(earlier) > 0 {
		text = paragraphs(text, "In earlier versions:", p.gainsTable(earlier))
	}
	return text
}

func (p Publication) gainsTable(gains []gain) string {
	slices.SortStableFunc(gains, func(a, b gain) int { return cmp.Compare(a.worsening(), b.worsening()) })
	degradations := p.Degradations()
	var rows [][]string
	for _, g := range gains[:min(len(gains), maxGains)] {
		size := sizeIn(g.step, g.Test, codeSpan)
		if slices.ContainsFunc(degradations, func(d artifact.Degradation) bool {
			return d.Test == g.Test && !d.Open() && d.Recovery.New == g.step.New
		}) {
			size += ", which ends a degradation"
		}
		rows = append(rows, []string{codeSpan(g.Test), codeSpan(g.step.New), codeSpan(g.step.Old), size})
	}
	table := markdownTable([]string{"Test", "Version", "Against", "Gain"}, rows)
	if len(gains) > maxGains {
		table += "\nAnd " + counted(len(gains)-maxGains, "smaller gain") + "."
	}
	return table
}

func (p Publication) degradationsText() string {
	var rows [][]string
	for _, d := range p.degradations() {
		var links []string
		for _, issue := range p.issuesOf(d) {
			links = append(links, markdownLink(fmt.Sprint("issue ", issue.IID), issue.URL))
		}
		rows = append(rows, append(degradationCells(d, codeSpan), cmp.Or(strings.Join(links, ", "), noFigure)))
	}
	return cmp.Or(markdownTable(append(slices.Clone(degradationColumns), "Issue"), rows), "No degradation was confirmed.")
}

func (p Publication) addedText() string {
	var lines []string
	for _, step := range slices.Backward(p.Chain()) {
		for _, test := range step.Added {
			lines = append(lines, "- "+codeSpan(test)+", from "+codeSpan(step.New))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "None.")
}

func (p Publication) gapsText() string {
	var lines []string
	for _, version := range p.Versions {
		if version.Failure != "" {
			lines = append(lines, "- "+codeSpan(version.Name)+" could not start.")
		} else if step := p.stepTo(version.Name); step != nil && !step.Measured() {
			lines = append(lines, "- "+codeSpan(step.New)+" was not compared with "+codeSpan(step.Old)+".")
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return paragraphs("## Gaps", strings.Join(lines, "\n"))
}

func (p Publication) heatText() string {
	columns := []string{"Test"}
	for _, version := range p.laterVersions() {
		columns = append(columns, codeSpan(version.Name))
	}
	var rows [][]string
	for _, test := range p.testNames() {
		row := []string{codeSpan(test)}
		for _, version := range p.laterVersions() {
			switch cell := p.heatCell(test, version, codeSpan); {
			case cell.Depth > 0:
				row = append(row, "**"+cell.Text+"** "+cell.Detail+", "+outcomeWords(cell.Outcome))
			case cell.Outcome == "":
				row = append(row, cell.Text)
			default:
				row = append(row, outcomeWords(cell.Outcome))
			}
		}
		rows = append(rows, row)
	}
	return cmp.Or(markdownTable(columns, rows), "No test was measured.")
}
