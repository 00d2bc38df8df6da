package mrnote

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

func causesPart(v *artifact.Verdict) notePart {
	var items []string
	for _, test := range v.Tests {
		for _, line := range wording.Explanation(v, test, markdown.CodeSpan) {
			if len(v.Tests) > 1 {
				line = markdown.CodeSpan(test.Name) + ": " + line
			}
			items = append(items, "- "+line)
		}
	}
	return openPart(cause, "", items)
}

// criteriaItems are for the note.
func criteriaItems(v *artifact.Verdict) []string {
	var items []string
	for _, c := range v.Criteria {
		cells := wording.CriterionCells(c)
		items = append(items, "- "+markdown.Prose(cells[0])+": **"+cells[1]+"**")
	}
	return items
}

// noteParts lists all that comes between the headline and the links.
func noteParts(v *artifact.Verdict) []notePart {
	return []notePart{
		logPart(cause, "", v.Reason), causesPart(v), changedPart(v), limitsPart(v), contextPart(v), caveatsPart(v), resultsPart(v),
		logPart(detail, "Why base could not start", wording.BaseOf(v).Failure),
		findingsPart(v), requestsPart(v), trendPart(v), moversPart(v), checksPart(v), resourcesPart(v), warningsPart(v), methodPart(v),
	}
}

func logPart(rank importance, summary, text string) notePart {
	if strings.TrimSpace(text) == "" {
		return notePart{}
	}
	fence, lines := markdown.CodeBlock(text)
	part := foldedPart(rank, summary, fence+"text\n", lines)
	part.after = "\n" + fence
	return part
}

// changedPart shows unproven slowdowns only where they are the worst news.
func changedPart(v *artifact.Verdict) notePart {
	findings := wording.ListedFindings(v)
	worse := wording.ChangesOf(findings, wording.Judged(artifact.Regressed))
	if len(worse) == 0 {
		worse = wording.ChangesOf(findings, wording.JudgedChange.Suspect)
	}
	changes := append(worse, wording.ChangesOf(findings, wording.Judged(artifact.Improved))...)
	return openPart(cause, markdown.Header(wording.ChangeColumns...), changeRows(changes))
}

func findingsPart(v *artifact.Verdict) notePart {
	summary := fmt.Sprintf("All findings (%d)", len(v.Findings))
	return foldedPart(detail, summary, markdown.Header(wording.ChangeColumns...), changeRows(wording.ChangesOf(v.Findings, wording.AnyChange)))
}

func requestsPart(v *artifact.Verdict) notePart {
	changes := wording.ChangesOf(wording.ListedFindings(v), func(c wording.JudgedChange) bool { return c.Request != "" })
	return foldedPart(detail, fmt.Sprintf("Each endpoint (%d findings)", len(changes)), markdown.Header(wording.ChangeColumns...), changeRows(changes))
}

func changeRows(changes []wording.JudgedChange) []string {
	var rows []string
	for _, c := range changes {
		cells := c.Cells(markdown.CodeSpan)
		if c.Verdict == artifact.Regressed || c.Verdict == artifact.Improved {
			i := slices.Index(wording.ChangeColumns, "Change")
			cells[i] = "**" + cells[i] + "**"
		}
		rows = append(rows, markdown.Row(cells...))
	}
	return rows
}

func limitsPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, limit := range v.BrokenLimits {
		rows = append(rows, markdown.Row(wording.LimitCells(limit, markdown.CodeSpan)...))
	}
	return openPart(cause, "**Failed limits**\n\n"+markdown.Header(wording.LimitColumns...), rows)
}

// contextPart says which base was used, and what the accept label does here.
func contextPart(v *artifact.Verdict) notePart {
	var sentences []string
	if base := wording.Origin(wording.BaseOf(v)); base != "" && slices.ContainsFunc(v.Findings, wording.Paired) {
		sentences = append(sentences, "Base: "+wording.FullStop(markdown.Prose(base)))
	}
	if caution := wording.HistoryCaution(v, markdown.CodeSpan); caution != "" {
		sentences = append(sentences, caution)
	}
	if advice := wording.AcceptAdvice(v, markdown.CodeSpan); advice != "" {
		sentences = append(sentences, advice)
	}
	if len(sentences) == 0 {
		return notePart{}
	}
	return openPart(caveat, "", []string{strings.Join(sentences, " ")})
}

// caveatsPart holds what a reader must know before believing the headline.
func caveatsPart(v *artifact.Verdict) notePart {
	items := criteriaItems(v)
	for _, warning := range v.Warnings {
		items = append(items, "- ⚠️ "+markdown.Prose(warning))
	}
	for _, test := range v.Tests {
		name := "- " + markdown.CodeSpan(test.Name)
		for _, text := range slices.Concat(test.Questions, wording.LoadLines(test)) {
			items = append(items, name+": "+wording.FullStop(markdown.Prose(text)))
		}
		switch {
		case test.Verdict == artifact.Inconclusive && (test.BoundPct != nil || len(test.Questions) > 0) && test.Reason == "":
		case test.Verdict == artifact.Inconclusive && test.Reason != "":
			items = append(items, name+" is inconclusive: "+wording.FullStop(markdown.Prose(test.Reason)))
		case test.Verdict == artifact.Inconclusive && v.Verdict == artifact.Inconclusive && len(v.Tests) == 1 && v.Passed:
			// The headline has said the rest.
			if test.Advice != "" {
				items = append(items, name+": "+wording.FullStop(markdown.Prose(test.Advice)))
			}
		case test.Verdict == artifact.Inconclusive:
			item := name + " is inconclusive: " + wording.OpenText(v, test.Name, markdown.CodeSpan) + "."
			if test.Advice != "" {
				item += " " + wording.FullStop(markdown.Prose(test.Advice))
			}
			items = append(items, item)
		case test.Verdict == artifact.NoBaseline && test.Reason != "" && wording.BaseOf(v).Failure == "":
			items = append(items, name+" was not compared: "+markdown.Prose(test.Reason))
		}
		if dropped := test.DroppedIterations; dropped != nil && *dropped > 0 {
			items = append(items, name+" dropped "+wording.Counted(int(*dropped), "iteration")+", so it ran below its target rate.")
		}
		if test.GeneratorBound {
			items = append(items, "In "+name+" the load generator was the bottleneck, which can hide a slowdown.")
		}
	}
	return openPart(caveat, "", items)
}

func resultsPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, r := range v.Rows {
		rows = append(rows, markdown.Row(
			markdown.CodeSpan(r.Name), markdown.Prose(r.RPS), markdown.Prose(r.RPSResult), markdown.Prose(r.TTFBAvg), markdown.Prose(r.TTFBP90), markdown.Prose(r.ReqStatus), markdown.Prose(r.Result),
		))
	}
	before := markdown.Header(tables.ResultsHeader...)
	if len(v.Findings) > 0 {
		before = "Head against its limits:\n\n" + before
	}
	return foldedPart(resultsTable, "", before, rows)
}

func moversPart(v *artifact.Verdict) notePart {
	if len(v.RequestFindings) > 0 {
		return notePart{} // the endpoints' findings say more
	}
	var rows []string
	for _, test := range v.Tests {
		for _, m := range test.Movers {
			rows = append(rows, markdown.Row(
				markdown.CodeSpan(test.Name), markdown.CodeSpan(m.Name), wording.WholeNumber(m.Requests), wording.Millis(m.BaseMs), wording.Millis(m.HeadMs), wording.InPercent.Signed(m.ChangePct),
			))
		}
	}
	before := "Median duration, ranked by the time gained or lost over all requests. These show where to look, and are not judged.\n\n" +
		markdown.Header("Test", "Request", "Requests", "Base", "Head", "Change")
	return foldedPart(detail, "Requests that moved most", before, rows)
}

func checksPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, test := range v.Tests {
		if test.Checks == nil {
			continue
		}
		for _, check := range test.Checks.Failing {
			rows = append(rows, markdown.Row(markdown.CodeSpan(test.Name), markdown.CodeSpan(check.Name), wording.WholeNumber(check.Fails), wording.WholeNumber(check.Passes)))
		}
	}
	return foldedPart(detail, fmt.Sprintf("Failing checks (%d)", len(rows)), markdown.Header("Test", "Check", "Failed", "Passed"), rows)
}

func resourcesPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, test := range v.Tests {
		if test.CPUMsPerRequest != nil || test.MemoryPeakBytes != nil {
			rows = append(rows, markdown.Row(markdown.CodeSpan(test.Name), wording.IfMeasured(test.CPUMsPerRequest, wording.Millis), wording.IfMeasured(test.MemoryPeakBytes, wording.ByteSize)))
		}
	}
	header := markdown.Header("Test", wording.MetricLabel(artifact.MetricCPU, markdown.CodeSpan), wording.MetricLabel(artifact.MetricMemory, markdown.CodeSpan))
	return foldedPart(background, "Resources", header, rows)
}

func warningsPart(v *artifact.Verdict) notePart {
	var items []string
	for _, test := range v.Tests {
		for _, warning := range test.Warnings {
			items = append(items, "- "+markdown.CodeSpan(test.Name)+": "+markdown.Prose(warning))
		}
	}
	return foldedPart(detail, fmt.Sprintf("Warnings (%d)", len(items)), "", items)
}

func methodPart(v *artifact.Verdict) notePart {
	var before string
	if len(v.Findings) > 0 {
		before = wording.MethodSummary + "\n\n"
	}
	var items []string
	for _, variant := range v.Variants {
		if wording.Origin(variant) != "" {
			items = append(items, "- "+markdown.CodeSpan(variant.Name)+": "+markdown.Prose(wording.Origin(variant)))
		}
	}
	if facts := wording.TimingFacts(v.Timings); facts != "" {
		items = append(items, "- Time: "+facts)
	}
	for _, test := range v.Tests {
		if facts := wording.MethodFacts(test); facts != "" {
			items = append(items, "- "+markdown.CodeSpan(test.Name)+": "+facts)
		}
	}
	return foldedPart(background, "How this was measured", before, items)
}
