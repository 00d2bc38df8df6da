package compare_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

// sides returns rounds of 200 requests, two to a start, with one metric's figures.
func sides(metric string, base, head []float64) (*artifact.Test, *artifact.Test) {
	rounds := func(values []float64) (all []artifact.Round) {
		for i, value := range values {
			all = append(all, artifact.Round{Round: i + 1, Start: i/2 + 1, Requests: 200, Figures: map[string]float64{metric: value}})
		}
		return all
	}
	return &artifact.Test{Rounds: rounds(base)}, &artifact.Test{Name: "search", Rounds: rounds(head)}
}

// around returns 16 seeded values that scatter about a level by a share of it.
func around(seed uint64, level, spread float64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, 16)
	for i := range values {
		values[i] = level * math.Exp(spread*random.NormFloat64())
	}
	return values
}

func judge(metric string, base, head []float64) compare.Result {
	b, h := sides(metric, base, head)
	return compare.Judge(b, h, artifact.Gate{})
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		name, metric       string
		base, head, spread float64
		want               artifact.Outcome
	}{
		{"more CPU", artifact.MetricCPU, 1, 1.1, 0.01, artifact.Regressed},
		{"less CPU", artifact.MetricCPU, 1, 0.9, 0.01, artifact.Improved},
		{"the same CPU", artifact.MetricCPU, 1, 1, 0.01, artifact.Unchanged},
		{"proven, but inside the margin", artifact.MetricTTFBP90, 1, 1.06, 0.001, artifact.Unchanged},
		{"too noisy to tell", artifact.MetricCPU, 1, 1.05, 0.3, artifact.Inconclusive},
		{"less throughput", artifact.MetricRPS, 100, 88, 0.01, artifact.Regressed},
		{"more throughput", artifact.MetricRPS, 100, 115, 0.01, artifact.Improved},
		{"errors from none", artifact.MetricErrors, 0, 2, 0.2, artifact.Regressed},
		{"no errors", artifact.MetricErrors, 0, 0, 0, artifact.Unchanged},
	} {
		got := judge(c.metric, around(1, c.base, c.spread), around(2, c.head, c.spread))
		if got.Verdict != c.want || (got.Advice != "") != (c.want == artifact.Inconclusive) {
			t.Errorf("%s: %s with advice %q, want %s", c.name, got.Verdict, got.Advice, c.want)
		}
	}
}

func TestAMomentOfErrorsOnBaseIsNoReasonToPass(t *testing.T) {
	for _, c := range []struct {
		baseErrors  []float64
		interrupted bool
	}{
		{[]float64{90, 50, 0}, true},
		{[]float64{0, 0, 90}, true},
		{[]float64{90, 50, 0, 0, 0}, false},
		{[]float64{90, 90, 90}, false},
		{[]float64{20, 20, 20, 0, 20, 20, 20}, false},
	} {
		base, head := sides(artifact.MetricErrors, c.baseErrors, make([]float64, len(c.baseErrors)))
		if got := compare.Judge(base, head, artifact.Gate{}); got.Interrupted != c.interrupted || c.interrupted && !compare.Look(base, head, artifact.Gate{}).Unproven {
			t.Errorf("with %v%% of errors on base: %+v", c.baseErrors, got)
		}
	}
}

func TestAGainDoesNotHideALossJustShortOfItsMargin(t *testing.T) {
	base, head := sides(artifact.MetricCPU, around(1, 1, 0), around(2, 0.9, 0))
	for i := range head.Rounds {
		base.Rounds[i].Figures[artifact.MetricTTFBMed], head.Rounds[i].Figures[artifact.MetricTTFBMed] = 20, 20.9
	}
	got := compare.Judge(base, head, artifact.Gate{})
	if latency := got.Findings[1]; got.Verdict != artifact.Inconclusive || got.Findings[0].Verdict != artifact.Improved || *latency.LowPct <= 0 {
		t.Errorf("got %s with %+v", got.Verdict, got.Findings)
	}
}

func TestOneRoundAStartGivesThePlainTInterval(t *testing.T) {
	base, head := sides(artifact.MetricCPU, []float64{1, 1, 1, 1}, []float64{1, math.Exp(0.1), math.Exp(0.2), math.Exp(0.3)})
	for i := range head.Rounds {
		head.Rounds[i].Start = i
	}
	f := compare.Judge(base, head, artifact.Gate{}).Findings[0]
	stdErr := math.Sqrt(0.05/3) / 2
	if change, bound := 100*math.Expm1(0.15), 100*math.Expm1(0.15+2.353*stdErr); math.Abs(*f.ChangePct-change) > 1e-9 || math.Abs(*f.RulesOutPct-bound) > 0.01 {
		t.Errorf("change %v and bound %v, want %v and %v", *f.ChangePct, *f.RulesOutPct, change, bound)
	}
}

func TestManyRoundsOnOnePairOfInstancesDoNotProveASmallChange(t *testing.T) {
	base, head := sides(artifact.MetricCPU, around(1, 1, 0.001), around(2, 1.04, 0.001))
	if got := compare.Judge(base, head, artifact.Gate{}); got.Verdict != artifact.Regressed {
		t.Errorf("on eight starts: %s", got.Verdict)
	}
	for i := range head.Rounds {
		head.Rounds[i].Start = 1
	}
	got := compare.Judge(base, head, artifact.Gate{})
	if got.Verdict != artifact.Inconclusive || !strings.Contains(strings.Join(got.Warnings, ""), "assumed, not measured") {
		t.Errorf("on one start: %s, %q", got.Verdict, got.Warnings)
	}
}

func TestAStallHidesNoLatencyRegression(t *testing.T) {
	base := around(1, 20, 0.01)
	base[5] = 400
	if got := judge(artifact.MetricTTFBMed, base, around(2, 22, 0.01)); got.Verdict != artifact.Regressed || math.Abs(*got.Findings[0].ChangePct-10) > 1.5 {
		t.Errorf("%s at %v%%", got.Verdict, *got.Findings[0].ChangePct)
	}
}

func TestAFewRequestsWithoutErrorsRuleNothingOut(t *testing.T) {
	base, head := sides(artifact.MetricErrors, make([]float64, 6), make([]float64, 6))
	for i := range head.Rounds {
		base.Rounds[i].Requests, head.Rounds[i].Requests = 14, 14
	}
	got := compare.Judge(base, head, artifact.Gate{})
	if f := got.Findings[0]; got.Verdict != artifact.Inconclusive || f.ChangePct != nil || *f.LowAbs != 0 || !strings.Contains(got.Advice, "84 requests") {
		t.Errorf("%s, %+v, %q", got.Verdict, f, got.Advice)
	}
}

func TestWhatWasNotMeasuredIsNeverUnchanged(t *testing.T) {
	if got := judge(artifact.MetricCPU, nil, nil); got.Verdict != artifact.Inconclusive {
		t.Errorf("no rounds: %s", got.Verdict)
	}
	if got := judge(artifact.MetricCPU, []float64{1}, []float64{1}); got.Verdict != artifact.Inconclusive || got.Findings[0].LowPct != nil {
		t.Errorf("one round: %+v", got)
	}
	base, head := sides(artifact.MetricCPU, around(1, 1, 0.01), around(2, 1, 0.01))
	head.Policy.Metrics = []artifact.CustomMetric{{Name: "queue_wait"}}
	if got := compare.Judge(base, head, artifact.Gate{}); got.Verdict != artifact.Inconclusive || len(got.Warnings) != 1 {
		t.Errorf("a custom metric without samples: %+v", got)
	}
}

func TestThePolicyDecidesWhatIsJudgedAndByWhichMargin(t *testing.T) {
	base, head := sides(artifact.MetricCPU, around(1, 1, 0.01), around(2, 1.1, 0.01))
	head.Policy.Margins = artifact.Margins{"cpu_pct": 20}
	if got := compare.Judge(base, head, artifact.Gate{}); got.Verdict != artifact.Unchanged {
		t.Errorf("with a wide margin: %s", got.Verdict)
	}
	base, head = sides("cache_hits", around(1, 0.9, 0.01), around(2, 0.6, 0.01))
	head.Policy.Metrics = []artifact.CustomMetric{{Name: "cache_hits", HigherIsBetter: true}}
	if got := compare.Judge(base, head, artifact.Gate{}); got.Verdict != artifact.Regressed {
		t.Errorf("a custom metric that fell: %s", got.Verdict)
	}
	base, head = sides(artifact.MetricRPS, around(1, 100, 0.01), around(2, 50, 0.01))
	head.FixedRate = true
	if got := compare.Judge(base, head, artifact.Gate{}); len(got.Findings) != 0 {
		t.Errorf("throughput was judged at a fixed rate: %+v", got.Findings)
	}
}

func TestMoreTestsAndEarlierLooksWidenTheInterval(t *testing.T) {
	base, head := sides(artifact.MetricCPU, around(1, 1, 0.03), around(2, 1, 0.03))
	high := func(gate artifact.Gate) float64 { return *compare.Judge(base, head, gate).Findings[0].HighPct }
	alone, amongTen := high(artifact.Gate{Tests: 1}), high(artifact.Gate{Tests: 10})
	head.Comparison = &artifact.Comparison{Looks: []artifact.Look{{Rounds: 16, Share: 0.1}}}
	if early := high(artifact.Gate{Tests: 1}); amongTen <= alone || math.Abs(early-amongTen) > 1e-6 {
		t.Errorf("alone %v, among ten tests %v, on a tenth of the false-alarm rate %v", alone, amongTen, early)
	}
}

// consistent checks what a reader takes for granted: figures are finite, the
// interval holds the estimate, and the verdict is the one that they imply.
func consistent(t interface{ Fatalf(string, ...any) }, f artifact.Finding) {
	change, low, high, rulesOut, margin := f.ChangePct, f.LowPct, f.HighPct, f.RulesOutPct, f.MarginPct
	if f.MarginAbs != nil {
		change, low, high, rulesOut, margin = &f.ChangeAbs, f.LowAbs, f.HighAbs, f.RulesOutAbs, f.MarginAbs
	}
	for _, figure := range []*float64{&f.Base, &f.Head, f.ChangePct, change, low, high, rulesOut} {
		if figure != nil && (math.IsNaN(*figure) || math.IsInf(*figure, 0)) {
			t.Fatalf("a figure is not finite: %+v", f)
		}
	}
	if low == nil {
		return
	}
	slack := 1e-6 * max(math.Abs(*change), 1)
	worse, excludesZero := *change, *low > 0
	if f.HigherIsBetter {
		worse, excludesZero = -worse, *high < 0
	}
	switch {
	case *low > *change+slack || *high < *change-slack:
		t.Fatalf("%v is outside %v to %v", *change, *low, *high)
	case f.Verdict == artifact.Regressed && (!excludesZero || worse < *margin-slack):
		t.Fatalf("regressed at %v, from %v to %v", *change, *low, *high)
	case f.Verdict == artifact.Unchanged && *rulesOut > *margin+slack:
		t.Fatalf("unchanged, ruling out only %v", *rulesOut)
	}
}

var everyKind = []string{artifact.MetricCPU, artifact.MetricTTFBMed, artifact.MetricRPS, artifact.MetricErrors}

func TestEveryFindingIsConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 24).Draw(t, "rounds")
		figures := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 10_000), func(i int) float64 { return float64(i) / 100 }), n, n)
		result := judge(rapid.SampledFrom(everyKind).Draw(t, "metric"), figures.Draw(t, "base"), figures.Draw(t, "head"))
		consistent(t, result.Findings[0])
	})
}

func FuzzJudge(f *testing.F) {
	f.Add(uint8(0), []byte{10, 12, 10, 13, 11, 12, 10, 12})
	f.Add(uint8(3), []byte{0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, kind uint8, figures []byte) {
		var base, head []float64
		for i := 0; i+1 < len(figures); i += 2 {
			base, head = append(base, float64(figures[i])/2.55), append(head, float64(figures[i+1])/2.55)
		}
		for _, finding := range judge(everyKind[int(kind)%len(everyKind)], base, head).Findings {
			consistent(t, finding)
		}
	})
}
