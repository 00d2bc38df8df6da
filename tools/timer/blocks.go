package timer

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// block is the creations of one stretch of time. Blocks are a comparison's
// samples, since creations that follow each other share the instance's load.
type block struct {
	start   time.Time
	length  time.Duration
	seconds []float32
}

// merged joins blocks, which are in order, into longer ones that follow the clock.
func merged(blocks []block, length time.Duration) []block {
	var longer []block
	for _, b := range blocks {
		if start := b.start.Truncate(length); len(longer) == 0 || !longer[len(longer)-1].start.Equal(start) {
			longer = append(longer, block{start: start, length: length})
		}
		// A period's blocks are stretches of one list, so nothing is copied.
		last := &longer[len(longer)-1]
		if last.seconds == nil {
			last.seconds = b.seconds
		} else {
			last.seconds = last.seconds[:len(last.seconds)+len(b.seconds)]
		}
	}
	return longer
}

// lengths are those that a log's blocks may have.
var lengths = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour, 6 * time.Hour}

// blockLength picks the longest block, up to an hour, that leaves both sides enough
// of them: the longer blocks are, the less each depends on the one before.
func blockLength(before, after []block) time.Duration {
	const enough = 12
	length := time.Minute
	for _, longer := range lengths {
		if longer <= time.Hour && min(len(merged(before, longer)), len(merged(after, longer))) >= enough {
			length = longer
		}
	}
	return length
}

// tailLength picks the shortest block in which most creations count towards a p99.
func tailLength(before, after []block, least time.Duration) time.Duration {
	suits := func(blocks []block) bool {
		var counted, all int
		for _, b := range blocks {
			if all += len(b.seconds); len(b.seconds) >= samplesForP99 {
				counted += len(b.seconds)
			}
		}
		return 4*counted >= 3*all
	}
	for _, length := range lengths {
		if length >= least && suits(merged(before, length)) && suits(merged(after, length)) {
			return length
		}
	}
	return lengths[len(lengths)-1]
}

// compareLogs is compareWith for two periods in blocks of a minute.
func compareLogs(base, head *artifact.Test, before, after []block) []string {
	length := blockLength(before, after)
	forTail := tailLength(before, after, length)
	addRounds(base, merged(before, length), merged(before, forTail))
	addRounds(head, merged(after, length), merged(after, forTail))
	return compareWith(base, head)
}

// addRounds sorts the blocks' durations. Each of tails is one or more of the blocks, and its p99 goes to the first of them.
func addRounds(test *artifact.Test, blocks, tails []block) {
	for _, b := range blocks {
		var sum float64
		for _, s := range b.seconds {
			sum += float64(s)
		}
		test.Rounds = append(test.Rounds, artifact.Round{
			Round: len(test.Rounds) + 1, Start: 1, Time: b.start.UTC(), MeasuredS: b.length.Seconds(), Requests: int64(len(b.seconds)),
			Figures: map[string]float64{metric.Time: tidy(sum / float64(len(b.seconds))), metric.TimeMed: b.quantile(0.5)},
		})
	}
	for _, tail := range tails {
		if len(tail.seconds) >= samplesForP99 {
			first, _ := slices.BinarySearchFunc(blocks, tail.start, func(b block, start time.Time) int { return b.start.Compare(start) })
			test.Rounds[first].Figures[metric.TimeP99] = tail.quantile(0.99)
		}
	}
}

// quantile is Hazen's, type 5 of Hyndman and Fan. Unlike the usual one, it does not
// grow with the number of samples, so a busier period does not seem to have a longer tail.
func (b block) quantile(q float64) float64 {
	slices.Sort(b.seconds)
	rank, fraction := math.Modf(q*float64(len(b.seconds)) - 0.5)
	low, high := float64(b.seconds[int(rank)]), float64(b.seconds[min(int(rank)+1, len(b.seconds)-1)])
	return tidy(low + (high-low)*fraction)
}

// notableTail is the rise in a p99 that keeps a verdict open where there are too few blocks to judge it.
const notableTail = 1.25

// compareWith has head judged against base, by the figures that both have. It returns any warning.
func compareWith(base, head *artifact.Test) []string {
	head.Comparison = &artifact.Comparison{Against: artifact.Base, Pairing: artifact.PairingBlocks}
	judge := func(name, stat string) {
		head.Policy.Metrics = append(head.Policy.Metrics, artifact.CustomMetric{Name: name, Stat: stat})
	}
	judge(metric.Time, "avg")
	if roundsWith(base, metric.TimeMed) > 0 {
		judge(metric.TimeMed, "med")
	}
	if min(roundsWith(base, metric.TimeP99), roundsWith(head, metric.TimeP99)) >= compare.MinBlocks {
		judge(metric.TimeP99, "p(99)")
		return nil
	}
	if hasP99(base) && hasP99(head) && *head.Duration.P99 > notableTail**base.Duration.P99 {
		for _, test := range []*artifact.Test{base, head} {
			for _, round := range test.Rounds {
				delete(round.Figures, metric.TimeP99)
			}
			test.Rounds[0].Figures[metric.TimeP99] = *test.Duration.P99 / 1000
		}
		judge(metric.TimeP99, "p(99)")
	}
	return []string{fmt.Sprintf("a change in the p99 cannot be proven: that takes %d blocks of time a side, with %d creations in each", compare.MinBlocks, samplesForP99)}
}

func hasP99(test *artifact.Test) bool {
	return len(test.Rounds) > 0 && test.Rounds[0].Figures != nil && test.Requests != nil && *test.Requests >= samplesForP99 &&
		test.Duration != nil && test.Duration.P99 != nil
}

func roundsWith(test *artifact.Test, name string) (count int) {
	for _, round := range test.Rounds {
		if _, ok := round.Figures[name]; ok {
			count++
		}
	}
	return count
}
