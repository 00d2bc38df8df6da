package artifact

import "slices"

// Degradation is a stretch of versions in which one test is worse than before.
type Degradation struct {
	Test string
	// Since is the step of the chain that regressed. Its Old is the last good version.
	Since *Pair
	// Worsened lists later steps that regressed again before any recovery.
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
// Only a direct comparison with the last good version ends one, and only if
// each metric that regressed is unchanged or improved in it: neither an
// inconclusive finding nor a product of ratios is evidence.
func (r *Releases) Degradations() []Degradation {
	var all []Degradation
	open := map[string]int{}
	chain := r.Chain()
	for i, step := range chain {
		for _, f := range slices.Concat(step.Findings, step.RequestFindings) {
			if f.Verdict != Regressed {
				continue
			}
			if _, ok := open[f.Test]; !ok {
				open[f.Test] = len(all)
				all = append(all, Degradation{Test: f.Test, Since: step})
			}
			all[open[f.Test]].note(step, f.Tracked())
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
