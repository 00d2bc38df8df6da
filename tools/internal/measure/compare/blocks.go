package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// MinBlocks is the fewest blocks a side from which an interval is given.
const MinBlocks = 4

// block is one stretch of time's figure.
type block struct {
	// start and length are in seconds.
	start, length float64
	value, count  float64
}

func (b block) middle() float64 { return b.start + b.length/2 }
func (b block) end() float64    { return b.start + b.length }

// judgeBlocks is Judge for blocks of time. Only the estimates are its own: the
// budget, the verdicts and the findings are those of paired rounds.
func judgeBlocks(base, head *artifact.Test, gate artifact.Gate) Result {
	result := Result{Rounds: min(len(base.Rounds), len(head.Rounds))}
	var changes []change
	for _, custom := range head.Policy.Metrics {
		m := blockRule(custom)
		before, after := blocksOf(base, m.Name), blocksOf(head, m.Name)
		if len(before) == 0 || len(after) == 0 {
			if len(before)+len(after) > 0 {
				result.Warnings = append(result.Warnings, m.Name+" was not compared: only one side has it")
			}
			continue
		}
		c, caution := measureBlocks(m, before, after, head)
		c.alpha = alphaFor(head, gate) / float64(len(head.Policy.Metrics))
		c.outcome = c.verdict()
		changes = append(changes, c)
		if caution != "" && !slices.Contains(result.Cautions, caution) {
			result.Cautions = append(result.Cautions, caution)
		}
	}
	withholdGainsBesideFailures(changes)
	result.Verdict, result.Findings = verdictOf(changes, len(changes) == len(head.Policy.Metrics)), findingsOf(head.Name, changes)
	if result.Verdict == artifact.Inconclusive {
		switch {
		case result.Rounds < MinBlocks:
			result.Advice = fmt.Sprintf("An interval takes %d blocks of time a side, and one side has %d: give longer logs.", MinBlocks, result.Rounds)
		case trafficSpread(head, slices.Contains(result.Cautions, unmatchedCaution)) > 0:
			result.Advice = "The two periods' traffic cannot be compared: give the same hours of like days, or alternate."
		default:
			result.Advice = "Longer logs would sharpen this."
		}
	}
	return result
}

func blockRule(custom artifact.CustomMetric) rule {
	own, _ := metric.Find(custom.Name)
	def := metric.Custom(custom.Name, custom.HigherIsBetter)
	def.Unit, def.Margin = own.Unit, cmp.Or(custom.MarginPct, own.Margin, def.Margin)
	return rule{Def: def}
}

// withholdGainsBesideFailures keeps work that was not done from passing for a saving.
func withholdGainsBesideFailures(changes []change) {
	if !slices.ContainsFunc(changes, func(c change) bool { return c.Name == metric.Errors && c.margins() >= 1 }) {
		return
	}
	for i := range changes {
		if changes[i].outcome == artifact.Improved {
			changes[i].outcome = artifact.Inconclusive
		}
	}
}

const (
	// otherHoursSpread is how far a live instance's costs are taken to differ between two times of day, as a log ratio.
	otherHoursSpread = 0.5
	// trafficElasticity is the standard deviation of the change in a cost, for each unit of change in the traffic.
	trafficElasticity = 0.4
	// leastShare is the lowest level, in percent, by which a share is taken to vary with the load.
	leastShare = 10
)

// trafficSpread is the standard deviation that unlike traffic gives a ratio of two periods.
// A test with a script sent its own load, whatever the hour.
func trafficSpread(head *artifact.Test, otherHours bool) float64 {
	spread := trafficElasticity * math.Abs(math.Log1p(max(head.Comparison.TrafficChangePct/100, -0.999)))
	if otherHours && head.ScriptHash == "" {
		return math.Hypot(spread, otherHoursSpread)
	}
	return spread
}

func blocksOf(test *artifact.Test, name string) []block {
	var blocks []block
	for _, round := range test.Rounds {
		if value, ok := round.Figures[name]; ok {
			start := float64(round.Time.UnixMilli()) / 1000
			blocks = append(blocks, block{start, max(round.MeasuredS, 0), value, float64(max(round.Requests, 1))})
		}
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	return blocks
}

func measureBlocks(m rule, base, head []block, test *artifact.Test) (change, string) {
	c := change{rule: m, scale: scaleFor(m, valuesOf(base), valuesOf(head))}
	c.base, _ = pooled(base)
	var floor float64
	if m.inPoints() {
		floor = shareVariance(base) + shareVariance(head)
	}
	reference := base[0].value
	for _, side := range [][]block{base, head} {
		for i := range side {
			side[i].value = c.scale.difference(reference, side[i].value)
		}
	}
	whole := 100.0
	if c.scale.log {
		whole = 1
	} else if m.inPoints() {
		whole = max(c.base, leastShare)
	}
	var caution string
	if min(len(base), len(head)) < MinBlocks {
		c.mean = stat.Mean(valuesOf(head), nil) - stat.Mean(valuesOf(base), nil)
	} else {
		c.estimate, caution = estimateBlocks(base, head, whole)
	}
	if m.inPoints() {
		c.mean = min(max(c.mean, -c.base), 100-c.base)
	}
	spread := whole * trafficSpread(test, caution == unmatchedCaution)
	// Blocks that all agree still leave the error of counting, and of rounding.
	c.widenTo(max(floor, spread*spread, 1e-12))
	return c, caution
}

func valuesOf(blocks []block) []float64 {
	values := make([]float64, len(blocks))
	for i, b := range blocks {
		values[i] = b.value
	}
	return values
}

// pooled returns the mean over all that the blocks counted, and that count.
func pooled(blocks []block) (mean, count float64) {
	for _, b := range blocks {
		mean, count = mean+b.value*b.count, count+b.count
	}
	return mean / count, count
}

// shareVariance is what chance alone gives a percentage, after Agresti and Coull.
func shareVariance(blocks []block) float64 {
	mean, count := pooled(blocks)
	share := (mean/100*count + 2) / (count + 4)
	return 100 * 100 * share * (1 - share) / count
}
