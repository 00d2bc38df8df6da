package wording

import (
	"fmt"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

func Paired(f artifact.Finding) bool { return f.Evidence != artifact.EvidenceHistory }

func testsFromHistory(v *artifact.Verdict, keep func(artifact.Outcome) bool) int {
	n := 0
	for _, test := range v.Tests {
		if test.Evidence == artifact.EvidenceHistory && keep(test.Verdict) {
			n++
		}
	}
	return n
}

func testsJudgedByHistory(v *artifact.Verdict) int {
	return testsFromHistory(v, func(o artifact.Outcome) bool { return o != artifact.NotMeasured })
}

// testsWithoutStore counts the tests that needed a history which could not be fetched.
func testsWithoutStore(v *artifact.Verdict) int {
	return testsFromHistory(v, func(o artifact.Outcome) bool { return o == artifact.NotMeasured })
}

// evidenceRemark ends the headline of a verdict that rests on stored runs.
func evidenceRemark(v *artifact.Verdict) string {
	switch n := testsJudgedByHistory(v); {
	case n == 0:
		return ""
	case slices.ContainsFunc(v.Findings, Paired):
		return " (" + Counted(n, "test") + " against history: weaker evidence)"
	}
	return " (against history: weaker evidence)"
}

func HistoryCaution(v *artifact.Verdict, quote usertext.Quoter) string {
	if testsJudgedByHistory(v) == 0 {
		return ""
	}
	text := "Base is the level of stored runs"
	if slices.ContainsFunc(v.Findings, Paired) {
		text = "Where a test had no paired rounds, base is the level of stored runs"
	}
	if h := v.History; h != nil && h.Commit != "" {
		text += " up to " + quote(ShortCommit(h.Commit))
	}
	return text + ". They ran at other times, so this is weaker evidence than paired rounds."
}

func ShortCommit(sha string) string { return fmt.Sprintf("%.8s", sha) }

func TrendTitle(branch string, quote usertext.Quoter) string {
	if branch == "" {
		return "Trend"
	}
	return "Trend of " + quote(branch)
}

// ShiftSize gives "+10.2%", or the difference where a percentage would mislead or does not exist.
func ShiftSize(metric string, s artifact.Shift) string {
	switch {
	case metric == artifact.MetricErrors:
		return inPoints.Signed(s.After - s.Before)
	case s.ChangePct == nil:
		return inOwnUnit.Signed(s.After - s.Before)
	}
	return InPercent.Signed(*s.ChangePct)
}

func ShiftSeverity(s artifact.Shift) Severity {
	if s.Worse {
		return Bad
	}
	return Good
}

func CommitRange(p artifact.ChangePoint) string {
	return ShortCommit(p.LastBefore) + ".." + ShortCommit(p.FirstAfter)
}

// ChangePoint says in plain text how large a change was, and where it came.
func ChangePoint(metric string, p artifact.ChangePoint) string {
	return ChangePointWords(metric, p, usertext.Bare)
}

func ChangePointWords(metric string, p artifact.ChangePoint, quote usertext.Quoter) string {
	if p.Gradual {
		return ShiftSize(metric, p.Shift) + " gradually, around " + quote(ShortCommit(p.FirstAfter))
	}
	return ShiftSize(metric, p.Shift) + " in " + quote(CommitRange(p))
}

func DriftOrigin(d *artifact.Drift) string {
	if d.Release != "" {
		return d.Release
	}
	return ShortCommit(d.From)
}

func BreakWords(b artifact.Break, quote usertext.Quoter) string {
	cause := "conditions"
	if slices.Contains([]string{artifact.BreakScript, artifact.BreakHardware, artifact.BreakPairing}, b.Cause) {
		cause = b.Cause
	}
	return "other " + cause + " from " + quote(ShortCommit(b.Commit))
}

var LevelColumns = []string{"Level", "Runs", "Last change", "Drift"}

// LevelCells follows levelColumns.
func LevelCells(t artifact.Trend, quote usertext.Quoter) []Cell {
	level := Figure(t.Metric, t.Level)
	switch {
	case t.Spread == nil || *t.Spread == 0:
	case t.Metric == artifact.MetricErrors:
		level += " ± " + inPoints.Size(*t.Spread)
	case t.Level == 0:
		level += " ± " + Figure(t.Metric, *t.Spread)
	default:
		level += " ± " + InPercent.Size(100**t.Spread/t.Level)
	}
	last, lastRun := Cell{Text: "none found"}, -1
	if n := len(t.ChangePoints); n > 0 {
		p := t.ChangePoints[n-1]
		last, lastRun = Cell{Text: ChangePointWords(t.Metric, p, quote), Severity: ShiftSeverity(p.Shift)}, p.Run
	}
	if n := len(t.Breaks); n > 0 && lastRun < 0 {
		last.Text = BreakWords(t.Breaks[n-1], quote)
	} else if n > 0 && t.Breaks[n-1].Run > lastRun {
		last.Text += "; " + BreakWords(t.Breaks[n-1], quote)
	}
	drift := Cell{Text: "none found"}
	if d := t.Drift; d != nil {
		drift = Cell{Text: ShiftSize(t.Metric, d.Shift) + " since " + quote(DriftOrigin(d)), Severity: ShiftSeverity(d.Shift)}
	}
	return append(TextCells(level, WholeNumber(int64(t.Runs))), last, drift)
}
