package render

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

// causeLines says why a test is slower: by its calls, its functions and its busiest service.
func causeLines(v *artifact.Verdict, test artifact.TestVerdict, quote quoter) (lines []string) {
	hasService := false
	for _, c := range v.Causes {
		if c.Test == test.Name && (c.Kind != artifact.KindService || !hasService) {
			lines, hasService = append(lines, causeSentence(c, quote)), hasService || c.Kind == artifact.KindService
		}
	}
	if len(lines) == 0 && test.Verdict == artifact.Regressed && test.Load != "" {
		return []string{"No cause stands out."}
	}
	return lines
}

func causeSentence(c artifact.Cause, quote quoter) string {
	if c.Kind == artifact.KindService {
		return fmt.Sprintf("%s has %.0f%% of the added CPU: %s a request, not %s.", quote(c.Service), c.SharePct, millis(c.Head), millis(c.Base))
	}
	if c.Kind == artifact.KindFunction {
		return functionSentence(c, quote)
	}
	what, each, before, after := c.Kind+" to "+quote(c.Service)+": "+quote(c.Name), "a request", c.Base, c.Head
	if c.Unit == artifact.MetricCallTime {
		if c.Request != "" {
			what += ", in " + quote(c.Request) + ","
		}
		return fmt.Sprintf("Slower %s takes %s, not %s.", what, millis(c.Head), millis(c.Base))
	}
	if c.Request != "" {
		each, before, after = "in each "+quote(c.Request), c.RequestBase, c.RequestHead
	}
	times := significant(after, 2) + " times"
	if times == "1 times" {
		times = "once"
	}
	if before == 0 {
		return fmt.Sprintf("New %s, %s %s.", what, times, each)
	}
	return fmt.Sprintf("More frequent %s, %s %s, not %s.", what, times, each, significant(before, 2))
}

func functionSentence(c artifact.Cause, quote quoter) string {
	name := quote(c.Name)
	if c.File != "" {
		name += " in " + quote(place(c.File, c.Line))
	}
	if c.Changed {
		name += ", a file that this change touches,"
	}
	if c.Base == 0 {
		return fmt.Sprintf("%s now takes %s of CPU a request, and took none.", name, millis(c.Head))
	}
	return fmt.Sprintf("%s now takes %s of CPU a request, not %s.", name, millis(c.Head), millis(c.Base))
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func noticeLines(v *artifact.Verdict, test artifact.TestVerdict, quote quoter) (lines []string) {
	for _, n := range v.Notices {
		switch {
		case n.Test != test.Name:
		case n.Metric == artifact.MetricCalls:
			lines = append(lines, fmt.Sprintf("More calls to %s: %s a request, not %s.", quote(n.Service), plainNumber(n.Head), plainNumber(n.Base)))
		case n.Metric == artifact.MetricResponseSize:
			lines = append(lines, fmt.Sprintf("Larger responses: %s, not %s.", byteSize(n.Head), byteSize(n.Base)))
		case n.Metric == artifact.MetricStartup:
			lines = append(lines, fmt.Sprintf("A slower start: %s, not %s.", wallTime(n.Head), wallTime(n.Base)))
		case n.Metric == artifact.MetricMemoryGrowth:
			lines = append(lines, fmt.Sprintf("Memory keeps growing, by %s a request; on base, by %s.", byteSize(n.Head), byteSize(n.Base)))
		}
	}
	return lines
}

func explanation(v *artifact.Verdict, test artifact.TestVerdict, quote quoter) []string {
	return slices.Concat(causeLines(v, test, quote), noticeLines(v, test, quote))
}

func causesPart(v *artifact.Verdict) notePart {
	var items []string
	for _, test := range v.Tests {
		for _, line := range explanation(v, test, codeSpan) {
			if len(v.Tests) > 1 {
				line = codeSpan(test.Name) + ": " + line
			}
			items = append(items, "- "+line)
		}
	}
	return openPart(cause, "", items)
}

// callsGrid lists head's calls and then those that only base makes. base may be nil.
func callsGrid(base, head *artifact.Test) grid {
	g := grid{Title: "Calls to other services", Columns: []string{"Call", "Service", "Count a request", "Median time", "Packets a request", "Bytes a request"}}
	if head == nil || head.Calls == nil || head.Calls.Requests == 0 {
		return g
	}
	sides := []*artifact.Calls{head.Calls}
	if base != nil && base.Calls != nil && base.Calls.Requests > 0 {
		sides = append(sides, base.Calls)
	}
	figures := func(calls *artifact.Calls, like artifact.Call) []string {
		i := slices.IndexFunc(calls.Shapes, func(c artifact.Call) bool { return c.Service == like.Service && c.Name == like.Name })
		if i < 0 {
			return []string{"0", noFigure, "0", byteSize(0)}
		}
		c, requests := calls.Shapes[i], float64(calls.Requests)
		return []string{plainNumber(float64(c.Count) / requests), millis(c.QuartilesMs[1]), plainNumber(float64(c.Packets) / requests), byteSize(float64(c.Bytes) / requests)}
	}
	listed := map[string]bool{}
	for _, calls := range sides {
		for _, c := range calls.Shapes {
			if key := strings.Join([]string{c.Service, c.Name}, "\n"); !listed[key] {
				row := textCells(append([]string{sentence(c.Name), bare(c.Service)}, figures(sides[0], c)...)...)
				for _, other := range sides[1:] {
					for i, text := range figures(other, c) {
						row[2+i].Before = text
					}
				}
				g.Rows, listed[key] = append(g.Rows, row), true
			}
		}
	}
	return g
}
