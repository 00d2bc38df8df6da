package trial

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// Jobs within half a minute share too much to be samples apart.
	shortestBlockS = 30
	// Longer blocks leave a day too few, and are used only to save memory.
	longestBlockS  = 3600
	longestWindowS = 4 * 3600
	wantedBlocks   = 12
	fewestWindows  = 4
	// jobsPerWindow tells windows from two thin logs of the same hours.
	jobsPerWindow = 5
)

// span is a block's place in time.
type span struct {
	start  time.Time
	length time.Duration
}

// spanOf says which block a cell stands for.
type spanOf func(cell) span

func (t *tally) inOrder() []cell {
	cells := slices.AppendSeq(make([]cell, 0, len(t.cells)), maps.Keys(t.cells))
	slices.SortFunc(cells, func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.side, b.side), cmp.Compare(a.class, b.class))
	})
	return cells
}

// intoBlocks merges buckets into blocks. If the two logs take turns, each turn
// is a block. Otherwise blocks follow the clock, so that days line up.
func (t *tally) intoBlocks() spanOf {
	var buckets [2][]int64
	for _, c := range t.inOrder() {
		buckets[c.side] = append(buckets[c.side], c.at)
	}
	buckets[off], buckets[on] = slices.Compact(buckets[off]), slices.Compact(buckets[on])

	turns := [2][]turn{turnsOf(buckets[off], buckets[on]), turnsOf(buckets[on], buckets[off])}
	if t.alternates(turns) {
		t.regroup(func(c cell) int64 {
			index, _ := slices.BinarySearchFunc(turns[c.side], c.at, func(one turn, at int64) int { return cmp.Compare(one.last, at) })
			return int64(index)
		})
		return func(c cell) span {
			one := turns[c.side][c.at]
			return spanAt(one.first, one.last-one.first+t.width)
		}
	}
	width := max(t.width, shortestBlockS)
	for _, wider := range widths {
		if wider > width && wider <= longestBlockS && min(occupied(buckets[off], wider), occupied(buckets[on], wider)) >= wantedBlocks {
			width = wider
		}
	}
	t.byClock = true
	t.regroup(func(c cell) int64 { return c.at - c.at%width })
	return func(c cell) span { return spanAt(c.at, width) }
}

func spanAt(start, length int64) span {
	return span{time.Unix(start, 0).UTC(), time.Duration(length) * time.Second}
}

// turn is a run of one side's buckets with none of the other's between them.
type turn struct{ first, last int64 }

func turnsOf(own, other []int64) []turn {
	var turns []turn
	for i, at := range own {
		if i > 0 {
			if next, _ := slices.BinarySearch(other, own[i-1]+1); next == len(other) || other[next] >= at {
				turns[len(turns)-1].last = at
				continue
			}
		}
		turns = append(turns, turn{at, at})
	}
	return turns
}

func (t *tally) alternates(turns [2][]turn) bool {
	if min(len(turns[off]), len(turns[on])) < fewestWindows {
		return false
	}
	var lengths []int64
	var covered int64
	all := slices.Concat(turns[off], turns[on])
	for _, one := range all {
		lengths, covered = append(lengths, one.last-one.first+t.width), covered+one.last-one.first
	}
	slices.Sort(lengths)
	typical := lengths[len(lengths)/2]
	// Logs of the same hours cover each moment twice.
	whole := max(turns[off][len(turns[off])-1].last, all[len(all)-1].last) - min(turns[off][0].first, turns[on][0].first)
	return typical >= shortestBlockS && typical <= longestWindowS && 4*covered <= 5*whole && t.jobs[off]+t.jobs[on] >= int64(jobsPerWindow*len(all))
}

func occupied(buckets []int64, width int64) int {
	return len(slices.CompactFunc(slices.Clone(buckets), func(a, b int64) bool { return a/width == b/width }))
}
