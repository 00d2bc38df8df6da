package compare_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// trialShape says which side each block of a generated log is on: 0, 1, or neither.
type trialShape struct {
	name   string
	blocks int
	length time.Duration
	side   func(block int) int
	// daySpread is the standard deviation between days.
	daySpread float64
}

func periods(off, gap int) func(int) int {
	return func(block int) int {
		switch {
		case block < off:
			return 0
		case block < off+gap:
			return -1
		}
		return 1
	}
}

var trialShapes = []trialShape{
	{"alternating hours for a day", 25, time.Hour, func(b int) int { return b % 2 }, 0.03},
	{"alternating quarter hours for 4 hours", 17, 15 * time.Minute, func(b int) int { return b % 2 }, 0.03},
	{"scheduled steps for 2 days", 48, time.Hour, func(b int) int { return (b + 1) / 2 % 2 }, 0.03},
	{"a day, then a day", 48, time.Hour, periods(24, 0), 0},
	{"a day and a half, then 14 hours", 55, time.Hour, periods(36, 5), 0},
	{"4 unlike days, then 4", 192, time.Hour, periods(96, 0), 0.03},
	{"3 hours, then the next 3", 24, 15 * time.Minute, periods(12, 0), 0},
	{"an hour, then the next", 24, 5 * time.Minute, periods(12, 0), 0},
	{"12 hours, then the next 12", 24, time.Hour, periods(12, 0), 0},
	{"an hour, then that hour a day later", 300, 5 * time.Minute, periods(12, 276), 0},
	{"2 unlike days, then 2", 96, time.Hour, periods(48, 0), 0.03},
}

var logFields = []string{artifact.MetricTime, artifact.MetricDBTime, artifact.MetricCPUTime}

// A steep daily cycle swings by over two to one, and a mild one by a third.
const steep, mild = 0.4, 0.14

// generate has a daily cycle, busy spells, and noisier blocks at night.
func (s trialShape) generate(seed uint64, factor, swing float64) (base, head *artifact.Test) {
	random := rand.New(rand.NewPCG(seed, 7))
	sides := [2]*artifact.Test{{}, {Comparison: &artifact.Comparison{Pairing: artifact.PairingBlocks}}}
	for _, field := range logFields {
		sides[1].Policy.Metrics = append(sides[1].Policy.Metrics, artifact.CustomMetric{Name: field})
	}
	start := time.Date(2026, 3, 2, random.IntN(24), 0, 0, 0, time.UTC)
	spell, day := 0.03*random.NormFloat64(), s.daySpread*random.NormFloat64()
	for b := range s.blocks {
		at := start.Add(time.Duration(b) * s.length)
		angle := 2 * math.Pi * float64(at.Add(s.length/2).Unix()%86400) / 86400
		load := swing * (math.Sin(angle) + math.Sin(2*angle+1)/4)
		spell = 0.5*spell + 0.026*random.NormFloat64()
		if at.Hour() == 0 && at.Minute() == 0 {
			day = s.daySpread * random.NormFloat64()
		}
		if side := s.side(b); side >= 0 {
			figures := map[string]float64{}
			for _, field := range logFields {
				figures[field] = math.Pow(factor, float64(side)) * math.Exp(load+spell+day+0.04*math.Exp(-load)*random.NormFloat64())
			}
			sides[side].Rounds = append(sides[side].Rounds, artifact.Round{Time: at, MeasuredS: s.length.Seconds(), Requests: 500, Figures: figures})
		}
	}
	return sides[0], sides[1]
}

func TestBlocksCoverAKnownEffectThroughDailyCycles(t *testing.T) {
	testenv.Slow(t, "it simulates many runs")
	t.Parallel()
	const seeds = 1000
	for _, shape := range trialShapes {
		var covered, bounded, found, alarms float64
		for seed := range uint64(seeds) {
			base, head := shape.generate(seed, 0.7, steep)
			result := compare.Judge(base, head, artifact.Gate{})
			all := 1.0
			for _, f := range result.Findings {
				if *f.LowPct > -30 || *f.HighPct < -30 {
					all = 0
				}
				if *f.RulesOutPct >= -30 {
					bounded += 1.0 / 3
				}
			}
			covered += all
			if result.Verdict == artifact.Improved {
				found++
			}
			base, head = shape.generate(seeds+seed, 1, steep)
			if verdict := compare.Judge(base, head, artifact.Gate{}).Verdict; verdict == artifact.Regressed || verdict == artifact.Improved {
				alarms++
			}
		}
		t.Logf("%s: all three intervals cover %.1f%%, the 95%% bound holds %.1f%%, found %.1f%%, false alarms %.1f%%",
			shape.name, covered/10, bounded/10, found/10, alarms/10)
		// Each limit is the claim less three standard errors of 1,000 seeds.
		if covered < 0.98*seeds || bounded < 0.93*seeds || alarms > 0.02*seeds {
			t.Errorf("%s: the intervals claim more than they hold", shape.name)
		}
		if found < 0.7*seeds {
			t.Errorf("%s: a saving of 30%% is missed too often", shape.name)
		}
	}
}

func TestTooFewBlocksGiveNoInterval(t *testing.T) {
	for blocks := 2; blocks < 8; blocks++ {
		base, head := trialShape{blocks: blocks, length: time.Hour, side: func(b int) int { return b % 2 }}.generate(1, 0.1, steep)
		if got := compare.Judge(base, head, artifact.Gate{}); got.Verdict != artifact.Inconclusive || got.Findings[0].LowPct != nil {
			t.Errorf("%d blocks: %+v", blocks, got)
		}
	}
}

// Nothing in two such hours tells a steep cycle from a change.
func TestLogsOfOtherTimesOfDayAreInconclusive(t *testing.T) {
	t.Parallel()
	const seeds = 500
	shape := trialShape{blocks: 60, length: 5 * time.Minute, side: periods(12, 36)}
	share := func(factor, swing float64, script string, verdict artifact.Outcome) float64 {
		var count float64
		for seed := range uint64(seeds) {
			base, head := shape.generate(seed, factor, swing)
			head.ScriptHash = script
			got := compare.Judge(base, head, artifact.Gate{})
			if len(got.Cautions) != 1 || !strings.Contains(got.Cautions[0], "different times of day") {
				t.Fatalf("seed %d: %q", seed, got.Cautions)
			}
			if got.Verdict == verdict {
				count++
			}
		}
		return 100 * count / seeds
	}
	if open := share(1, steep, "", artifact.Inconclusive); open < 100 {
		t.Errorf("in a steep cycle, only %.1f%% are inconclusive", open)
	}
	if found := share(20, steep, "", artifact.Regressed); found < 99 {
		t.Errorf("twenty times the cost is found in %.1f%%", found)
	}
	if open, found := share(1, mild, "probe", artifact.Inconclusive), share(0.5, 0, "probe", artifact.Improved); open < 98 || found < 90 {
		t.Errorf("of probes, %.1f%% are inconclusive in a mild cycle, and %.1f%% find a halving", open, found)
	}
}
