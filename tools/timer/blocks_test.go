package timer

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var simulatedLogs = flag.Int("seeds", 200, "how many logs of each shape are simulated")

// periods is two stretches of a log, whose creations are more and slower by day and share busy spells.
type periods struct {
	length, pause time.Duration
	// creations is about how many each has.
	creations [2]float64
}

// judge changes the later period's durations, each of which lies z standard deviations from the median of its hour.
func (p periods) judge(seed uint64, factor func(z float64) float64) compare.Result {
	random := rand.New(rand.NewPCG(seed, 3))
	start, spell := 1_772_409_600+60*float64(random.IntN(1440)), 0.03*random.NormFloat64()
	var tests [2]artifact.Test
	var minutes [2][]block
	for side, creations := range p.creations {
		logged := newPeriod()
		for at := start; at < start+p.length.Seconds(); {
			load, z := 0.4*math.Sin(2*math.Pi*at/86400), random.NormFloat64()
			seconds := 8 * math.Exp(load+spell+0.3*z)
			if side == 1 {
				seconds *= factor(z)
			}
			logged.total.Add(1000 * seconds)
			logged.minutes[int64(at/60)] = append(logged.minutes[int64(at/60)], float32(seconds))
			pause := random.ExpFloat64() * p.length.Seconds() / creations / (1 + load)
			kept := math.Exp(-pause / 3600)
			at, spell = at+pause, kept*spell+0.03*math.Sqrt(1-kept*kept)*random.NormFloat64()
		}
		tests[side], minutes[side], start = logged.test(0), logged.byMinute(), start+(p.length+p.pause).Seconds()
	}
	compareLogs(&tests[0], &tests[1], minutes[0], minutes[1])
	return compare.Judge(&tests[0], &tests[1], artifact.Gate{})
}

func same(float64) float64 { return 1 }

// slowerTail doubles the slowest 3%.
func slowerTail(z float64) float64 {
	if z > 1.88 {
		return 2
	}
	return 1
}

func TestTheMedianAndTheP99AreJudgedApartFromTheMean(t *testing.T) {
	t.Parallel()
	// The slow half gains what the quick half loses.
	slowerMedian := func(z float64) float64 {
		if z > 0.5 {
			return 0.88
		}
		return 1.12
	}
	days := periods{length: 24 * time.Hour, creations: [2]float64{8000, 8000}}
	for name, factor := range map[string]func(float64) float64{metric.TimeP99: slowerTail, metric.TimeMed: slowerMedian} {
		if got := days.judge(1, factor); got.Verdict != artifact.Regressed || got.Findings[0].Metric != name {
			t.Errorf("%s: %s, led by %s", name, got.Verdict, got.Findings[0].Metric)
		}
	}
	thin := periods{length: 24 * time.Hour, creations: [2]float64{250, 250}}.judge(1, func(z float64) float64 { return math.Pow(slowerTail(z), 2) })
	if i := slices.IndexFunc(thin.Findings, compare.Suspect); thin.Verdict != artifact.Inconclusive || i < 0 || thin.Findings[i].Metric != metric.TimeP99 {
		t.Errorf("too few creations to prove it: %+v", thin)
	}
}

func TestFalseAlarmsOverGeneratedLogs(t *testing.T) {
	testenv.Slow(t, "it simulates many logs")
	t.Parallel()
	const day = 24 * time.Hour
	seeds := *simulatedLogs
	for name, p := range map[string]periods{
		"a day, then a day":             {day, 0, [2]float64{3000, 3000}},
		"then one with four times more": {day, 0, [2]float64{1500, 6000}},
		"an hour, then the next":        {time.Hour, 0, [2]float64{2000, 2000}},
		"six hours, then the next":      {6 * time.Hour, 0, [2]float64{2000, 2000}},
		"hours that are four apart":     {time.Hour, 3 * time.Hour, [2]float64{1000, 1000}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alarms := 0
			for seed := range uint64(seeds) {
				if slices.ContainsFunc(p.judge(seed, same).Findings, func(f artifact.Finding) bool {
					return f.Verdict == artifact.Regressed || f.Verdict == artifact.Improved
				}) {
					alarms++
				}
			}
			if t.Logf("%s: %d false alarms in %d", name, alarms, seeds); alarms > seeds/100 {
				t.Error("want at most 1%")
			}
		})
	}
}
