package htmlpage

import (
	"html/template"
	"io"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/render/chart"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Report writes report.html: one page that loads nothing and runs nothing.
// history is an analysed baseline, or nil.
func Report(w io.Writer, results *artifact.Results, v *artifact.Verdict, history *artifact.Baseline) error {
	page := reportPage{
		CSS:       template.CSS(BaseCSS) + chart.CSS(),
		Title:     wording.Headline(v),
		Severity:  wording.SeverityOf(v),
		Passed:    v.Passed,
		Accept:    wording.AcceptAdvice(v, usertext.Bare),
		Reason:    wording.Reason(v),
		Warnings:  v.Warnings,
		JobURL:    usertext.WebAddress(v.JobURL),
		Caution:   wording.HistoryCaution(v, usertext.Bare),
		Dashboard: usertext.WebAddress(v.DashboardURL),
		Facts:     RunFacts(results),
		Results:   resultsGrid(v),
		Criteria:  criteriaGrid(v),
	}
	if len(v.Findings) > 0 {
		page.Method = wording.MethodSummary
	}
	page.BaseFailure = strings.Join(usertext.ReasonLines(wording.BaseOf(v).Failure), "\n")
	for _, test := range v.Tests {
		section := sectionOf(results, v, test)
		section.Statements = append(wording.Explanation(v, test, usertext.Bare), section.Statements...)
		base, head := results.Find(test.Name, artifact.Base), results.Find(test.Name, artifact.Head)
		section.Grids, section.Flame = append(section.Grids, callsGrid(base, head)), flameGraph(base, head)
		if history != nil {
			section.Trend = trendOf(history, test.Name, wording.ChangesOf(v.Findings, wording.OfTest(test.Name)))
		}
		page.Tests = append(page.Tests, section)
	}
	slices.SortStableFunc(page.Tests, func(a, b reportSection) int {
		return slices.Index(wording.WorstFirst, a.Severity) - slices.Index(wording.WorstFirst, b.Severity)
	})
	return reportTemplate().Execute(w, page)
}

type reportPage struct {
	CSS                                                template.CSS
	Title, Accept, Reason, BaseFailure, JobURL, Method string
	Caution, Dashboard                                 string
	Severity                                           wording.Severity
	Passed                                             bool
	Warnings                                           []string
	Facts                                              []Fact
	Results, Criteria                                  Grid
	Tests                                              []reportSection
}

// reportSection is all about one test.
type reportSection struct {
	Name, Outcome, Method, Inconclusive, Reason string
	Severity                                    wording.Severity
	Compared, Restarted, FromHistory            bool
	InBlocks                                    bool
	Trend                                       testTrend
	Warnings, Statements                        []string
	Totals                                      []Fact
	Findings                                    Grid
	Steps                                       Panel
	Latency, Rounds                             []Panel
	Grids                                       []Grid
	Flame                                       *frame
}

// resultsGrid adds each test's verdict to the results table, in which a
// regression that broke no limit reads "Passed".
func resultsGrid(v *artifact.Verdict) Grid {
	table := Grid{Columns: tables.ResultsHeader}
	compared := len(v.Findings) > 0 && len(v.Tests) == len(v.Rows)
	if compared {
		table.Columns = append(slices.Clone(tables.ResultsHeader), "AGAINST BASE")
	}
	for i, r := range v.Rows {
		cells := wording.TextCells(usertext.Bare(r.Name), r.RPS, r.RPSResult, r.TTFBAvg, r.TTFBP90, r.ReqStatus, r.Result)
		cells[len(cells)-1].Severity = wording.Bad
		if r.Result == tables.ResultPassed {
			cells[len(cells)-1].Severity = wording.Good
		}
		if compared {
			cells = append(cells, wording.Cell{Text: wording.OutcomeWords(v.Tests[i].Verdict), Severity: wording.OutcomeSeverity(v.Tests[i].Verdict)})
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func sectionOf(results *artifact.Results, v *artifact.Verdict, test artifact.TestVerdict) reportSection {
	section := reportSection{
		Name:     usertext.Bare(test.Name),
		Outcome:  wording.OutcomeWords(test.Verdict),
		Severity: wording.OutcomeSeverity(test.Verdict),
		Method:   wording.MethodFacts(test),
		Reason:   strings.Join(usertext.ReasonLines(test.Reason), "\n"),
		Warnings: test.Warnings,

		FromHistory: test.Evidence == artifact.EvidenceHistory,
	}
	switch {
	case slices.ContainsFunc(v.BrokenLimits, func(limit artifact.BrokenLimit) bool { return limit.Test == test.Name }):
		section.Severity, section.Outcome = wording.Bad, section.Outcome+", limit failed"
	case test.Verdict == artifact.Regressed && v.Accepted:
		section.Severity, section.Outcome = wording.Unsure, section.Outcome+", accepted"
	}
	if section.Severity != wording.Bad && !v.Accepted {
		if section.Severity = wording.Good; compare.Open(test) {
			section.Severity = wording.Unsure
		}
	}
	if test.Verdict == artifact.Inconclusive && len(test.Questions) == 0 {
		section.Inconclusive = wording.Capitalised(wording.OpenText(v, test.Name, usertext.Bare)) + ". " + test.Advice
	}
	for _, text := range slices.Concat(test.Questions, wording.LoadLines(test)) {
		section.Statements = append(section.Statements, wording.FullStop(usertext.Sentence(text)))
	}
	s := wording.Sides{Head: results.Find(test.Name, artifact.Head)}
	if s.Head == nil {
		return section
	}
	if s.Head.Comparison != nil {
		s.Base = results.Find(test.Name, s.Head.Comparison.Against)
	}
	changes := wording.ChangesOf(v.Findings, wording.OfTest(test.Name))
	section.Compared, section.Restarted = s.Base != nil, len(freshStarts(s.Head)) > 0
	section.Totals, section.InBlocks = totalsOf(s.Head), s.Head.InBlocks()
	for _, c := range changes {
		section.Statements = append(section.Statements, wording.TimeStatements([]artifact.Finding{c.Finding})...)
	}
	section.Findings = findingsGrid(wording.ChangesOf(wording.ListedFindings(v), func(c wording.JudgedChange) bool { return c.Test == test.Name && c.Shown() }))
	section.Latency = latencyPanels(s)
	section.Steps = stepsOf(s)
	section.Rounds = roundPanels(s, changes)
	section.Grids = []Grid{servicesGrid(s), limitsGrid(s.Head), checksGrid(s.Head), requestsGrid(s), metricsGrid(s)}
	return section
}

func totalsOf(t *artifact.Test) []Fact {
	rate := wording.IfMeasured(t.RPS, wording.PerSecond)
	if t.RPS != nil && t.TargetRPS != nil {
		rate += " of " + wording.PerSecond(*t.TargetRPS)
	}
	totals := []Fact{
		{"Requests", wording.IfMeasured(t.Requests, wording.WholeNumber)},
		{wording.MetricLabel(artifact.MetricRPS, usertext.Bare), rate},
		{"Succeeded", wording.IfMeasured(t.SuccessRate, wording.SuccessShare)},
		{wording.MetricLabel(artifact.MetricCPU, usertext.Bare), wording.IfMeasured(t.CPUMsPerRequest, wording.Millis)},
		{wording.MetricLabel(artifact.MetricMemory, usertext.Bare), wording.IfMeasured(t.MemoryPeakBytes, wording.ByteSize)},
	}
	if c := t.Checks; c != nil && c.Passes+c.Fails > 0 {
		totals = append(totals, Fact{"Checks passed", wording.SuccessShare(float64(c.Passes) / float64(c.Passes+c.Fails))})
	}
	if dropped := t.DroppedIterations; dropped != nil && *dropped > 0 {
		totals = append(totals, Fact{"Dropped iterations", wording.WholeNumber(*dropped)})
	}
	return slices.DeleteFunc(totals, func(fact Fact) bool { return fact.Value == wording.NoFigure })
}
