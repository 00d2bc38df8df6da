package compare

import (
	"cmp"
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// Precedence orders outcomes by how much they need a reader's attention.
var Precedence = []artifact.Outcome{artifact.Regressed, artifact.Improved, artifact.Inconclusive, artifact.Unchanged, artifact.NoBaseline}

func rank(outcome artifact.Outcome) int { return slices.Index(Precedence, outcome) }

// Amounts is a finding in the one unit in which it was judged.
type Amounts struct {
	// Relative is true for percent. InPoints is true for points of a share. With
	// neither, the metric rose from zero, and the amounts are in its own unit.
	Relative, InPoints bool
	// Change is head minus base, and Worsening is positive when head is worse.
	Change, Worsening           float64
	Low, High, RulesOut, Margin *float64
}

// AmountsOf picks a finding's fields.
func AmountsOf(f artifact.Finding) Amounts {
	a := Amounts{
		InPoints: f.Metric == metric.Errors || f.Metric == metric.Success && f.MarginAbs != nil,
		Change:   f.ChangeAbs, Low: f.LowAbs, High: f.HighAbs, RulesOut: f.RulesOutAbs, Margin: f.MarginAbs,
	}
	if !a.InPoints && f.ChangePct != nil {
		a = Amounts{Relative: true, Change: *f.ChangePct, Low: f.LowPct, High: f.HighPct, RulesOut: f.RulesOutPct, Margin: f.MarginPct}
	}
	if a.Worsening = a.Change; f.HigherIsBetter {
		a.Worsening = -a.Change
	}
	return a
}

// ExcludesZero reports whether the direction of the change is proven.
func (a Amounts) ExcludesZero() bool {
	return a.Low != nil && a.High != nil && (*a.Low > 0 || *a.High < 0)
}

// inMargins is infinite for an amount that is absent.
func (a Amounts) inMargins(amount *float64) float64 {
	if amount == nil || a.Margin == nil || *a.Margin <= 0 {
		return math.Inf(1)
	}
	return *amount / *a.Margin
}

// Suspect reports a change that looks like a regression and was not proven. For a
// finding that does not say, it goes by the amounts.
func Suspect(f artifact.Finding) bool {
	if f.Suspect != nil {
		return *f.Suspect
	}
	a := AmountsOf(f)
	return f.Verdict == artifact.Inconclusive && a.Worsening > 0 && (a.inMargins(&a.Worsening) >= 1 || a.ExcludesZero())
}

// ByImportance orders the findings of several tests: by outcome, then by their size against the margin.
func ByImportance(a, b artifact.Finding) int {
	size := func(f artifact.Finding) float64 {
		amounts := AmountsOf(f)
		if amounts.Margin == nil {
			return 0
		}
		return math.Abs(amounts.inMargins(&amounts.Change))
	}
	return cmp.Or(cmp.Compare(rank(a.Verdict), rank(b.Verdict)), cmp.Compare(size(b), size(a)))
}

// Leading returns the finding that stands for an outcome, among findings that are
// ordered by importance. For a proven change that is its endpoint's, unless most of
// the test's endpoints share it. For an open one it is a suspect change, or else the
// one with the loosest bound, so that the headline claims no more than all of them show.
func Leading(outcome artifact.Outcome, findings []artifact.Finding) (artifact.Finding, bool) {
	alike := slices.DeleteFunc(slices.Clone(findings), func(f artifact.Finding) bool {
		return f.Verdict != outcome || f.Request != "" && outcome != artifact.Regressed && outcome != artifact.Improved && !Suspect(f)
	})
	switch suspect := slices.IndexFunc(alike, Suspect); {
	case len(alike) == 0:
		return artifact.Finding{}, false
	case suspect >= 0:
		return alike[suspect], true
	case outcome == artifact.Inconclusive:
		return loosest(alike), true
	case outcome == artifact.Unchanged:
		return alike[0], true
	}
	return leadingChange(alike, findings), true
}

// loosest prefers the metrics that a green note must bound, where one of those is too loose for it.
func loosest(open []artifact.Finding) artifact.Finding {
	unbounded := slices.DeleteFunc(slices.Clone(open), func(f artifact.Finding) bool {
		def, _ := metric.Find(f.Metric)
		return !def.Bounded || f.RulesOutPct != nil && *f.RulesOutPct <= greenBound
	})
	if len(unbounded) > 0 {
		open = unbounded
	}
	return slices.MaxFunc(open, func(a, b artifact.Finding) int {
		x, y := AmountsOf(a), AmountsOf(b)
		return cmp.Compare(x.inMargins(x.RulesOut), y.inMargins(y.RulesOut))
	})
}

func leadingChange(changed, all []artifact.Finding) artifact.Finding {
	first := changed[0]
	named := slices.DeleteFunc(slices.Clone(changed), func(f artifact.Finding) bool { return f.Test != first.Test || f.Request == "" })
	// Bursts queue one endpoint behind another, so they name one only where nothing else does.
	if steady := slices.DeleteFunc(slices.Clone(named), func(f artifact.Finding) bool { return f.Metric == metric.Burst }); len(steady) > 0 {
		named = steady
	}
	if len(named) == 0 {
		return first
	}
	names, top := requestsIn(all, first.Test), named[0]
	if len(names) == 1 {
		first.Request = top.Request
		return first
	}
	if others := slices.DeleteFunc(slices.Clone(named), func(f artifact.Finding) bool {
		return f.Metric == top.Metric && math.Abs(AmountsOf(f).Change) < math.Abs(AmountsOf(top).Change)/2
	}); len(names) > 2 && 2*len(requestsIn(others, first.Test)) > len(names) {
		return first
	}
	return top
}

func requestsIn(findings []artifact.Finding, test string) map[string]bool {
	names := map[string]bool{}
	for _, f := range findings {
		if f.Test == test && f.Request != "" {
			names[f.Request] = true
		}
	}
	return names
}

// Green reports whether a run passed and left no question open.
func Green(v *artifact.Verdict) bool {
	return v.Passed && !v.Accepted && !slices.ContainsFunc(v.AllFindings(), Suspect) &&
		!slices.ContainsFunc(v.Tests, Open)
}

// Open reports whether a test leaves a question open. An inconclusive one does
// not if its slowdown is bounded.
func Open(test artifact.TestVerdict) bool {
	return len(test.Questions) > 0 || test.Verdict == artifact.Inconclusive && test.BoundPct == nil
}
