package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// endpoints makes 30 windows on two starts. In each, head's latency of every name is
// off by a common factor, by some noise of its own, and by its factor in slower.
func endpoints(common float64, slower map[string]float64) (base, head *artifact.Test) {
	random := rand.New(rand.NewPCG(1, 2))
	base, head = &artifact.Test{}, &artifact.Test{Name: "shop", FixedRate: true, Comparison: &artifact.Comparison{Paced: true}}
	for round := range 30 {
		moment := math.Exp(common * random.NormFloat64())
		for _, side := range []*artifact.Test{base, head} {
			r := artifact.Round{
				Round: round + 1, Start: round / 15, Requests: 160, Names: map[string]artifact.RoundName{},
				Figures: artifact.Figures{metric.CPU: 2, metric.Errors: 0, metric.TTFBMed: 4 + 4*random.Float64()},
			}
			for i := range 8 {
				name, latency := fmt.Sprint("GET /", i), float64(i+1)*math.Exp(0.03*random.NormFloat64())
				if side == head {
					latency *= moment * (1 + slower[name])
				}
				r.Names[name] = artifact.RoundName{Requests: 20, Figures: artifact.Figures{metric.TTFBMed: latency, metric.Errors: 0}}
			}
			if round < MinRounds {
				r.Names["GET /rare"] = artifact.RoundName{Requests: 1, Figures: artifact.Figures{metric.TTFBMed: math.Exp(random.NormFloat64())}}
			}
			side.Rounds = append(side.Rounds, r)
		}
	}
	return base, head
}

func regressedNames(r Result) (names []string) {
	for _, f := range r.RequestFindings {
		if f.Verdict == artifact.Regressed {
			names = append(names, f.Request)
		}
	}
	return names
}

func TestTheSameCodeIsBoundedDespiteARareNameAndAJumpingMedian(t *testing.T) {
	base, head := endpoints(0, nil)
	if r := Judge(base, head, artifact.Gate{}); r.Verdict != artifact.Unchanged || r.BoundPct == nil || *r.BoundPct > 5 {
		t.Errorf("got %+v", r)
	}
}

func TestOneSlowEndpointIsFoundInNoiseThatAllShare(t *testing.T) {
	base, head := endpoints(0.3, map[string]float64{"GET /3": 0.3})
	r := Judge(base, head, artifact.Gate{})
	lead, _ := Leading(r.Verdict, slices.Concat(r.Findings, r.RequestFindings))
	if r.Verdict != artifact.Regressed || !slices.Equal(regressedNames(r), []string{"GET /3"}) || lead.Request != "GET /3" || *lead.LowPct <= 0 {
		t.Errorf("%s in %q, led by %+v", r.Verdict, regressedNames(r), lead)
	}
}

func TestAnEndpointIsNotBlamedForTheGainsOfTheOthers(t *testing.T) {
	faster := map[string]float64{}
	for i := 1; i < 8; i++ {
		faster[fmt.Sprint("GET /", i)] = -0.5
	}
	base, head := endpoints(0, faster)
	if r := Judge(base, head, artifact.Gate{}); r.Verdict != artifact.Improved || regressedNames(r) != nil {
		t.Errorf("%s, with regressions in %q", r.Verdict, regressedNames(r))
	}
}

func TestASlowdownOfEveryEndpointIsToldOfTheTest(t *testing.T) {
	slower := map[string]float64{}
	for i := range 8 {
		slower[fmt.Sprint("GET /", i)] = 0.5
	}
	base, head := endpoints(0, slower)
	r := Judge(base, head, artifact.Gate{})
	if lead, _ := Leading(artifact.Regressed, slices.Concat(r.Findings, r.RequestFindings)); lead.Request != "" || math.Abs(*lead.ChangePct-50) > 2 {
		t.Errorf("led by %+v", lead)
	}
}

func TestAGainBesideAnUnprovenLossDoesNotLead(t *testing.T) {
	findings := []artifact.Finding{
		{Metric: metric.CPU, ChangePct: new(-49.0), MarginPct: new(3.0), Verdict: artifact.Improved},
		{Metric: metric.TTFBP90, ChangePct: new(28.0), MarginPct: new(10.0), Verdict: artifact.Inconclusive},
	}
	if lead, _ := Leading(artifact.Inconclusive, findings); lead.Metric != metric.TTFBP90 || !Suspect(lead) {
		t.Errorf("led by %+v", lead)
	}
}

func TestFishersTestGivesTheKnownTail(t *testing.T) {
	// The lady tasting tea: 3 of 4 against 1 of 4 has a tail of 17/70.
	three, one := Count{3, 4}, Count{1, 4}
	if !three.Exceeds(one, 17.01/70) || three.Exceeds(one, 16.99/70) {
		t.Error("the tail is not 17/70")
	}
	rapid.Check(t, func(t *rapid.T) {
		count := func(name string) Count {
			of := rapid.Int64Range(0, 100_000).Draw(t, name)
			return Count{rapid.Int64Range(0, of).Draw(t, name+" hits"), of}
		}
		a, b := count("a"), count("b")
		if a.Exceeds(b, 0.01) && (b.Exceeds(a, 0.01) || !a.Exceeds(b, 0.02) || !(Count{min(a.Hits+1, a.Of), a.Of}).Exceeds(b, 0.011)) {
			t.Errorf("%v against %v", a, b)
		}
	})
}
