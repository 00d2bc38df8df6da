package render

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
	"gitlab.com/cperf/cperf/tools/internal/compare"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
)

var (
	//go:embed report.html
	reportSource string
	//go:embed report.css
	reportCSS string

	reportTemplate = pageTemplate("page", `{{template "report" .}}`)
)

// pageTemplate returns a page that can use the report's parts. It is parsed on
// first use, which most runs of most binaries never come to.
func pageTemplate(name, source string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.Must(template.New("report").Parse(reportSource)).New(name).Parse(source))
	})
}

// Report writes report.html: one page that loads nothing and runs nothing.
// history is an analysed baseline, or nil.
func Report(w io.Writer, results *artifact.Results, v *artifact.Verdict, history *artifact.Baseline) error {
	page := reportPage{
		CSS:       template.CSS(reportCSS) + chart.CSS(),
		Title:     Headline(v),
		Mood:      moodOf(v),
		Passed:    v.Passed,
		Accept:    acceptAdvice(v, bare),
		Reason:    Reason(v),
		Warnings:  v.Warnings,
		JobURL:    webAddress(v.JobURL),
		Caution:   historyCaution(v, bare),
		Dashboard: webAddress(v.DashboardURL),
		Facts:     runFacts(results),
		Results:   resultsGrid(v),
		Criteria:  criteriaGrid(v),
	}
	if len(v.Findings) > 0 {
		page.Method = methodSummary
	}
	page.BaseFailure = strings.Join(reasonLines(baseOf(v).Failure), "\n")
	for _, test := range v.Tests {
		section := sectionOf(results, v, test)
		section.Statements = append(explanation(v, test, bare), section.Statements...)
		base, head := results.Find(test.Name, artifact.Base), results.Find(test.Name, artifact.Head)
		section.Grids, section.Flame = append(section.Grids, callsGrid(base, head)), flameGraph(base, head)
		if history != nil {
			section.Trend = trendOf(history, test.Name, changesOf(v.Findings, ofTest(test.Name)))
		}
		page.Tests = append(page.Tests, section)
	}
	slices.SortStableFunc(page.Tests, func(a, b reportSection) int { return slices.Index(moods, a.Mood) - slices.Index(moods, b.Mood) })
	return reportTemplate().Execute(w, page)
}

var moods = []mood{moodBad, moodUnsure, moodGood}

type reportPage struct {
	CSS                                                template.CSS
	Title, Accept, Reason, BaseFailure, JobURL, Method string
	Caution, Dashboard                                 string
	Mood                                               mood
	Passed                                             bool
	Warnings                                           []string
	Facts                                              []reportFact
	Results, Criteria                                  grid
	Tests                                              []reportSection
}

type reportFact struct{ Name, Value string }

// reportSection is all about one test.
type reportSection struct {
	Name, Outcome, Method, Doubt, Reason string
	Mood                                 mood
	Compared, Restarted, FromHistory     bool
	InBlocks                             bool
	Trend                                testTrend
	Warnings, Statements                 []string
	Totals                               []reportFact
	Findings                             grid
	Steps                                panel
	Latency, Rounds                      []panel
	Grids                                []grid
	Flame                                *frame
}

// panel is a titled chart, with the figures behind it if there are any.
type panel struct {
	Title   string
	Chart   template.HTML
	Figures grid
}

// grid is a table. Its first column holds names, and the others figures.
type grid struct {
	Title   string
	Columns []string
	Rows    [][]gridCell
	// Folded hides a long table behind its title.
	Folded bool
}

type gridCell struct {
	// Text is head's figure, and Before base's, if there is one.
	Text, Before string
	Mood         mood
	Chart        template.HTML
}

func textCells(texts ...string) []gridCell {
	cells := make([]gridCell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

func runFacts(results *artifact.Results) []reportFact {
	var facts []reportFact
	for _, variant := range results.Variants {
		facts = append(facts, reportFact{bare(variant.Name), singleLine(origin(variant), maxSentenceRunes)})
	}
	facts = append(facts, reportFact{"commit", fmt.Sprintf("%.8s", results.Commit)}, reportFact{"branch", bare(results.Branch)})
	if !results.Time.IsZero() {
		facts = append(facts, reportFact{"date", results.Time.UTC().Format("2006-01-02 15:04 UTC")})
	}
	var machine []string
	for _, name := range []string{results.Hardware.MachineType, results.Hardware.CPUPlatform, results.Hardware.CPUModel} {
		if name != "" {
			machine = append(machine, bare(name))
		}
	}
	if results.Hardware.Cores > 0 {
		machine = append(machine, counted(results.Hardware.Cores, "core"))
	}
	if results.Hardware.MemoryBytes > 0 {
		machine = append(machine, byteSize(float64(results.Hardware.MemoryBytes)))
	}
	facts = append(facts, reportFact{"machine", strings.Join(machine, ", ")}, reportFact{"time", timingFacts(results.Timings)})
	return slices.DeleteFunc(facts, func(fact reportFact) bool { return fact.Value == "" })
}

// resultsGrid adds each test's verdict to the results table, in which a
// regression that broke no limit reads "Passed".
func resultsGrid(v *artifact.Verdict) grid {
	table := grid{Columns: TableHeader}
	compared := len(v.Findings) > 0 && len(v.Tests) == len(v.Rows)
	if compared {
		table.Columns = append(slices.Clone(TableHeader), "AGAINST BASE")
	}
	for i, r := range v.Rows {
		cells := textCells(bare(r.Name), r.RPS, r.RPSResult, r.TTFBAvg, r.TTFBP90, r.ReqStatus, r.Result)
		cells[len(cells)-1].Mood = moodBad
		if r.Result == resultPassed {
			cells[len(cells)-1].Mood = moodGood
		}
		if compared {
			cells = append(cells, gridCell{Text: outcomeWords(v.Tests[i].Verdict), Mood: outcomeMood(v.Tests[i].Verdict)})
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// sides is one test's entries. base is nil without a comparison.
type sides struct{ base, head *artifact.Test }

// each returns the entries that exist, base first.
func (s sides) each() []*artifact.Test {
	if s.base == nil {
		return []*artifact.Test{s.head}
	}
	return []*artifact.Test{s.base, s.head}
}

func sectionOf(results *artifact.Results, v *artifact.Verdict, test artifact.TestVerdict) reportSection {
	section := reportSection{
		Name:     bare(test.Name),
		Outcome:  outcomeWords(test.Verdict),
		Mood:     outcomeMood(test.Verdict),
		Method:   methodFacts(test),
		Reason:   strings.Join(reasonLines(test.Reason), "\n"),
		Warnings: test.Warnings,

		FromHistory: test.Evidence == artifact.EvidenceHistory,
	}
	switch {
	case slices.ContainsFunc(v.BrokenLimits, func(limit artifact.BrokenLimit) bool { return limit.Test == test.Name }):
		section.Mood, section.Outcome = moodBad, section.Outcome+", limit failed"
	case test.Verdict == artifact.Regressed && v.Accepted:
		section.Mood, section.Outcome = moodUnsure, section.Outcome+", accepted"
	}
	if section.Mood != moodBad && !v.Accepted {
		if section.Mood = moodGood; compare.Open(test) {
			section.Mood = moodUnsure
		}
	}
	if test.Verdict == artifact.Inconclusive && len(test.Questions) == 0 {
		section.Doubt = capitalised(openText(v, test.Name, bare)) + ". " + test.Advice
	}
	for _, text := range slices.Concat(test.Questions, loadLines(test)) {
		section.Statements = append(section.Statements, fullStop(sentence(text)))
	}
	s := sides{head: results.Find(test.Name, artifact.Head)}
	if s.head == nil {
		return section
	}
	if s.head.Comparison != nil {
		s.base = results.Find(test.Name, s.head.Comparison.Against)
	}
	changes := changesOf(v.Findings, ofTest(test.Name))
	section.Compared, section.Restarted = s.base != nil, len(freshStarts(s.head)) > 0
	section.Totals, section.InBlocks = totalsOf(s.head), s.head.InBlocks()
	for _, c := range changes {
		section.Statements = append(section.Statements, timeStatements([]artifact.Finding{c.Finding})...)
	}
	section.Findings = findingsGrid(changesOf(listedFindings(v), func(c change) bool { return c.Test == test.Name && c.shown() }))
	section.Latency = latencyPanels(s)
	section.Steps = stepsOf(s)
	section.Rounds = roundPanels(s, changes)
	section.Grids = []grid{servicesGrid(s), limitsGrid(s.head), checksGrid(s.head), requestsGrid(s), metricsGrid(s)}
	return section
}

func totalsOf(t *artifact.Test) []reportFact {
	rate := ifMeasured(t.RPS, perSecond)
	if t.RPS != nil && t.TargetRPS != nil {
		rate += " of " + perSecond(*t.TargetRPS)
	}
	totals := []reportFact{
		{"Requests", ifMeasured(t.Requests, wholeNumber)},
		{metricLabel(artifact.MetricRPS, bare), rate},
		{"Succeeded", ifMeasured(t.SuccessRate, successShare)},
		{metricLabel(artifact.MetricCPU, bare), ifMeasured(t.CPUMsPerRequest, millis)},
		{metricLabel(artifact.MetricMemory, bare), ifMeasured(t.MemoryPeakBytes, byteSize)},
	}
	if c := t.Checks; c != nil && c.Passes+c.Fails > 0 {
		totals = append(totals, reportFact{"Checks passed", successShare(float64(c.Passes) / float64(c.Passes+c.Fails))})
	}
	if dropped := t.DroppedIterations; dropped != nil && *dropped > 0 {
		totals = append(totals, reportFact{"Dropped iterations", wholeNumber(*dropped)})
	}
	return slices.DeleteFunc(totals, func(fact reportFact) bool { return fact.Value == noFigure })
}
