package publication

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
	"gitlab.com/cperf/cperf/tools/matrix/internal/chain"
)

// A change is one finding between two versions.
type change struct {
	wording.JudgedChange
	older, newer string
	// estimated is true for a sum of steps.
	estimated bool
}

func (c change) size(quote usertext.Quoter) string {
	if c.estimated {
		return "about " + sizeOf(c.JudgedChange, quote)
	}
	return sizeOf(c.JudgedChange, quote)
}

func (c change) evidence() string {
	if c.estimated {
		return "estimated from the steps"
	}
	return "compared directly"
}

// gains returns the proven gains, the largest first: the newest version's, and the earlier ones.
func (r Report) gains() (newest, earlier []change) {
	for i := range r.Pairs {
		pair := &r.Pairs[i]
		if r.gradual(pair) && pair.Kind != artifact.PairCumulative && pair.Kind != artifact.PairExtra {
			continue
		}
		for _, test := range pair.Tests {
			switch c, _ := leadingFinding(pair, test.Name); {
			case c.Verdict != artifact.Improved:
			case pair.New == r.Versions[len(r.Versions)-1].Name:
				newest = append(newest, change{c, pair.Old, pair.New, false})
			default:
				earlier = append(earlier, change{c, pair.Old, pair.New, false})
			}
		}
	}
	for _, gains := range [][]change{newest, earlier} {
		slices.SortStableFunc(gains, func(a, b change) int { return cmp.Compare(a.Worsening(), b.Worsening()) })
	}
	return newest, earlier
}

// totals returns each test's leading loss and gain over the longest unbroken
// run of steps that ends with its last. Losses come first.
func (r Report) totals() []change {
	var totals []change
	for _, outcome := range []artifact.Outcome{artifact.Regressed, artifact.Improved} {
		for _, test := range r.testNames() {
			if total, ok := r.total(test, outcome); ok {
				totals = append(totals, total)
			}
		}
	}
	return totals
}

// total prefers a direct comparison, wherever that reached a verdict.
func (r Report) total(test string, outcome artifact.Outcome) (change, bool) {
	steps := r.lastRunOf(test)
	if len(steps) < 2 {
		return change{}, false
	}
	older, newer := steps[0].Old, steps[len(steps)-1].New
	direct := r.Pair(older, newer)
	if direct != nil {
		if c, ok := wording.Leading(outcome, direct.FindingsOf(test)); ok {
			return change{c, older, newer, false}, true
		}
	}
	var sums []artifact.Finding
	for _, f := range steps[0].Findings {
		key := chain.KeyOf(f)
		if judged, ok := key.In(direct); f.Test != test || ok && judged.Verdict != artifact.Inconclusive {
			continue
		}
		if sum, whole := key.Over(steps); whole && sum.Counts(1) && wording.ChangeOf(sum.Finding()).Worsening() > 0 == (outcome == artifact.Regressed) {
			f = sum.Finding()
			f.Verdict = outcome
			sums = append(sums, f)
		}
	}
	if len(sums) == 0 {
		return change{}, false
	}
	return change{wording.ChangeOf(sums[0]), older, newer, true}, true
}

func (r Report) lastRunOf(test string) []*artifact.Pair {
	var steps []*artifact.Pair
	for _, step := range r.Chain() {
		if len(step.FindingsOf(test)) == 0 {
			continue
		}
		if len(steps) > 0 && steps[len(steps)-1].New != step.Old {
			steps = nil
		}
		steps = append(steps, step)
	}
	return steps
}
