package compare

import (
	"maps"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
)

const (
	daySeconds = 24 * 60 * 60
	// nearSeconds is how far off a block may be and still stand for the load of the moment.
	nearSeconds = 4 * 60 * 60
	// enoughSlots shared times of day are used, however many others there are.
	enoughSlots = 8
	// adjacentSeconds is the longest pause between two periods that follow each other.
	adjacentSeconds = 60 * 60
	// Whole days are taken to differ by daySpread, with the weight of priorDays days.
	daySpread, priorDays = 0.03, 4
	// Neighbouring blocks are taken to correlate by usualLikeness, with the weight of priorBlocks blocks.
	usualLikeness, priorBlocks = 0.5, 12

	oneDayCaution    = "the two sides are separate periods of about a day or less, so whatever else differed between those days counts as part of the change"
	switchCaution    = "one side follows the other, so whatever else changed at the switch counts as part of the change"
	unmatchedCaution = "the two sides cover different times of day, so only a very large change can be told from the daily cycle in the load; compare the same hours, or alternate"
)

// estimateBlocks takes the daily cycle out of a difference in the best way that
// the blocks' times allow. The times alone choose the way, never the figures.
// whole is what stands for 100% of the level on the blocks' scale.
func estimateBlocks(base, head []block, whole float64) (e estimate, caution string) {
	if e, ok := againstNeighbours(base, head); ok {
		return e, ""
	}
	gap := max(head[0].start-base[len(base)-1].end(), base[0].start-head[len(head)-1].end())
	e, ok := byTimeOfDay(base, head)
	if !ok && gap <= adjacentSeconds {
		if e, ok = acrossTheSwitch(base, head, whole); ok {
			return e, switchCaution
		}
	}
	if !ok {
		return unmatched(base, head, whole), unmatchedCaution
	}
	squares, df, inMean := dayToDay(base, head)
	if df > 0 {
		// A few days say little, so their spread is blended with what is expected of it.
		expected := e.stdErr*e.stdErr + daySpread*daySpread*whole*whole*inMean
		e.widenTo((priorDays*expected + straddle*squares*inMean) / (priorDays + df))
		e.df = min(e.df, priorDays+df)
	} else if gap >= 0 {
		caution = oneDayCaution
	}
	return e, caution
}

// widenTo raises the variance to a floor.
func (e *estimate) widenTo(variance float64) { e.stdErr = max(e.stdErr, math.Sqrt(variance)) }

// againstNeighbours suits alternating windows. It holds each of head's blocks
// against the line between the blocks of base before and after it, which
// cancels the load's level and its slope.
func againstNeighbours(base, head []block) (estimate, bool) {
	var differences []float64
	var squares float64
	weights, gaps := make([]float64, len(base)), map[int]bool{}
	for _, h := range head {
		next := sort.Search(len(base), func(i int) bool { return base[i].start >= h.start })
		if next == 0 || next == len(base) || base[next].start == h.start {
			continue
		}
		since, until := h.middle()-base[next-1].middle(), base[next].middle()-h.middle()
		if min(since, until) <= 0 || max(since, until) > nearSeconds {
			continue
		}
		late := since / (since + until)
		differences = append(differences, h.value-(1-late)*base[next-1].value-late*base[next].value)
		weights[next-1] += 1 - late
		weights[next] += late
		squares += 1 + late*late + (1-late)*(1-late)
		gaps[next] = true
	}
	n := float64(len(differences))
	if len(gaps) < MinBlocks-1 || 2*len(differences) < min(len(base), len(head)) {
		return estimate{}, false
	}
	// Differences share blocks of base, so the variance of one block is found
	// first, and that of the mean from each block's weight in it.
	inMean := 1 / n
	for _, weight := range weights {
		inMean += weight * weight / (n * n)
	}
	mean, variance := stat.MeanVariance(differences, nil)
	ofBlock := variance * (n - 1) / (squares - n*inMean)
	return estimate{mean: mean, stdErr: math.Sqrt(ofBlock * inMean), df: float64(len(gaps) - 1)}, true
}

// byTimeOfDay suits separate periods. It compares like hours with like, and
// leaves out those that only one side has.
func byTimeOfDay(base, head []block) (estimate, bool) {
	width := slotWidth(base, head)
	before, after := slotsOf(base, width), slotsOf(head, width)
	var differences []float64
	for _, slot := range slices.Sorted(maps.Keys(before)) {
		if values, ok := after[slot]; ok {
			differences = append(differences, stat.Mean(values, nil)-stat.Mean(before[slot], nil))
		}
	}
	shared := len(differences)
	if shared < MinBlocks || shared < enoughSlots && 2*shared < min(len(before), len(after)) {
		return estimate{}, false
	}
	mean, variance := stat.MeanVariance(differences, nil)
	n := float64(shared)
	return estimate{mean: mean, stdErr: math.Sqrt(variance * persistence(differences) / n), df: max(n/2, MinBlocks-1)}, true
}

// persistence is how many blocks it takes to learn as much as from an
// independent one, since a busy spell outlasts a block.
func persistence(values []float64) float64 {
	n, likeness := float64(len(values)), 0.0
	if variance := stat.Variance(values, nil); variance > 0 {
		likeness = 1 - jitter(values)/variance
		// A short series understates it, by about Kendall's (1+3r)/n.
		likeness += (1 + 3*likeness) / n
	}
	likeness = min(max((n*likeness+priorBlocks*usualLikeness)/(n+priorBlocks), 0), 0.9)
	return (1 + likeness) / (1 - likeness)
}

func slotWidth(base, head []block) float64 {
	var lengths []float64
	for _, b := range slices.Concat(base, head) {
		lengths = append(lengths, b.length)
	}
	return max(median(lengths), 1)
}

func slotOf(b block, width float64) int { return int(math.Mod(b.middle(), daySeconds) / width) }

func slotsOf(blocks []block, width float64) map[int][]float64 {
	slots := map[int][]float64{}
	for _, b := range blocks {
		slot := slotOf(b, width)
		slots[slot] = append(slots[slot], b.value)
	}
	return slots
}

// straddle makes up for days being cut at an arbitrary hour: a blend of two real
// days has, on average, two thirds of the variance of one.
const straddle = 1.5

// dayToDay returns the sum of squares between whole days, and the share of one
// day's variance that reaches the difference. Busy days lift all their hours
// alike, which the spread between hours cannot show.
func dayToDay(base, head []block) (squares, df, inMean float64) {
	width := slotWidth(base, head)
	for _, side := range [][]block{base, head} {
		slots := slotsOf(side, width)
		var residuals []float64
		var days []int
		for _, b := range side {
			if peers := slots[slotOf(b, width)]; len(peers) > 1 {
				residuals, days = append(residuals, b.value-stat.Mean(peers, nil)), append(days, int((b.start-side[0].start)/daySeconds))
			}
		}
		var counted float64
		for _, day := range split(residuals, days) {
			if 2*len(day) >= len(slots) {
				squares, counted = squares+math.Pow(stat.Mean(day, nil), 2), counted+1
			}
		}
		df, inMean = df+max(counted-1, 0), inMean+1/max(counted, 1)
	}
	return squares, df, inMean
}

// jitter is the variance from one value to the next, which a slow drift leaves alone.
func jitter(values []float64) float64 {
	var squares float64
	for i := 1; i < len(values); i++ {
		squares += (values[i] - values[i-1]) * (values[i] - values[i-1])
	}
	return squares / float64(2*(len(values)-1))
}
