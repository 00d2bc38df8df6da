// Package compare turns paired rounds into findings. It is pure: the same rounds,
// policy and looks always give the same verdict, which is what lets perf-judge
// repeat the decision that stopped a run.
//
// The sample is the round, never the request, and rounds that loaded the same
// pair of instances are not taken for independent. One false-alarm rate is
// split over tests, then over looks, then over metrics and request names, then
// over both directions. docs/method.md gives the reasons and the measured rates.
package compare

import (
	"cmp"
	"fmt"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// unchangedAlpha is the tail beyond the one-sided bound that "unchanged" rests on.
	unchangedAlpha = 0.05
	// settledAlpha is the stricter tail for stopping early on good news: each
	// look is another chance to wave a slowdown through.
	settledAlpha = 0.01
	// worseShare is the part of a metric's false-alarm rate that goes to finding
	// regressions, which matter more than improvements.
	worseShare = 0.8
	// greenBound is the largest slowdown, in percent, that a green note may leave open.
	greenBound = 10
)

// Result is the judgement of one test.
type Result struct {
	Verdict artifact.Outcome
	// Findings has regressions first, then improvements, open questions and the
	// rest; within each, the largest against its margin comes first. So has RequestFindings.
	Findings, RequestFindings []artifact.Finding
	Rounds, Starts            int
	// BoundPct is that of artifact.TestVerdict.
	BoundPct *float64
	// Unproven is set when a change of many times its margin is neither proven nor ruled out.
	Unproven *artifact.Finding
	// Interrupted is true when base failed for a moment, and that left too few rounds to compare costs in.
	Interrupted bool
	// Advice says how to settle an inconclusive result.
	Advice   string
	Warnings []string
	// Cautions are about how blocks of time lie, and so hold for the whole run.
	Cautions []string
}

// Judge compares head's rounds with base's, under head's policy and at the
// last look of head's Comparison. Without looks it spends the whole false-alarm rate.
func Judge(base, head *artifact.Test, gate artifact.Gate) Result {
	if head.InBlocks() {
		return judgeBlocks(base, head, gate)
	}
	j := judgeRounds(base, head, gate)
	result := Result{
		Verdict: j.verdict(), Rounds: len(j.pairs), Starts: countStarts(j.pairs), Interrupted: j.interrupted,
		Findings: findingsOf(head.Name, j.whole), RequestFindings: findingsOf(head.Name, j.requests),
	}
	if j.complete() && !slices.ContainsFunc(j.requests, change.worrying) {
		result.BoundPct = boundOf(j.whole)
	}
	if c, found := j.unproven(); found {
		result.Unproven = new(c.finding(head.Name))
	}
	if result.Verdict == artifact.Inconclusive && result.BoundPct == nil {
		result.Advice = advise(slices.Concat(j.whole, only(j.requests, change.suspect)), j.pairs, head.Comparison)
	}
	for _, r := range j.missing {
		why := "no round measured it on both sides"
		if r.TailRequests > 0 {
			why = fmt.Sprintf("it takes at least %d successful requests a side; raise the request rate or the budget", r.TailRequests)
		}
		result.Warnings = append(result.Warnings, r.Name+" was not compared: "+why)
	}
	if result.Starts == 1 {
		result.Warnings = append(result.Warnings, "every round loaded the same pair of instances, so variation between starts was assumed, not measured")
	}
	return result
}

// judgement is what paired rounds show at one look.
type judgement struct {
	pairs []pair
	// whole holds the changes of the test as a whole, and requests those of its request names.
	whole, requests []change
	// missing holds the required metrics that were not measured.
	missing []rule
	// unlike is true when base failed so much that the sides' costs cannot be compared.
	// interrupted adds that it did work in a third of the rounds, so that a few more would do.
	unlike, interrupted bool
}

func judgeRounds(base, head *artifact.Test, gate artifact.Gate) judgement {
	j := judgement{pairs: pairRounds(base.Rounds, head.Rounds)}
	paced := head.Comparison != nil && head.Comparison.Paced
	alike := withoutBaseFailures(j.pairs)
	if j.unlike = len(alike) < min(len(j.pairs), MinRounds); j.unlike {
		j.interrupted, alike = 3*len(alike) >= len(j.pairs), nil
	}
	for _, r := range rulesOf(head, j.pairs) {
		pairs := alike
		if r.inPoints() {
			pairs = j.pairs
		}
		if c, ok := measure(r, pairs, paced); ok {
			j.whole = append(j.whole, c)
		} else if r.required {
			j.missing = append(j.missing, r)
		}
	}
	j.requests = requestChanges(head, j.pairs, paced)
	j.spend(alphaFor(head, gate), rateOfTest(gate))
	return j
}

// spend shares one look's chance of a false alarm among the changes (weighted Bonferroni), and judges each.
func (j *judgement) spend(alpha, rateOfTest float64) {
	// What a test's only request name shows is no further chance of an alarm.
	repeated := func(c change) int {
		return slices.IndexFunc(j.whole, func(w change) bool { return w.Name == c.Name && w.estimate == c.estimate && w.Margin == c.Margin })
	}
	own := only(j.requests, func(c change) bool { return repeated(c) < 0 })
	requestsAlpha := alpha * min(requestShare, totalWeight(own)/totalWeight(j.whole)/2)
	judgeAll(j.whole, alpha-requestsAlpha)
	// Once the test has regressed, naming the endpoint raises no new alarm (serial gatekeeping).
	if verdictOf(j.whole, true) == artifact.Regressed {
		requestsAlpha = rateOfTest
	}
	weights := totalWeight(own)
	for i := range j.requests {
		c := &j.requests[i]
		if at := repeated(*c); at >= 0 {
			c.alpha = j.whole[at].alpha
		} else {
			c.alpha, c.suspectAlpha = requestsAlpha*c.Weight/weights, suspectRequestAlpha*c.Weight/weights
			c.usePeers()
		}
		c.outcome = c.verdict()
	}
}

func totalWeight(changes []change) (total float64) {
	for _, c := range changes {
		total += c.Weight
	}
	return total
}

func judgeAll(changes []change, alpha float64) {
	weights := totalWeight(changes)
	for i := range changes {
		changes[i].alpha = alpha * changes[i].Weight / weights
		changes[i].outcome = changes[i].verdict()
	}
}

func only(changes []change, keep func(change) bool) (kept []change) {
	for _, c := range changes {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (j judgement) complete() bool { return len(j.missing) == 0 && !j.unlike }

// verdict leaves out the request names that show nothing, so that a rare one cannot keep a test open.
func (j judgement) verdict() artifact.Outcome {
	shown := only(j.requests, func(c change) bool { return c.worrying() || c.outcome == artifact.Improved })
	outcome := verdictOf(slices.Concat(j.whole, shown), j.complete())
	if outcome == artifact.Improved && j.unlike {
		return artifact.Inconclusive
	}
	return outcome
}

// unproven finds a change that is too large to be passed without an answer.
func (j judgement) unproven() (change, bool) {
	large := only(slices.Concat(j.whole, j.requests), change.unproven)
	if len(large) == 0 || j.verdict() == artifact.Regressed {
		return change{}, false
	}
	return slices.MinFunc(large, byImportance), true
}

// boundOf returns the largest rise in CPU or median latency that was not ruled
// out, or nil if something is suspect or not bounded well enough for a green note.
func boundOf(changes []change) (bound *float64) {
	for _, c := range changes {
		limit := c.Margin
		if !c.inPoints() {
			limit = max(limit, greenBound)
		}
		worst := c.scale.shown(c.mean + c.halfWidth(unchangedAlpha))
		switch {
		case c.worrying(), c.Bounded && worst > limit:
			return nil
		case c.Bounded && !c.inPoints() && (bound == nil || worst > *bound):
			bound = new(max(worst, 0))
		}
	}
	return bound
}

func findingsOf(test string, changes []change) (findings []artifact.Finding) {
	for _, c := range slices.SortedStableFunc(slices.Values(changes), byImportance) {
		// A name without an error on either side has nothing to say of errors.
		if c.request == "" || !c.inPoints() || c.base != 0 || c.mean != 0 {
			findings = append(findings, c.finding(test))
		}
	}
	return findings
}

// rateOfTest returns the chance of a false alarm that one test may take, over all its looks.
func rateOfTest(gate artifact.Gate) float64 {
	return cmp.Or(gate.FalseAlarmRate, artifact.DefaultFalseAlarmRate) / float64(max(gate.Tests, 1))
}

// alphaFor returns the chance of a false alarm that one look at one test may take.
func alphaFor(head *artifact.Test, gate artifact.Gate) float64 {
	alpha := rateOfTest(gate)
	if c := head.Comparison; c != nil && len(c.Looks) > 0 {
		alpha *= c.Looks[len(c.Looks)-1].Share
	}
	return min(max(alpha, 1e-12), 1)
}

// verdictOf sums up a test. Unchanged needs every metric, so it needs them complete.
func verdictOf(changes []change, complete bool) artifact.Outcome {
	seen := map[artifact.Outcome]bool{}
	suspect := false
	for _, c := range changes {
		seen[c.outcome] = true
		// No gain is announced beside a loss that may be over its margin.
		suspect = suspect || c.margins() >= 1 || c.suspect()
	}
	switch {
	case seen[artifact.Regressed]:
		return artifact.Regressed
	case seen[artifact.Improved] && !suspect:
		return artifact.Improved
	case seen[artifact.Inconclusive] || !complete || len(changes) == 0:
		return artifact.Inconclusive
	}
	return artifact.Unchanged
}

func byImportance(a, b change) int {
	return cmp.Or(cmp.Compare(rank(a.outcome), rank(b.outcome)), cmp.Compare(b.size(), a.size()))
}
