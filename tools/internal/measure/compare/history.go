package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// minHistory is the fewest runs whose spread is worth judging by.
	minHistory = 5
	// freshRuns is how far back the newest comparable run may be. Beyond that,
	// the branch itself may have moved unseen.
	freshRuns = 10
	// stepRuns is how many stored runs at a new level make it a lasting one, if head is there too.
	stepRuns = lastingRuns - 1
)

const historyAdvice = "One run against history shows only large changes; compare with a base for a more precise result."

// HistoryResult is the judgement of one test against stored runs.
type HistoryResult struct {
	Result
	// Runs is how many stored runs were comparable.
	Runs int
	// Reason says why the history cannot judge the test.
	Reason string
}

// JudgeHistory compares one run of a test with the level of stored runs, given
// oldest first. The margins, the rules and the false-alarm rate are Judge's;
// the interval is the one in which those runs predict the next. Where they
// cannot be relied on, the findings show the change without an interval.
func JudgeHistory(runs []artifact.HistoryRun, head *artifact.Test, hardware artifact.Hardware, gate artifact.Gate) HistoryResult {
	entries := entriesOf(runs, head.Name)
	if len(entries) == 0 {
		return HistoryResult{Result: Result{Verdict: artifact.NoBaseline}, Reason: "the history has no run of this test"}
	}
	levels, succeeded := artifact.NewHistoryTest(head)
	if errors, ok := levels.Figures[artifact.MetricErrors]; ok && !succeeded {
		levels.Figures = map[string]float64{artifact.MetricErrors: errors}
	}
	var result HistoryResult
	entries, result.Runs, result.Reason = comparableWith(entries, conditionsOf(&levels, hardware))
	changes, complete := result.predictAll(entries, &levels, gate)

	result.Verdict, result.Findings = verdictOf(changes, complete), findingsOf(head.Name, changes)
	for i := range result.Findings {
		result.Findings[i].Evidence = artifact.EvidenceHistory
	}
	if complete {
		result.BoundPct = boundOf(changes)
	}
	switch {
	case len(changes) == 0:
		result.Reason = "this run and the history have no metric in common"
	case result.Verdict == artifact.Inconclusive && result.Reason == "":
		result.Advice = historyAdvice
	}
	return result
}

// comparableWith returns the runs to compare with, how many of them are
// comparable, and the reason if they can only show the change.
func comparableWith(entries []entry, now conditions) (chosen []entry, count int, whyNot string) {
	cohorts := cohortsOf(entries)
	oldestFresh := entries[max(len(entries)-freshRuns, 0)].run
	for _, c := range cohorts {
		if now.difference(c.conditions) != "" || c.entries[len(c.entries)-1].run < oldestFresh {
			continue
		}
		if len(c.entries) < minHistory {
			whyNot = fmt.Sprintf("too little history: a verdict needs %d comparable runs, and the history has %d", minHistory, len(c.entries))
		}
		return c.entries, len(c.entries), whyNot
	}
	return cohorts[0].entries, 0, whyIncomparable(cohorts[0].conditions, now)
}

func whyIncomparable(stored, now conditions) string {
	switch now.difference(stored) {
	case artifact.BreakScript:
		if differ(now.script, stored.script) {
			return "the script differs from that of the stored runs"
		}
		return "a module or data file of the script differs from that of the stored runs"
	case artifact.BreakHardware:
		return "the hardware differs from that of the stored runs"
	}
	manner := func(pairing string) string {
		if pairing == "" {
			return "alone"
		}
		return "in paired rounds (" + pairing + ")"
	}
	return "the pairing differs: the stored runs were measured " + manner(stored.pairing) + " and this one " + manner(now.pairing)
}

// predictAll judges each metric that both sides have, and reports whether all required ones were among them.
func (r *HistoryResult) predictAll(entries []entry, head *artifact.HistoryTest, gate artifact.Gate) (changes []change, complete bool) {
	var metrics []rule
	var weights float64
	complete = true
	for _, m := range metricsBetween(entries[len(entries)-1].HistoryTest, head) {
		if _, ok := head.Figures[m.Name]; ok && hasFigure(entries, m.Name) {
			metrics, weights = append(metrics, m), weights+m.Weight
		} else if m.required {
			complete = false
			r.Warnings = append(r.Warnings, m.Name+" was not compared: this run or the history lacks it")
		}
	}
	for _, m := range metrics {
		alpha := alphaFor(&artifact.Test{}, gate) * m.Weight / weights
		changes = append(changes, r.judgeMetric(m, entries, head, alpha, shiftAlpha/float64(len(metrics))))
	}
	return changes, complete
}

func (r *HistoryResult) judgeMetric(m rule, entries []entry, head *artifact.HistoryTest, alpha, changePointAlpha float64) change {
	all, _ := newSeries(m, entries, changePointAlpha, head.Figures[m.Name])
	against := func(s series, from level) change {
		c := s.predict(head, from)
		if r.Reason != "" || len(all.raw) < minHistory {
			c.df = 0
		}
		c.alpha = alpha
		c.outcome = c.verdict()
		return c
	}
	earlier, stepped := all.beforeRecentStep(changePointAlpha, head.Figures[m.Name])
	if !stepped || r.Reason != "" {
		c := against(all, all.currentLevel())
		r.weighNewestRuns(&c, all)
		return c
	}

	// The step is no noise, so the earlier runs alone give the spread.
	recent := level{median(all.raw[len(earlier.raw):]), stepRuns}
	fromOld, fromNew := against(earlier, earlier.currentLevel()), against(earlier, recent)
	r.Warnings = append(r.Warnings, fmt.Sprintf("%s moved to a new level in the %d newest stored runs, so the cause of that step is on their branch", m.Name, stepRuns))
	changed := fromNew.outcome == artifact.Regressed || fromNew.outcome == artifact.Improved
	if fromNew.outcome == fromOld.outcome || !changed && math.Abs(fromNew.mean) < math.Abs(fromOld.mean) {
		return fromNew
	}
	// Head does not confirm the step, and the verdict would depend on whether it lasts.
	worse := slices.MaxFunc([]change{fromOld, fromNew}, func(a, b change) int { return cmp.Compare(a.margins(), b.margins()) })
	worse.outcome = artifact.Inconclusive
	return worse
}

// beforeRecentStep reports whether the newest runs are a step that is too young to be
// a change point: all lie a margin or more to one side of the runs before them, and
// outside their prediction interval. It returns those earlier runs.
func (s series) beforeRecentStep(changePointAlpha, head float64) (series, bool) {
	n := len(s.raw) - stepRuns
	if n < lastingRuns {
		return s, false
	}
	earlier, _ := newSeries(s.rule, s.entries[:n], changePointAlpha, slices.Concat(s.raw[n:], []float64{head})...)
	from := earlier.currentLevel()
	return earlier, !slices.ContainsFunc(s.entries[n:], func(e entry) bool {
		c := earlier.predict(e.HistoryTest, from)
		return math.Abs(c.margins()) < 1 || !c.proven(outlierAlpha) || (c.mean > 0) != (s.raw[n] > from.value)
	})
}

// weighNewestRuns looks for a shift on the branch that was not proven, and that head may
// only have inherited. One such run could be an outlier, so it takes two to withhold the verdict.
func (r *HistoryResult) weighNewestRuns(c *change, s series) {
	if c.outcome != artifact.Regressed && c.outcome != artifact.Improved {
		return
	}
	alike := 0
	for _, value := range slices.Backward(s.values) {
		if share := (value - s.place(c.base)) / c.mean; share < 0.75 || share > 1/0.75 {
			break
		}
		alike++
	}
	switch {
	case alike > 1:
		c.outcome = artifact.Inconclusive
		r.Warnings = append(r.Warnings, c.Name+" moved as far in the newest stored runs, so the cause is probably on their branch")
	case alike == 1:
		r.Warnings = append(r.Warnings, c.Name+" moved as far in the newest stored run, so the cause may be on its branch")
	}
}
