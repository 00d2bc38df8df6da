package runner

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/explain"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// world is a made-up machine and component, to run the real schedule and judge against.
type world struct {
	tests, names int
	// startSpread is the standard deviation, in percent, of the ratio between two
	// starts of the same code. roundSpread is that of one window's ratio, by metric.
	startSpread float64
	roundSpread map[string]float64
	// nameSpread is that of one window's median for the busiest request name.
	nameSpread float64
	// correlation is that of adjacent windows' noise.
	correlation float64
	// slowdown is head's true change in percent, by metric or by request name.
	slowdown               map[string]float64
	baseErrors, headErrors float64
	restart                time.Duration
	restarts               restarts
	// leak is what head's memory grows by in each round of a start but the first three, which a fresh heap has room for.
	leak float64
}

// noisy has the spreads of a shared 2-core runner with CPU hogs.
func noisy() world {
	return world{
		tests: 1, names: 20, startSpread: 2, correlation: 0.4, restart: 3500 * time.Millisecond, baseErrors: 0.002, headErrors: 0.002,
		roundSpread: map[string]float64{metric.CPU: 4, metric.TotalCPU: 5, metric.TTFBMed: 8, metric.TTFBP90: 18, metric.Memory: 1}, nameSpread: 8,
	}
}

var simulatedMetrics = []string{metric.CPU, metric.TotalCPU, metric.TTFBMed, metric.TTFBP90, metric.Memory}

var simulatedNames = func() (names []string) {
	for i := range 20 {
		names = append(names, fmt.Sprint("GET /", i))
	}
	return names
}()

// simulatedRounds draws heavy-tailed noise (Student's t, 3 degrees of freedom) for
// each window and for each instance. A window's noise follows on from the one before,
// and the machine's speed drifts for both sides alike.
type simulatedRounds struct {
	world
	random     *rand.Rand
	clock      time.Duration
	start, age int
	drift      float64
	sides      [2][]artifact.Round
	bias, last [2][]float64
}

func (s *simulatedRounds) elapsed() time.Duration       { return s.clock }
func (s *simulatedRounds) budget() time.Duration        { return time.Minute }
func (s *simulatedRounds) finish(context.Context) error { return nil }

func (s *simulatedRounds) rounds() (base, head []artifact.Round, whole bool) {
	return s.sides[0], s.sides[1], true
}

func (s *simulatedRounds) restart(_ context.Context, deadline time.Duration) error {
	cost := scale(s.world.restart, 0.8+0.4*s.random.Float64())
	if s.clock += cost; deadline > 0 && s.clock > deadline {
		s.clock = deadline
		return errBudget
	}
	s.start, s.age = s.start+1, 0
	for side := range s.bias {
		s.bias[side], s.last[side] = make([]float64, len(simulatedMetrics)+s.names), make([]float64, len(simulatedMetrics)+s.names)
		for i := range s.bias[side] {
			s.bias[side][i], s.last[side][i] = s.heavyTailed()*s.startSpread/100/math.Sqrt2, s.heavyTailed()
		}
	}
	return nil
}

func (s *simulatedRounds) restartCost() time.Duration { return s.world.restart }

func (s *simulatedRounds) measureRound(context.Context) error {
	s.clock += scale(time.Second, 1+0.05*s.random.Float64())
	s.age++
	s.drift += 0.03 * s.random.NormFloat64()
	s.sides[0], s.sides[1] = append(s.sides[0], s.draw(0, s.baseErrors, nil)), append(s.sides[1], s.draw(1, s.headErrors, s.slowdown))
	return nil
}

func (s *simulatedRounds) noise(side, index int, spread float64) float64 {
	last := &s.last[side][index]
	*last = s.correlation**last + math.Sqrt(1-s.correlation*s.correlation)*s.heavyTailed()
	return math.Exp(s.bias[side][index] + spread/100/math.Sqrt2**last)
}

// draw gives the name of rank r a share of the requests of 1/r, so that some are rare.
func (s *simulatedRounds) draw(side int, errorRate float64, slowdown map[string]float64) artifact.Round {
	round := artifact.Round{Round: len(s.sides[side]) + 1, Start: s.start, Figures: artifact.Figures{}, Names: map[string]artifact.RoundName{}}
	for i, name := range simulatedMetrics {
		round.Figures[name] = (1 + slowdown[name]/100) * math.Exp(s.drift) * s.noise(side, i, s.roundSpread[name])
	}
	round.Figures[metric.Memory] = 20e6*round.Figures[metric.Memory]/math.Exp(s.drift) + float64(side*max(s.age-3, 0))*s.leak
	var failed float64
	for i, name := range simulatedNames[:s.names] {
		requests, errors := int64(30/(i+1)), 0.0
		if s.names == 1 {
			requests = 100
		}
		for next := s.random.ExpFloat64(); next < errorRate*float64(requests) && errors < float64(requests); next += s.random.ExpFloat64() {
			errors++
		}
		median := round.Figures[metric.TTFBMed]
		if s.names > 1 {
			median *= (1 + slowdown[name]/100) * s.noise(side, len(simulatedMetrics)+i, s.nameSpread*math.Sqrt(float64(i+1)))
		}
		round.Names[name] = artifact.RoundName{Requests: requests, Figures: artifact.Figures{metric.TTFBMed: median, metric.Errors: 100 * errors / float64(requests)}}
		round.Requests, failed = round.Requests+requests, failed+errors
	}
	round.Figures[metric.Errors] = 100 * failed / float64(round.Requests)
	return round
}

// heavyTailed has variance 1.
func (s *simulatedRounds) heavyTailed() float64 {
	a, b, c := s.random.NormFloat64(), s.random.NormFloat64(), s.random.NormFloat64()
	return s.random.NormFloat64() / math.Sqrt(a*a+b*b+c*c)
}

// simulate runs one test of one merge request.
func (w world) simulate(t *testing.T, seed, test uint64) (compare.Result, *schedule) {
	s := &schedule{
		source: &simulatedRounds{world: w, random: rand.New(rand.NewPCG(seed, test))}, restarts: w.restarts, patient: true,
		gate: artifact.Gate{Tests: w.tests}, head: artifact.Test{FixedRate: true, Comparison: &artifact.Comparison{Paced: true}},
	}
	if err := s.run(t.Context()); err != nil {
		t.Error(err)
	}
	return compare.Judge(&s.base, &s.head, s.gate), s
}

// count returns in how many merge requests any test has a result that matches.
func (w world) count(t *testing.T, mergeRequests int, match func(compare.Result) bool) int {
	testenv.Slow(t, "it simulates hundreds of merge requests")
	var next, hits atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next.Add(1); seed <= int64(mergeRequests); seed = next.Add(1) {
				for test := range w.tests {
					if result, _ := w.simulate(t, uint64(seed), uint64(test)); match(result) {
						hits.Add(1)
						break
					}
				}
			}
		})
	}
	workers.Wait()
	return int(hits.Load())
}

// alarm also counts a test that does not pass for a large change that it could not settle.
func alarm(result compare.Result) bool {
	return result.Unproven != nil || slices.ContainsFunc(slices.Concat(result.Findings, result.RequestFindings), func(f artifact.Finding) bool {
		return f.Verdict == artifact.Regressed || f.Verdict == artifact.Improved
	})
}

var times = flag.Int("times", 1, "how many times as many merge requests of the same code to simulate")

func TestSameCodeRaisesAtMostOneAlarmInAHundredMergeRequests(t *testing.T) {
	for _, c := range []struct {
		name          string
		mergeRequests int
		change        func(*world)
	}{
		{"one test", 500, func(*world) {}},
		{"three tests", 200, func(w *world) { w.tests = 3 }},
		{"one request name", 1000, func(w *world) { w.names = 1 }},
		{"windows correlated by 0.6", 300, func(w *world) { w.correlation = 0.6 }},
		{"starts that differ by 3%", 300, func(w *world) { w.startSpread = 3 }},
		{"slow starts", 300, func(w *world) { w.restart = 20 * time.Second }},
		{"no restarts", 300, func(w *world) { w.restarts = restartsNever }},
		{"a restart every round", 300, func(w *world) { w.restarts = restartsAlways }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := noisy()
			c.change(&w)
			c.mergeRequests *= *times
			alarms := w.count(t, c.mergeRequests, alarm)
			t.Logf("%d alarms in %d merge requests", alarms, c.mergeRequests)
			if alarms > c.mergeRequests/100 {
				t.Error("that is more than 1%")
			}
		})
	}
}

func TestSlowdownsAreCaughtNineTimesInTen(t *testing.T) {
	for name, change := range map[string]func(*world){
		"10% more CPU":     func(w *world) { w.slowdown = map[string]float64{metric.CPU: 10} },
		"20% more latency": func(w *world) { w.slowdown = map[string]float64{metric.TTFBMed: 20} },
		"2% more errors":   func(w *world) { w.headErrors += 0.02 },
	} {
		t.Run(name, func(t *testing.T) {
			w := noisy()
			change(&w)
			caught := w.count(t, 100, func(r compare.Result) bool { return r.Verdict == artifact.Regressed })
			t.Logf("caught %d of 100", caught)
			if caught < 90 {
				t.Error("that is too few")
			}
		})
	}
}

func TestOneSlowEndpointOfTwentyIsNamed(t *testing.T) {
	w := noisy()
	w.slowdown = map[string]float64{"GET /2": 35}
	named := w.count(t, 100, func(r compare.Result) bool {
		lead, _ := compare.Leading(artifact.Regressed, slices.Concat(r.Findings, r.RequestFindings))
		return lead.Request == "GET /2"
	})
	t.Logf("named in %d of 100", named)
	if named < 90 {
		t.Error("that is too few")
	}
}

func TestASlowdownAtTheMarginIsRarelyCalledUnchanged(t *testing.T) {
	w := noisy()
	w.names, w.slowdown = 1, map[string]float64{metric.CPU: 3}
	for name := range w.roundSpread {
		w.roundSpread[name] = 2
	}
	missed := w.count(t, 1000, func(r compare.Result) bool { return r.Verdict == artifact.Unchanged })
	t.Logf("unchanged in %d of 1000", missed)
	if missed > 60 {
		t.Error("a one-sided 95% bound allows about 5%")
	}
}

func TestAStartGoesOnWhileItsMemoryGrows(t *testing.T) {
	w := noisy()
	w.names, w.roundSpread[metric.Memory] = 1, 0.3
	for _, c := range []struct {
		leak        float64
		least, most int
	}{{0, 0, 1}, {400e3, 45, 50}} {
		noticed := 0
		for seed := range uint64(50) {
			w.leak = c.leak
			_, s := w.simulate(t, seed, 0)
			noticed += len(explain.Notices(&s.base, &s.head))
		}
		if noticed < c.least || noticed > c.most {
			t.Errorf("a leak of %.0f bytes a round was noticed in %d runs of 50", c.leak, noticed)
		}
	}
}

func TestTheScheduleKeepsItsPromises(t *testing.T) {
	for _, restart := range []time.Duration{time.Second, 8 * time.Second, 28 * time.Second} {
		for _, slowdown := range []float64{0, 8, 50} {
			t.Run(fmt.Sprint(restart, " ", slowdown), func(t *testing.T) {
				w := noisy()
				w.names, w.restart, w.slowdown = 1, restart, map[string]float64{metric.CPU: slowdown}
				for seed := range uint64(40) {
					result, s := w.simulate(t, seed, 0)
					looks, spent := s.head.Comparison.Looks, 0.0
					for _, look := range looks {
						spent += look.Share
					}
					if spent > 1+1e-9 || looks[len(looks)-1].Rounds != result.Rounds {
						t.Fatalf("seed %d: the looks %v do not fit %d rounds and one false-alarm rate", seed, looks, result.Rounds)
					}
					if took := s.source.elapsed(); took > compare.Overtime*time.Minute || took > time.Minute && s.overrun == "" {
						t.Fatalf("seed %d: took %s", seed, took)
					}
					if restart < 10*time.Second && result.Starts < 2 && !s.status.Plain {
						t.Fatalf("seed %d: a verdict from one start, though there was time for two", seed)
					}
				}
			})
		}
	}
}

func TestALargeChangeIsMeasuredBeyondTheBudget(t *testing.T) {
	w := noisy()
	w.names, w.restart, w.slowdown = 1, 45*time.Second, map[string]float64{metric.CPU: 30}
	w.roundSpread[metric.CPU] = 25
	overtime, passed := 0, 0
	for seed := range uint64(100) {
		result, s := w.simulate(t, seed, 0)
		if s.overrun != "" {
			overtime++
		}
		if result.Unproven != nil && s.source.elapsed() < 110*time.Second {
			t.Errorf("seed %d: gave up after %s", seed, s.source.elapsed())
		} else if result.Unproven == nil && result.Verdict != artifact.Regressed {
			passed++
		}
	}
	if overtime < 30 || passed > 15 {
		t.Errorf("%d of 100 runs went on, and %d passed", overtime, passed)
	}
}
