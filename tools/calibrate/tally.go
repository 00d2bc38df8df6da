package main

import (
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// ruleFactor is the usual alternative: an alarm when p90 is 10% over an earlier run's.
const ruleFactor = 1.10

// A tally counts the outcomes of runs.
type tally struct {
	alarms, unchanged, inconclusive, other int
	green                                  int
	// Of the alarms: those within the trial's time, and those whose findings and first line name its endpoint.
	inTime, inFindings, inHeadline int
	ruleAlarms, ruleRuns           int
	// These count the runs with any cause, with the trial's as the first or among the first three, and with a notice.
	anyCause, firstCause, earlyCause, noticed int
	effects, walls, explaining                []float64
}

// add counts a series' records, which are in the order in which they ran.
func (t *tally) add(s series, records []record) {
	var earlierP90 *float64
	for _, r := range records {
		t.addOutcome(s.trial, r)
		t.walls, t.explaining = append(t.walls, r.WallS), append(t.explaining, r.ExplainS)
		if change, ok := s.changesIn(r)[s.effect]; ok {
			t.effects = append(t.effects, change)
		}
		if earlierP90 != nil && r.HeadP90Ms != nil {
			t.ruleRuns++
			t.ruleAlarms += count(*r.HeadP90Ms > ruleFactor**earlierP90)
		}
		if r.BaseP90Ms != nil {
			earlierP90 = r.BaseP90Ms
		}
	}
}

func (t *tally) addOutcome(of trial, r record) {
	t.green += count(r.Green)
	t.anyCause, t.noticed = t.anyCause+count(len(r.Causes) > 0), t.noticed+count(len(r.Notices) > 0)
	if rank := slices.IndexFunc(r.Causes, func(c artifact.Cause) bool { return strings.Contains(c.Name, of.cause) }); rank >= 0 {
		t.firstCause, t.earlyCause = t.firstCause+count(rank == 0), t.earlyCause+count(rank < 3)
	}
	switch {
	case r.Verdict == artifact.Regressed, of.sameCode() && (r.Verdict == artifact.Improved || r.Exit == entry.ExitGate):
		t.alarms++
		t.inTime += count(r.WallS-r.ExplainS <= of.withinS)
		t.inFindings += count(slices.ContainsFunc(r.Regressed, of.isNamedIn))
		t.inHeadline += count(of.isNamedIn(r.Headline))
	case r.Verdict == artifact.Unchanged:
		t.unchanged++
	case r.Verdict == artifact.Inconclusive:
		t.inconclusive++
	default:
		t.other++
	}
}

// changesIn returns the changes of the trial's endpoint if it has one, else of the whole test.
func (t trial) changesIn(r record) map[string]float64 {
	if t.request == "" {
		return r.Changes
	}
	for name, changes := range r.RequestChanges {
		if t.isNamedIn(name) {
			return changes
		}
	}
	return nil
}

// isNamedIn reports whether a text holds the trial's endpoint, with or without a
// query, and not merely a longer path that begins with it.
func (t trial) isNamedIn(text string) bool {
	return t.request != "" && regexp.MustCompile(regexp.QuoteMeta(t.request)+`($|[^/\w])`).MatchString(text)
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
