package publication

import (
	_ "embed"
	"html/template"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

var (
	//go:embed site.html
	siteSource string
	//go:embed site.css
	siteCSS string

	// The report's template lends its tables and panels.
	siteTemplate = htmlpage.Parse("site", siteSource)
)

type sitePage struct {
	CSS                             template.CSS
	Title, Standing, JobURL, Method string
	Severity                        wording.Severity
	Warnings                        []string
	Facts, Gaps                     []htmlpage.Fact
	DegradationColumns              []string
	Degradations                    []siteDegradation
	// Columns holds each version of the heat map, and what it is compared with.
	Columns   []htmlpage.Fact
	Tests     []siteTest
	Downloads map[string][]htmlpage.Fact
}

type siteDegradation struct {
	Cells  []wording.Cell
	Issues []IssueLink
}

type siteTest struct {
	Name     string
	Heat     []heatCell
	Charts   []htmlpage.Panel
	Findings htmlpage.Grid
}

// Site writes index.html of a version comparison: one page that loads nothing
// and runs nothing.
func Site(w io.Writer, r Report) error {
	page := sitePage{
		CSS:                template.CSS(htmlpage.BaseCSS+siteCSS) + chart.CSS(),
		Title:              r.title(usertext.Bare),
		JobURL:             usertext.WebAddress(r.JobURL),
		Method:             chainSummary,
		Warnings:           r.Warnings,
		Facts:              htmlpage.RunFacts(&artifact.Results{Subject: r.Subject, Time: r.Time}),
		DegradationColumns: degradationColumns,
		Degradations:       r.siteDegradations(),
		Downloads:          map[string][]htmlpage.Fact{},
	}
	page.Standing, page.Severity = r.standing(usertext.Bare)
	for _, version := range r.laterVersions() {
		column := htmlpage.Fact{Name: usertext.Bare(version.Name)}
		if step := r.stepTo(version.Name); step != nil {
			column.Value = "vs " + usertext.Bare(step.Old)
		}
		page.Columns = append(page.Columns, column)
		if version.Failure != "" {
			page.Gaps = append(page.Gaps, htmlpage.Fact{Name: column.Name, Value: strings.Join(usertext.ReasonLines(version.Failure), "\n")})
		}
	}
	for _, name := range r.testNames() {
		page.Tests = append(page.Tests, r.siteTest(name))
	}
	for _, file := range r.Downloads {
		folder, name := path.Dir(file), path.Base(file)
		page.Downloads[folder] = append(page.Downloads[folder], htmlpage.Fact{Name: usertext.Bare(name), Value: folder + "/" + url.PathEscape(name)})
	}
	return siteTemplate().Execute(w, page)
}

func (r Report) siteDegradations() []siteDegradation {
	var rows []siteDegradation
	for _, d := range r.degradations() {
		cells := wording.TextCells(degradationCells(d, usertext.Bare)...)
		cells[len(cells)-1].Severity = wording.Good
		if d.Open() {
			cells[len(cells)-1].Severity = wording.Bad
		}
		rows = append(rows, siteDegradation{cells, r.issuesOf(d)})
	}
	return rows
}

// issuesOf returns the links that are safe to follow.
func (r Report) issuesOf(d artifact.Degradation) []IssueLink {
	var links []IssueLink
	for _, link := range r.Issues[OnsetOf(d)] {
		if link.URL = usertext.WebAddress(link.URL); link.URL != "" {
			links = append(links, link)
		}
	}
	return links
}

func (r Report) siteTest(name string) siteTest {
	test := siteTest{Name: usertext.Bare(name), Charts: r.chainPanels(name)}
	for _, version := range r.laterVersions() {
		test.Heat = append(test.Heat, r.heatCell(name, version, usertext.Bare))
	}
	test.Findings.Columns = slices.Concat([]string{"Versions"}, versionColumns("Old", "New"))
	for _, pair := range r.Pairs {
		versions := usertext.Bare(pair.Old) + " → " + usertext.Bare(pair.New)
		if pair.Kind != artifact.PairConsecutive {
			versions += " (" + usertext.Bare(string(pair.Kind)) + ")"
		}
		for _, c := range wording.ChangesOf(pair.Findings, wording.OfTest(name)) {
			cells := wording.TextCells(c.Cells(usertext.Bare)...)
			cells[0].Text = versions
			if c.Verdict != artifact.Unchanged {
				cells[len(cells)-1].Severity = wording.OutcomeSeverity(c.Verdict)
			}
			test.Findings.Rows = append(test.Findings.Rows, cells)
		}
	}
	return test
}

// versionColumns is changeColumns without the test, and with names for the two sides.
func versionColumns(older, newer string) []string {
	return slices.Concat([]string{"Metric", older, newer}, wording.ChangeColumns[4:])
}
