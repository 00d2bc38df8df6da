package explain_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// side has 20 requests to each of two endpoints.
func side(latency float64, shapes ...artifact.Call) *artifact.Test {
	return &artifact.Test{
		Name: "shop", Duration: &artifact.Stats{Avg: &latency},
		Calls: &artifact.Calls{Requests: 40, Alone: map[string]int64{"GET /books": 20, "GET /cart": 20}, Shapes: shapes},
	}
}

func query(name, endpoint string, each int64, ms float64) artifact.Call {
	return artifact.Call{
		Service: "db", Kind: artifact.KindQuery, Name: name, Count: 20 * each, Occasions: 20, TotalMs: float64(20*each) * ms,
		QuartilesMs: [3]float64{0.9 * ms, ms, 1.1 * ms}, ByEndpoint: map[string]int64{endpoint: 20 * each},
	}
}

func TestCallsThatExplainASlowerEndpoint(t *testing.T) {
	books, cart := query("books", "GET /books", 1, 1), query("cart", "GET /cart", 1, 1)
	once := query("burst", "GET /books", 3, 1)
	once.Occasions = 1
	slower := []artifact.Finding{{Request: "GET /books?page={}", Metric: metric.TTFBMed, Verdict: artifact.Regressed}}
	for name, c := range map[string]struct {
		head            *artifact.Test
		causes, notices string
	}{
		"an N+1":                        {side(15, books, cart, query("author", "GET /books", 20, 0.2)), "[author 0 10 calls_per_request GET /books 20]", "[1 11]"},
		"a dropped index":               {side(15, query("books", "GET /books", 1, 21), cart), "[books 1 21 ms_per_call GET /books 1]", ""},
		"a slower rewrite":              {side(15, query("new", "GET /books", 1, 21), cart), "[new 0 0.5 calls_per_request GET /books 1]", ""},
		"a rewrite beside slower code":  {side(15, query("new", "GET /books", 1, 1), cart), "", ""},
		"a new query in another place":  {side(15, books, cart, query("coupon", "GET /cart", 1, 1)), "", "[1 1.5]"},
		"a query that is little slower": {side(15, query("books", "GET /books", 1, 2), cart), "", ""},
		"one burst of calls":            {side(15, books, cart, once), "", ""},
	} {
		base := side(5, books, cart)
		var causes, notices string
		for _, c := range explain.Causes(base, c.head, slower) {
			causes += fmt.Sprint([]any{c.Name, c.Base, c.Head, c.Unit, c.Request, c.RequestHead})
		}
		for _, n := range explain.Notices(base, c.head) {
			notices += fmt.Sprint([]any{n.Base, n.Head})
		}
		if causes != c.causes || notices != c.notices || explain.Causes(base, c.head, nil) != nil {
			t.Errorf("%s: the causes %s and the notices %s", name, causes, notices)
		}
	}
}

func TestServicesAreRankedByAddedCPU(t *testing.T) {
	using := func(web, db, cache float64) *artifact.Test {
		return &artifact.Test{Services: []artifact.ServiceUsage{{Name: "web", CPUMsPerRequest: &web}, {Name: "db", CPUMsPerRequest: &db}, {Name: "cache", CPUMsPerRequest: &cache}}}
	}
	causes := explain.Causes(using(4, 1, 1), using(5, 4, 0.5), []artifact.Finding{{Metric: metric.TotalCPU, Verdict: artifact.Regressed}})
	if len(causes) != 2 || causes[0].Name != "db" || causes[0].SharePct != 75 || causes[1].Name != "web" {
		t.Errorf("%+v", causes)
	}
	for change, want := range map[float64]int{4: 0, 40: 1} {
		suspect := artifact.Finding{Metric: metric.CPU, Verdict: artifact.Inconclusive, Suspect: new(true), ChangePct: &change, MarginPct: new(3.0)}
		if causes := explain.Causes(using(4, 1, 1), using(4+change/25, 1, 1), []artifact.Finding{suspect}); len(causes) != want {
			t.Errorf("a suspect %.0f%% more CPU: %+v", change, causes)
		}
	}
}

func TestNoticesComeForAChangeAndRarelyByChance(t *testing.T) {
	draw := func(random *rand.Rand, bytes, startup, leak float64) *artifact.Test {
		test := &artifact.Test{Requests: new(int64(2000)), StartupS: []float64{startup + 2*random.Float64(), startup + 2*random.Float64()}}
		test.Metrics = map[string]artifact.Metric{"data_received": {Values: map[string]float64{"count": 2000 * bytes * (1 + 0.05*random.NormFloat64())}}}
		for i := range 28 {
			memory := 50e6 + float64(i%14)*100*leak + 80e3*random.NormFloat64()
			test.Rounds = append(test.Rounds, artifact.Round{
				Round: i, Start: i / 14, Requests: 100, ReceivedBytes: bytes * (1 + 0.05*random.NormFloat64()), Figures: artifact.Figures{metric.Memory: memory},
			})
		}
		return test
	}
	byChance, found := 0, map[string]int{}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		byChance += len(explain.Notices(draw(random, 900, 8, 0), draw(random, 900, 8, 0)))
		for _, notice := range explain.Notices(draw(random, 900, 8, 0), draw(random, 1170, 18, 4000)) {
			found[notice.Metric]++
		}
	}
	if byChance > 5 || min(found[artifact.MetricResponseSize], found[artifact.MetricStartup], found[artifact.MetricMemoryGrowth]) < 450 {
		t.Errorf("of 500: %d by chance, and %v", byChance, found)
	}
}

func TestOneSlowStartMustBeFarSlowerToBeNoticed(t *testing.T) {
	for _, c := range []struct {
		head    []float64
		notices int
	}{{[]float64{6.1}, 0}, {[]float64{6.1, 1.4}, 0}, {[]float64{6.1, 6.2}, 1}, {[]float64{11.3}, 1}} {
		if got := explain.Notices(&artifact.Test{StartupS: []float64{1.3}}, &artifact.Test{StartupS: c.head}); len(got) != c.notices {
			t.Errorf("starts of %v s against 1.3 s: %+v", c.head, got)
		}
	}
}

func TestTheFunctionThatGrewComesBeforeItsCallerAndItsLibrary(t *testing.T) {
	functions := []artifact.Function{{Name: "serve", Library: true}, {Name: "list"}, {Name: "price"}, {Name: "hash", Library: true}, {Name: "render"}}
	draw := func(random *rand.Rand, price float64) *artifact.Test {
		p := &artifact.Profile{Functions: functions}
		for _, s := range []struct {
			frames string
			ms     float64
		}{{"0", 0.3}, {"0 1", 0.2 - min(price, 0.1)}, {"0 1 4", 0.5}, {"0 1 2 3", price}} {
			mean := 1000 * s.ms
			p.Stacks = append(p.Stacks, artifact.Stack{Frames: s.frames, Samples: int64(mean + math.Sqrt(mean)*random.NormFloat64())})
		}
		return &artifact.Test{Profile: p, CPUMsPerRequest: new(1 + max(price-0.1, 0) + 0.01*random.NormFloat64())}
	}
	worse := []artifact.Finding{{Metric: metric.CPU, Verdict: artifact.Regressed}}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		for _, before := range []float64{0, 0.1} {
			if causes := explain.Causes(draw(random, before), draw(random, 0.3), worse); len(causes) != 1 || causes[0].Name != "price" {
				t.Fatalf("seed %d, from %v ms: %+v", seed, before, causes)
			}
		}
		if causes := explain.Causes(draw(random, 0.1), draw(random, 0.1), worse); len(causes) > 0 {
			t.Fatalf("seed %d, the same code: %+v", seed, causes)
		}
	}
}

// The first pair has the shares of two real JVMs, in which only recheck had more to do.
func TestALibraryThatTwoJVMsCompiledDifferentlyIsNoCause(t *testing.T) {
	functions := []artifact.Function{{Name: "statement"}, {Name: "recheck"}, {Name: "findFirst", Library: true}}
	profiled := func(cpuMs float64, samples ...int64) *artifact.Test {
		p := &artifact.Profile{Runtime: artifact.RuntimeJVM, Functions: functions}
		for i, frames := range []string{"0", "0 1", "0 2", "0 1 2"} {
			p.Stacks = append(p.Stacks, artifact.Stack{Frames: frames, Samples: samples[i]})
		}
		return &artifact.Test{Profile: p, CPUMsPerRequest: &cpuMs}
	}
	worse := []artifact.Finding{{Metric: metric.CPU, Verdict: artifact.Regressed}}
	base := profiled(2.2, 206, 48, 31, 7)
	if causes := explain.Causes(base, profiled(2.6, 252, 156, 270, 166), worse); len(causes) != 1 || causes[0].Name != "recheck" {
		t.Errorf("recheck grew: %+v", causes)
	}
	if causes := explain.Causes(base, profiled(2.6, 331, 77, 354, 82), worse); len(causes) > 0 {
		t.Errorf("only the library's share differs: %+v", causes)
	}
}
