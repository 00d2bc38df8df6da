package trial

import (
	"cmp"
	"slices"
)

// The sides of a trial.
const (
	off = iota
	on
)

// widths are the lengths of buckets and blocks, in seconds. Each divides the next.
var widths = []int64{1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200}

// maxCells is how many cells there may be before the buckets widen.
const maxCells = 40_000

// cell is one worker class on one side, in one bucket of time or one window.
type cell struct {
	class, side int32
	at          int64
}

type sums struct {
	jobs, failed int64
	// count and seconds are of the jobs that succeeded and have the field.
	count, seconds, failedSeconds [len(fields)]float64
}

func (s sums) has(field int) bool { return s.count[field] > 0 || s.failedSeconds[field] > 0 }

// all is what every job took together. One that lacks the field counts as the others' mean.
func (s sums) all(field int) float64 {
	return s.seconds[field]/max(s.count[field], 1)*float64(s.jobs-s.failed) + s.failedSeconds[field]
}

func (s *sums) add(other sums) {
	s.jobs, s.failed = s.jobs+other.jobs, s.failed+other.failed
	for i := range fields {
		s.count[i] += other.count[i]
		s.seconds[i] += other.seconds[i]
		s.failedSeconds[i] += other.failedSeconds[i]
	}
}

// tally adds up jobs in any order. A log's span is not known until it is read,
// so buckets start at a second and widen when there are too many.
type tally struct {
	classes []string
	indexes map[string]int32
	cells   map[cell]*sums
	width   int64
	// byClock is true once the blocks follow the clock, and not the flags' turns.
	byClock bool
	// first and last are the ends of each side's jobs, in seconds since 1970, and jobs their number.
	first, last, jobs [2]int64
}

// separate reports two periods that neither take turns nor mostly overlap, so that each had traffic of its own.
func (t *tally) separate() bool {
	overlap := min(t.last[off], t.last[on]) - max(t.first[off], t.first[on])
	return t.byClock && 2*overlap < min(t.last[off]-t.first[off], t.last[on]-t.first[on])
}

func newTally() *tally {
	return &tally{indexes: map[string]int32{}, cells: map[cell]*sums{}, width: widths[0]}
}

func (t *tally) addByTime(j job, side int) {
	at := j.ended.Unix()
	t.first[side], t.last[side] = min(cmp.Or(t.first[side], at), at), max(t.last[side], at)
	t.jobs[side]++
	t.add(j, side, at-at%t.width)
	if len(t.cells) > maxCells && t.width < widths[len(widths)-1] {
		t.width = widths[slices.Index(widths, t.width)+1]
		t.regroup(func(c cell) int64 { return c.at - c.at%t.width })
	}
}

func (t *tally) add(j job, side int, at int64) {
	class, known := t.indexes[string(j.class)]
	if !known {
		class = int32(len(t.classes))
		t.classes = append(t.classes, string(j.class))
		t.indexes[t.classes[class]] = class
	}
	one := sums{jobs: 1}
	if j.failed {
		one.failed = 1
	}
	for i, value := range j.seconds {
		switch {
		case value == missing:
		case j.failed:
			one.failedSeconds[i] = value
		default:
			one.count[i], one.seconds[i] = 1, value
		}
	}
	addTo(t.cells, cell{class, int32(side), at}, one)
}

func addTo(cells map[cell]*sums, c cell, more sums) {
	total := cells[c]
	if total == nil {
		total = &sums{}
		cells[c] = total
	}
	total.add(more)
}

// regroup moves every cell to a new place, merging those that meet. The fixed
// order keeps the sums the same from run to run.
func (t *tally) regroup(place func(cell) int64) {
	merged := map[cell]*sums{}
	for _, c := range t.inOrder() {
		addTo(merged, cell{c.class, c.side, place(c)}, *t.cells[c])
	}
	t.cells = merged
}
