package compare

import (
	"math"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// MinRounds is the fewest rounds that can clear a change.
const MinRounds = 3

const (
	// failingPoints is how many more points of errors make base's side of a round cheaper than head's.
	failingPoints = 5
	failingAlpha  = 1e-4
)

// pair is one round on both sides.
type pair struct{ base, head *artifact.Round }

func pairRounds(base, head []artifact.Round) []pair {
	byNumber := make(map[int]*artifact.Round, len(base))
	for i := range base {
		byNumber[base[i].Round] = &base[i]
	}
	pairs := make([]pair, 0, len(head))
	for i := range head {
		if other, ok := byNumber[head[i].Round]; ok {
			pairs = append(pairs, pair{other, &head[i]})
		}
	}
	return pairs
}

func countStarts(pairs []pair) int {
	starts := map[int]bool{}
	for _, p := range pairs {
		starts[p.head.Start] = true
	}
	return len(starts)
}

// failureCounts returns base's failed requests, and head's.
func failureCounts(pairs []pair) (counts [2]Count) {
	for _, p := range pairs {
		for side, r := range []*artifact.Round{p.base, p.head} {
			counts[side].Hits += int64(math.Round(r.Figures[metric.Errors] / 100 * float64(r.Requests)))
			counts[side].Of += r.Requests
		}
	}
	return counts
}

// withoutBaseFailures leaves out the rounds in which base answered with errors
// where head did the work. Next to cheap errors, any working code looks like a regression.
func withoutBaseFailures(pairs []pair) []pair {
	if failed := failureCounts(pairs); !failed[0].Exceeds(failed[1], failingAlpha) {
		return pairs
	}
	return slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool {
		return p.base.Figures[metric.Errors]-p.head.Figures[metric.Errors] >= failingPoints
	})
}

// joinForTail joins adjacent rounds until they hold enough requests for a
// far percentile. In fewer requests than that, the percentile is about the slowest
// one, so the joined figure is the largest of theirs (block maxima).
func joinForTail(m rule, pairs []pair) (joined []pair) {
	var open pair
	for _, p := range pairs {
		before, inBase := p.base.Figures[m.Name]
		after, inHead := p.head.Figures[m.Name]
		if !inBase || !inHead {
			continue
		}
		if open.head == nil {
			open = pair{&artifact.Round{Figures: artifact.Figures{}}, &artifact.Round{Figures: artifact.Figures{}}}
		}
		open.head.Start = p.head.Start
		open.base.Requests, open.base.Figures[m.Name] = open.base.Requests+p.base.Requests, max(open.base.Figures[m.Name], before)
		open.head.Requests, open.head.Figures[m.Name] = open.head.Requests+p.head.Requests, max(open.head.Figures[m.Name], after)
		if min(open.base.Requests, open.head.Requests) >= m.TailRequests {
			joined, open = append(joined, open), pair{}
		}
	}
	return joined
}
