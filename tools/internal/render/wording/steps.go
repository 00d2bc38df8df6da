package wording

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

var StepColumns = []string{"Step", "p50", "p99", "Share"}

// StepNames lists the steps of both sides, by the larger of their two shares.
func StepNames(s Sides) []string {
	var steps []artifact.Step
	for _, t := range s.Each() {
		steps = append(steps, t.Steps...)
	}
	slices.SortStableFunc(steps, func(a, b artifact.Step) int { return cmp.Compare(b.SharePct, a.SharePct) })
	var names []string
	for _, step := range steps {
		if !slices.Contains(names, step.Name) {
			names = append(names, step.Name)
		}
	}
	return names
}

func FindStep(t *artifact.Test, name string) *artifact.Step {
	if t != nil {
		if i := slices.IndexFunc(t.Steps, func(step artifact.Step) bool { return step.Name == name }); i >= 0 {
			return &t.Steps[i]
		}
	}
	return nil
}

func StepRow(s Sides, name string) []Cell {
	figures := func(t *artifact.Test) (p50, p99, share *float64) {
		if step := FindStep(t, name); step != nil {
			return step.Duration.Med, step.Duration.P99, &step.SharePct
		}
		return nil, nil, nil
	}
	wasP50, wasP99, wasShare := figures(s.Base)
	p50, p99, share := figures(s.Head)
	return append(TextCells(usertext.Bare(name)), PairCell(wasP50, p50, Millis), PairCell(wasP99, p99, Millis), PairCell(wasShare, share, Percentage))
}
