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
	Warnings, Machines              []string
	Facts, Gaps, Suite              []htmlpage.Fact
	// Newest is nil if the list says nothing of the newest version.
	Newest          *versionEntry
	Open, Recovered []siteDegradation
	Gains, Totals   []siteChange
	Text            template.HTML
	Columns         []siteColumn
	Versions        []versionEntry
	Tests           []siteTest
	Downloads       map[string][]htmlpage.Fact
}

// siteColumn heads a version in the heat map.
type siteColumn struct {
	Name, Against string
	OtherSettings bool
}

type siteDegradation struct {
	Title, Size, Status string
	Open                bool
	Advice              []htmlpage.Fact
	Issues              []IssueLink
}

type siteChange struct {
	Test, Size, Versions, Evidence string
	Severity                       wording.Severity
}

type siteTest struct {
	Name, Description, Load string
	Heat                    []heatCell
	Charts                  []htmlpage.Panel
	Findings                htmlpage.Grid
}

// maxHeadlineGains leaves room on a phone's first screen.
const maxHeadlineGains = 3

// Site writes index.html of a version comparison: one page that loads nothing
// and runs nothing. What is newest and what is worst come first.
func Site(w io.Writer, r Report) error {
	text, err := textHTML(r.Publishing.Text)
	if err != nil {
		return err
	}
	gains, _ := r.gains()
	page := sitePage{
		CSS:       template.CSS(htmlpage.BaseCSS) + chart.CSS() + template.CSS(siteCSS),
		Title:     r.title(usertext.Bare),
		JobURL:    usertext.WebAddress(r.JobURL),
		Method:    chainSummary,
		Warnings:  r.Warnings,
		Machines:  r.machines(usertext.Bare),
		Facts:     htmlpage.RunFacts(&artifact.Results{Subject: r.Subject, Time: r.Time}),
		Suite:     r.suiteChanges(usertext.Bare),
		Gains:     siteChanges(gains[:min(len(gains), maxHeadlineGains)]),
		Totals:    siteChanges(r.totals()),
		Text:      text,
		Versions:  r.versionEntries(inHTML),
		Downloads: map[string][]htmlpage.Fact{},
	}
	page.Standing, page.Severity = r.standing(usertext.Bare)
	if len(page.Versions) > 0 && page.Versions[0].Name == usertext.Bare(r.Versions[len(r.Versions)-1].Name) {
		page.Newest = &page.Versions[0]
	}
	var degraded []string
	for _, d := range r.degradations() {
		if d.Open() {
			page.Open, degraded = append(page.Open, r.siteDegradation(d)), append(degraded, d.Test)
		} else {
			page.Recovered = append(page.Recovered, r.siteDegradation(d))
		}
	}
	for _, version := range r.laterVersions() {
		column := siteColumn{Name: usertext.Bare(version.Name), OtherSettings: r.settingsChangedIn(version.Name, usertext.Bare) != ""}
		if step := r.stepTo(version.Name); step != nil {
			column.Against = "vs " + usertext.Bare(step.Old)
		}
		page.Columns = append(page.Columns, column)
		if version.Failure != "" {
			page.Gaps = append(page.Gaps, htmlpage.Fact{Name: column.Name, Value: strings.Join(usertext.ReasonLines(version.Failure), "\n")})
		}
	}
	others := slices.DeleteFunc(r.testNames(), func(name string) bool { return slices.Contains(degraded, name) })
	for _, name := range slices.Concat(degraded, others) {
		page.Tests = append(page.Tests, r.siteTest(name))
	}
	for _, file := range r.Downloads {
		folder, name := path.Dir(file), path.Base(file)
		page.Downloads[folder] = append(page.Downloads[folder], htmlpage.Fact{Name: usertext.Bare(name), Value: folder + "/" + url.PathEscape(name)})
	}
	return siteTemplate().Execute(w, page)
}

func (r Report) siteDegradation(d artifact.Degradation) siteDegradation {
	return siteDegradation{
		Title:  usertext.Bare(d.Test) + " degraded " + r.when(d.Since, usertext.Bare),
		Size:   sizeIn(d.Since, d.Test, usertext.Bare) + " against " + usertext.Bare(d.LastGood()),
		Status: r.status(d, usertext.Bare), Open: d.Open(), Advice: r.advice(d, inHTML), Issues: r.issuesOf(d),
	}
}

func siteChanges(changes []change) []siteChange {
	var shown []siteChange
	for _, c := range changes {
		shown = append(shown, siteChange{
			Test: usertext.Bare(c.Test), Size: c.size(usertext.Bare), Versions: "from " + usertext.Bare(c.older) + " to " + usertext.Bare(c.newer),
			Evidence: c.evidence(), Severity: wording.OutcomeSeverity(c.Verdict),
		})
	}
	return shown
}

func (r Report) siteTest(name string) siteTest {
	test := siteTest{
		Name: usertext.Bare(name), Description: usertext.Sentence(r.Publishing.TestDescriptions[name]), Load: r.load(name, inHTML), Charts: r.chainPanels(name),
	}
	for _, version := range r.laterVersions() {
		test.Heat = append(test.Heat, r.heatCell(name, version, usertext.Bare))
	}
	test.Findings.Columns = slices.Concat([]string{"Versions"}, versionColumns("Old", "New"))
	for _, pair := range slices.Backward(r.Pairs) {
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
