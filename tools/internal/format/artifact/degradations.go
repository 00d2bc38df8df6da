package artifact

import "slices"

// Degradation is a stretch of versions in which one test is worse than before.
type Degradation struct {
	Test string
	// Since is the pair that regressed: a step of the chain, or a pair that spans
	// several smaller ones. Its Old is the last good version.
	Since *Pair
	// Worsened lists later pairs that regressed again before any recovery.
	Worsened []*Pair
	// Metrics names what regressed in those steps.
	Metrics []string
	// Recovery compares the last good version directly with the first version
	// shown to be back at its level. It is nil while the degradation is open.
	Recovery *Pair
	// Unchecked lists the versions that may have recovered, and have yet to be
	// compared with the last good one.
	Unchecked []string
}

// LastGood is the version before the degradation.
func (d *Degradation) LastGood() string { return d.Since.Old }

// Open reports whether no version has been shown to be back at the earlier level.
func (d *Degradation) Open() bool { return d.Recovery == nil }

// Degradations follows every test along the Chain, and returns what it finds in
// order of onset. A test has at most one open degradation, which is its last.
// A pair that spans several steps counts for a test in which none of them did.
// Only a direct comparison with the last good version ends one, and only if
// each metric that regressed is unchanged or improved in it: neither an
// inconclusive finding nor a product of ratios is evidence.
func (r *Releases) Degradations() []Degradation {
	var all []Degradation
	// latest is the last pair in which each test regressed.
	open, latest := map[string]int{}, map[string]*Pair{}
	chain := r.Chain()
	for i, step := range chain {
		for _, pair := range r.pairsEndingWith(step) {
			for _, f := range slices.Concat(pair.Findings, pair.RequestFindings) {
				if last := latest[f.Test]; f.Verdict != Regressed || last != nil && last != pair && r.Index(pair.Old) < r.Index(last.New) {
					continue
				}
				if _, ok := open[f.Test]; !ok {
					open[f.Test] = len(all)
					all = append(all, Degradation{Test: f.Test, Since: pair})
				}
				all[open[f.Test]].note(pair, f.Tracked())
				latest[f.Test] = pair
			}
		}
		for test, index := range open {
			d := &all[index]
			switch direct := r.Pair(d.LastGood(), step.New); {
			case direct == nil && d.worthChecking(chain[i:]):
				d.Unchecked = append(d.Unchecked, step.New)
			case direct != nil && d.endedBy(direct):
				d.Recovery = direct
				delete(open, test)
			}
		}
	}
	return all
}

// pairsEndingWith returns a step, and then the longer pairs that end where it
// does. A check for recovery is left out, as it was chosen for another test's sake.
func (r *Releases) pairsEndingWith(step *Pair) []*Pair {
	pairs := []*Pair{step}
	for i := range r.Pairs {
		if pair := &r.Pairs[i]; pair.New == step.New && (pair.Kind == PairCumulative || pair.Kind == PairExtra) && pair != step {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// Affected returns the listed versions that have a degradation, gaps included.
// Where it came in small steps, the earlier ones have only a part of it.
func (r *Releases) Affected(d Degradation) []Release {
	end := len(r.Versions)
	if !d.Open() {
		end = r.Index(d.Recovery.New)
	}
	return r.Versions[r.Index(d.LastGood())+1 : end]
}

// Advises reports whether an advisory is about a degradation.
func (r *Releases) Advises(a Advisory, d Degradation) bool {
	return a.Test == d.Test && slices.ContainsFunc(r.Affected(d), func(v Release) bool { return v.Name == a.Since })
}

func (d *Degradation) note(step *Pair, metric string) {
	if step != d.Since && !slices.Contains(d.Worsened, step) {
		d.Worsened = append(d.Worsened, step)
	}
	if !slices.Contains(d.Metrics, metric) {
		d.Metrics = append(d.Metrics, metric)
	}
}

// worthChecking reports whether the version that the first step leads to may be
// the one that recovered: it improved, or it is the last chance to see a gradual
// return, being the newest or the one before another regression.
func (d *Degradation) worthChecking(steps []*Pair) bool {
	improved := slices.ContainsFunc(d.Metrics, func(metric string) bool { return steps[0].outcome(d.Test, metric) == Improved })
	return improved || len(steps) == 1 ||
		slices.ContainsFunc(steps[1].FindingsOf(d.Test), func(f Finding) bool { return f.Verdict == Regressed })
}

func (d *Degradation) endedBy(direct *Pair) bool {
	return direct.Clears(d.Test, d.Metrics)
}

// requestLatency stands among a degradation's metrics for all of its request names.
const requestLatency = "requests"

// Tracked returns the metric under which a degradation follows the finding.
func (f Finding) Tracked() string {
	if f.Request != "" {
		return requestLatency
	}
	return f.Metric
}

// Clears reports whether each of some tracked metrics is unchanged or improved in a test.
func (p *Pair) Clears(test string, metrics []string) bool {
	return !slices.ContainsFunc(metrics, func(metric string) bool {
		outcome := p.outcome(test, metric)
		return outcome != Unchanged && outcome != Improved
	})
}

// requestOutcome sums up a test's request names. A rare one is never unchanged,
// so it is enough that none looks worse.
func (p *Pair) requestOutcome(test string) Outcome {
	outcome := NotMeasured
	for _, f := range p.RequestFindings {
		switch {
		case f.Test != test:
		case f.Verdict == Regressed || f.Suspect != nil && *f.Suspect:
			return f.Verdict
		case f.Verdict == Improved || f.Verdict == Unchanged && outcome != Improved:
			outcome = f.Verdict
		}
	}
	return outcome
}

func (p *Pair) outcome(test, metric string) Outcome {
	if metric == requestLatency {
		return p.requestOutcome(test)
	}
	for _, f := range p.Findings {
		if f.Test == test && f.Metric == metric {
			return f.Verdict
		}
	}
	return NotMeasured
}
