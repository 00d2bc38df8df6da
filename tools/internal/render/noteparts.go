package render

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

// noteParts lists all that comes between the headline and the links.
func noteParts(v *artifact.Verdict) []notePart {
	return []notePart{
		logPart(cause, "", v.Reason), causesPart(v), changedPart(v), limitsPart(v), contextPart(v), caveatsPart(v), resultsPart(v),
		logPart(detail, "Why base could not start", baseOf(v).Failure),
		findingsPart(v), requestsPart(v), trendPart(v), moversPart(v), checksPart(v), resourcesPart(v), warningsPart(v), methodPart(v),
	}
}

func logPart(rank importance, summary, text string) notePart {
	if strings.TrimSpace(text) == "" {
		return notePart{}
	}
	fence, lines := codeBlock(text)
	part := foldedPart(rank, summary, fence+"text\n", lines)
	part.after = "\n" + fence
	return part
}

// changedPart shows unproven slowdowns only where they are the worst news.
func changedPart(v *artifact.Verdict) notePart {
	findings := listedFindings(v)
	worse := changesOf(findings, judged(artifact.Regressed))
	if len(worse) == 0 {
		worse = changesOf(findings, change.suspect)
	}
	changes := append(worse, changesOf(findings, judged(artifact.Improved))...)
	return openPart(cause, markdownHeader(changeColumns...), changeRows(changes))
}

func findingsPart(v *artifact.Verdict) notePart {
	summary := fmt.Sprintf("All findings (%d)", len(v.Findings))
	return foldedPart(detail, summary, markdownHeader(changeColumns...), changeRows(changesOf(v.Findings, anyChange)))
}

func requestsPart(v *artifact.Verdict) notePart {
	changes := changesOf(listedFindings(v), func(c change) bool { return c.Request != "" })
	return foldedPart(detail, fmt.Sprintf("Each endpoint (%d findings)", len(changes)), markdownHeader(changeColumns...), changeRows(changes))
}

func changeRows(changes []change) []string {
	var rows []string
	for _, c := range changes {
		cells := c.cells(codeSpan)
		if c.Verdict == artifact.Regressed || c.Verdict == artifact.Improved {
			i := slices.Index(changeColumns, "Change")
			cells[i] = "**" + cells[i] + "**"
		}
		rows = append(rows, markdownRow(cells...))
	}
	return rows
}

func limitsPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, limit := range v.BrokenLimits {
		rows = append(rows, markdownRow(limitCells(limit, codeSpan)...))
	}
	return openPart(cause, "**Failed limits**\n\n"+markdownHeader(limitColumns...), rows)
}

// contextPart says which base was used, and what the accept label does here.
func contextPart(v *artifact.Verdict) notePart {
	var sentences []string
	if base := origin(baseOf(v)); base != "" && slices.ContainsFunc(v.Findings, paired) {
		sentences = append(sentences, "Base: "+fullStop(prose(base)))
	}
	if caution := historyCaution(v, codeSpan); caution != "" {
		sentences = append(sentences, caution)
	}
	if advice := acceptAdvice(v, codeSpan); advice != "" {
		sentences = append(sentences, advice)
	}
	if len(sentences) == 0 {
		return notePart{}
	}
	return openPart(caveat, "", []string{strings.Join(sentences, " ")})
}

func acceptAdvice(v *artifact.Verdict, quote quoter) string {
	switch {
	case v.Accepted && v.Verdict != artifact.Regressed:
		return "The label " + quote(v.AcceptLabel) + " lets this pass without a comparison."
	case v.Accepted:
		return "The label " + quote(v.AcceptLabel) + " accepts this regression."
	case v.Verdict == artifact.Regressed && v.AcceptLabel != "" && v.MergeRequest != 0:
		return "If the slowdown is intended, add the label " + quote(v.AcceptLabel) + " and run a new pipeline."
	}
	return ""
}

func fullStop(sentence string) string { return strings.TrimSuffix(sentence, ".") + "." }

// caveatsPart holds what a reader must know before believing the headline.
func caveatsPart(v *artifact.Verdict) notePart {
	items := criteriaItems(v)
	for _, warning := range v.Warnings {
		items = append(items, "- ⚠️ "+prose(warning))
	}
	for _, test := range v.Tests {
		name := "- " + codeSpan(test.Name)
		for _, text := range slices.Concat(test.Questions, loadLines(test)) {
			items = append(items, name+": "+fullStop(prose(text)))
		}
		switch {
		case test.Verdict == artifact.Inconclusive && (test.BoundPct != nil || len(test.Questions) > 0) && test.Reason == "":
		case test.Verdict == artifact.Inconclusive && test.Reason != "":
			items = append(items, name+" is inconclusive: "+fullStop(prose(test.Reason)))
		case test.Verdict == artifact.Inconclusive && v.Verdict == artifact.Inconclusive && len(v.Tests) == 1 && v.Passed:
			// The headline has said the rest.
			if test.Advice != "" {
				items = append(items, name+": "+fullStop(prose(test.Advice)))
			}
		case test.Verdict == artifact.Inconclusive:
			item := name + " is inconclusive: " + openText(v, test.Name, codeSpan) + "."
			if test.Advice != "" {
				item += " " + fullStop(prose(test.Advice))
			}
			items = append(items, item)
		case test.Verdict == artifact.NoBaseline && test.Reason != "" && baseOf(v).Failure == "":
			items = append(items, name+" was not compared: "+prose(test.Reason))
		}
		if dropped := test.DroppedIterations; dropped != nil && *dropped > 0 {
			items = append(items, name+" dropped "+counted(int(*dropped), "iteration")+", so it ran below its target rate.")
		}
		if test.GeneratorBound {
			items = append(items, "In "+name+" the load generator was the bottleneck, which can hide a slowdown.")
		}
	}
	return openPart(caveat, "", items)
}

// loadLines says what load a comparison used, and what else to know of how it ran.
func loadLines(test artifact.TestVerdict) []string {
	if test.Load == "" {
		return test.Notes
	}
	return append([]string{"load: " + test.Load}, test.Notes...)
}

func resultsPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, r := range v.Rows {
		rows = append(rows, markdownRow(
			codeSpan(r.Name), prose(r.RPS), prose(r.RPSResult), prose(r.TTFBAvg), prose(r.TTFBP90), prose(r.ReqStatus), prose(r.Result),
		))
	}
	before := markdownHeader(TableHeader...)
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
			rows = append(rows, markdownRow(
				codeSpan(test.Name), codeSpan(m.Name), wholeNumber(m.Requests), millis(m.BaseMs), millis(m.HeadMs), inPercent.signed(m.ChangePct),
			))
		}
	}
	before := "Median duration, ranked by the time gained or lost over all requests. These show where to look, and are not judged.\n\n" +
		markdownHeader("Test", "Request", "Requests", "Base", "Head", "Change")
	return foldedPart(detail, "Requests that moved most", before, rows)
}

func checksPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, test := range v.Tests {
		if test.Checks == nil {
			continue
		}
		for _, check := range test.Checks.Failing {
			rows = append(rows, markdownRow(codeSpan(test.Name), codeSpan(check.Name), wholeNumber(check.Fails), wholeNumber(check.Passes)))
		}
	}
	return foldedPart(detail, fmt.Sprintf("Failing checks (%d)", len(rows)), markdownHeader("Test", "Check", "Failed", "Passed"), rows)
}

func resourcesPart(v *artifact.Verdict) notePart {
	var rows []string
	for _, test := range v.Tests {
		if test.CPUMsPerRequest != nil || test.MemoryPeakBytes != nil {
			rows = append(rows, markdownRow(codeSpan(test.Name), ifMeasured(test.CPUMsPerRequest, millis), ifMeasured(test.MemoryPeakBytes, byteSize)))
		}
	}
	header := markdownHeader("Test", metricLabel(artifact.MetricCPU, codeSpan), metricLabel(artifact.MetricMemory, codeSpan))
	return foldedPart(background, "Resources", header, rows)
}

func warningsPart(v *artifact.Verdict) notePart {
	var items []string
	for _, test := range v.Tests {
		for _, warning := range test.Warnings {
			items = append(items, "- "+codeSpan(test.Name)+": "+prose(warning))
		}
	}
	return foldedPart(detail, fmt.Sprintf("Warnings (%d)", len(items)), "", items)
}

const methodSummary = "A metric has regressed or improved when its interval excludes zero and the change reaches its margin. " +
	"It is unchanged when a worsening as large as the margin is ruled out with 95% confidence, and inconclusive otherwise."

func methodPart(v *artifact.Verdict) notePart {
	var before string
	if len(v.Findings) > 0 {
		before = methodSummary + "\n\n"
	}
	var items []string
	for _, variant := range v.Variants {
		if origin(variant) != "" {
			items = append(items, "- "+codeSpan(variant.Name)+": "+prose(origin(variant)))
		}
	}
	if facts := timingFacts(v.Timings); facts != "" {
		items = append(items, "- Time: "+facts)
	}
	for _, test := range v.Tests {
		if facts := methodFacts(test); facts != "" {
			items = append(items, "- "+codeSpan(test.Name)+": "+facts)
		}
	}
	return foldedPart(background, "How this was measured", before, items)
}
