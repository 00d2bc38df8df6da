package trial

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/judging"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// sides is one test's entries, off and on.
type sides [2]artifact.Test

func newSides(name string) *sides {
	s := &sides{{Name: name, Variant: artifact.Base}, {Name: name, Variant: artifact.Head}}
	s[on].Comparison = &artifact.Comparison{Against: artifact.Base, Pairing: artifact.PairingBlocks}
	for i := range s {
		s[i].Thresholds, s[i].Passed, s[i].Requests, s[i].SuccessRate = []artifact.Threshold{}, true, new(int64(0)), new(0.0)
	}
	return s
}

func (s *sides) addBlock(side int, at span, count, succeeded int64, figures map[string]float64) {
	test := &s[side]
	test.Rounds = append(test.Rounds, artifact.Round{
		Round: len(test.Rounds) + 1, Time: at.start, MeasuredS: at.length.Seconds(), Requests: count, Figures: figures,
	})
	before := float64(*test.Requests)
	*test.Requests += count
	*test.SuccessRate = min((*test.SuccessRate*before+float64(succeeded))/float64(*test.Requests), 1)
}

func (s *sides) onBoth() bool { return len(s[off].Rounds) > 0 && len(s[on].Rounds) > 0 }

// judge has the metrics judged that either side has. One that the other lacks keeps the test from "unchanged".
func (s *sides) judge(metrics ...artifact.CustomMetric) {
	for _, metric := range metrics {
		has := func(r artifact.Round) bool { _, ok := r.Figures[metric.Name]; return ok }
		if slices.ContainsFunc(s[off].Rounds, has) || slices.ContainsFunc(s[on].Rounds, has) {
			s[on].Policy.Metrics = append(s[on].Policy.Metrics, metric)
		}
	}
}

func (s *sides) judges(name string) bool {
	return slices.ContainsFunc(s[on].Policy.Metrics, func(m artifact.CustomMetric) bool { return m.Name == name })
}

func (r *reading) results(spans spanOf) (*artifact.Results, error) {
	workers, err := r.workers(spans)
	if err != nil {
		return nil, err
	}
	if len(workers) == 0 && (r.trial == nil || r.trial.BackedOut == "") {
		return nil, cli.BadInputf("no worker class has jobs on both sides; check --worker and --project, and that the logs cover the flags both off and on")
	}
	if r.unplaced > 0 {
		r.warnf("%d jobs name no project and were kept; those of other projects make the change look smaller", r.unplaced)
	}
	pipelines := r.pipelines()
	results := &artifact.Results{
		Subject: judging.JobSubject(r.process), Variants: r.variants(), Tests: []artifact.Test{}, Warnings: r.warnings,
		Gate:     artifact.Gate{FalseAlarmRate: artifact.DefaultFalseAlarmRate, Tests: len(workers) + len(pipelines)},
		Criteria: r.criteria(workers, namesOf(pipelines)),
	}
	results.Component = r.Component
	for _, s := range slices.Concat(workers, pipelines) {
		results.Tests = append(results.Tests, s[:]...)
		last := s[on].Rounds[len(s[on].Rounds)-1]
		if end := last.Time.Add(time.Duration(last.MeasuredS * float64(time.Second))); end.After(results.Time) {
			results.Time = end
		}
	}
	if r.trial != nil && r.trial.BackedOut != "" {
		results.Tests = append(results.Tests, artifact.Test{
			Name: "guardrail", Variant: artifact.Head,
			Thresholds: []artifact.Threshold{{Metric: artifact.MetricSuccess, Expression: "within the guardrail", Source: "the plan"}},
		})
	}
	return results, nil
}

func (r *reading) pipelines() []*sides {
	if r.trial == nil {
		return nil
	}
	var all []*sides
	for _, scope := range scopes {
		s := newSides(scope)
		for _, w := range r.trial.Windows {
			if f := w.Pipelines[scope]; f.Finished > 0 {
				figures := map[string]float64{artifact.MetricSuccess: 100 * f.rate()}
				if f.DurationS != nil {
					figures[artifact.MetricTime] = *f.DurationS
				}
				s.addBlock(w.side(), w.span(), int64(f.Finished), int64(f.Succeeded), figures)
			}
		}
		if s.onBoth() {
			s.judge(artifact.CustomMetric{Name: artifact.MetricTime, MarginPct: r.Margin},
				artifact.CustomMetric{Name: artifact.MetricSuccess, HigherIsBetter: true, MarginPct: r.trial.Plan.Guardrail.MaxDropPoints})
			all = append(all, s)
		}
	}
	return all
}

func namesOf(tests []*sides) []string {
	var names []string
	for _, s := range tests {
		names = append(names, s[on].Name)
	}
	return names
}

func (r *reading) criteria(workers []*sides, pipelines []string) []artifact.Criterion {
	var all []artifact.Criterion
	add := func(text, goal, metric string, tests []string) {
		c := artifact.Criterion{Text: text, Goal: goal, Metric: metric, Tests: tests}
		if len(tests) == 0 {
			c = artifact.Criterion{Text: text, Detail: "not measured"}
		}
		all = append(all, c)
	}
	if r.trial != nil {
		for _, goal := range r.trial.Plan.Goals {
			text := fmt.Sprintf("%s: less %s", goal.Worker, goal.Metric)
			if goal.LessPct > 0 {
				text = fmt.Sprintf("%s: at least %g%% less %s", goal.Worker, goal.LessPct, goal.Metric)
			}
			all = append(all, artifact.Criterion{
				Text: text, Goal: artifact.GoalGain, Tests: []string{goal.Worker}, Metric: goalMetric(workers, goal.Worker, goal.Metric), GainPct: goal.LessPct,
			})
		}
	}
	if len(all) == 0 {
		add("A worker is cheaper", artifact.GoalGain, "", namesOf(workers))
	}
	add("No worker is costlier", artifact.GoalHold, "", namesOf(workers))
	if r.trial != nil {
		add("Pipelines succeed as often", artifact.GoalHold, artifact.MetricSuccess, pipelines)
		add("Pipelines take no longer", artifact.GoalHold, artifact.MetricTime, pipelines)
		all = append(all, r.trial.guardrailHeld())
	}
	return all
}

// guardrailHeld is not met by a guardrail that had no pipeline to watch.
func (s *state) guardrailHeld() artifact.Criterion {
	c := artifact.Criterion{Text: "The guardrail held", Detail: cmp.Or(s.BackedOut, "not measured")}
	for _, w := range s.Windows {
		for _, figures := range w.Pipelines {
			if s.BackedOut == "" && w.Kind != offWindow && figures.Finished > 0 {
				c.Met, c.Detail = true, ""
			}
		}
	}
	return c
}
