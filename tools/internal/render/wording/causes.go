package wording

import (
	"fmt"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// causeLines says why a test is slower: by its calls, its functions and its busiest service.
func causeLines(v *artifact.Verdict, test artifact.TestVerdict, quote usertext.Quoter) (lines []string) {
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

func causeSentence(c artifact.Cause, quote usertext.Quoter) string {
	if c.Kind == artifact.KindService {
		return fmt.Sprintf("%s has %.0f%% of the added CPU: %s a request, not %s.", quote(c.Service), c.SharePct, Millis(c.Head), Millis(c.Base))
	}
	if c.Kind == artifact.KindFunction {
		return functionSentence(c, quote)
	}
	what, each, before, after := c.Kind+" to "+quote(c.Service)+": "+quote(c.Name), "a request", c.Base, c.Head
	if c.Unit == artifact.MetricCallTime {
		if c.Request != "" {
			what += ", in " + quote(c.Request) + ","
		}
		return fmt.Sprintf("Slower %s takes %s, not %s.", what, Millis(c.Head), Millis(c.Base))
	}
	if c.Request != "" {
		each, before, after = "in each "+quote(c.Request), c.RequestBase, c.RequestHead
	}
	times := Significant(after, 2) + " times"
	if times == "1 times" {
		times = "once"
	}
	if before == 0 {
		return fmt.Sprintf("New %s, %s %s.", what, times, each)
	}
	return fmt.Sprintf("More frequent %s, %s %s, not %s.", what, times, each, Significant(before, 2))
}

func functionSentence(c artifact.Cause, quote usertext.Quoter) string {
	name := quote(c.Name)
	if c.File != "" {
		name += " in " + quote(Place(c.File, c.Line))
	}
	if c.Changed {
		name += ", a file that this change touches,"
	}
	if c.Base == 0 {
		return fmt.Sprintf("%s now takes %s of CPU a request, and took none.", name, Millis(c.Head))
	}
	return fmt.Sprintf("%s now takes %s of CPU a request, not %s.", name, Millis(c.Head), Millis(c.Base))
}

func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func noticeLines(v *artifact.Verdict, test artifact.TestVerdict, quote usertext.Quoter) (lines []string) {
	for _, n := range v.Notices {
		switch {
		case n.Test != test.Name:
		case n.Metric == artifact.MetricCalls:
			lines = append(lines, fmt.Sprintf("More calls to %s: %s a request, not %s.", quote(n.Service), PlainNumber(n.Head), PlainNumber(n.Base)))
		case n.Metric == artifact.MetricResponseSize:
			lines = append(lines, fmt.Sprintf("Larger responses: %s, not %s.", ByteSize(n.Head), ByteSize(n.Base)))
		case n.Metric == artifact.MetricStartup:
			lines = append(lines, fmt.Sprintf("A slower start: %s, not %s.", wallTime(n.Head), wallTime(n.Base)))
		case n.Metric == artifact.MetricMemoryGrowth:
			lines = append(lines, fmt.Sprintf("Memory keeps growing, by %s a request; on base, by %s.", ByteSize(n.Head), ByteSize(n.Base)))
		}
	}
	return lines
}

func Explanation(v *artifact.Verdict, test artifact.TestVerdict, quote usertext.Quoter) []string {
	return slices.Concat(causeLines(v, test, quote), noticeLines(v, test, quote))
}
