package wording

import (
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// Severity is the colour of a verdict. Its values are also the report's CSS classes.
type Severity string

const (
	Bad    Severity = "bad"
	Unsure Severity = "unsure"
	Good   Severity = "good"
)

func SeverityOf(v *artifact.Verdict) Severity {
	switch {
	case !v.Passed:
		return Bad
	case !compare.Green(v):
		return Unsure
	}
	return Good
}

func OutcomeSeverity(outcome artifact.Outcome) Severity {
	switch outcome {
	case artifact.Improved, artifact.Unchanged, artifact.NoBaseline:
		return Good
	case artifact.Inconclusive:
		return Unsure
	default:
		return Bad
	}
}

var WorstFirst = []Severity{Bad, Unsure, Good}

var TerminalColours = map[Severity]string{Bad: "\x1b[1;31m", Unsure: "\x1b[1;33m", Good: "\x1b[1;32m"}
