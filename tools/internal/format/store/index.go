package store

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Index is what one history holds. It depends only on the set of records.
type Index struct {
	// Runs are the default branch's and Releases the tags', oldest commit first.
	// A tag may be on any branch, so its run is no part of the trend.
	Runs, Releases []Entry
	// Pins are in force, in the order in which they were made. The last is the reference.
	Pins []Entry

	lastMark int64
}

func newIndex(names []string) *Index {
	var runs, releases, marks []Entry
	seen := map[string]bool{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		switch entry, ok := parseEntry(name); {
		case !ok:
		case entry.kind != "":
			marks = append(marks, entry)
		case seen[entry.id]: // two writers at once, which disagreed on its position
		case entry.Tag != "":
			releases, seen[entry.id] = append(releases, entry), true
		default:
			runs, seen[entry.id] = append(runs, entry), true
		}
	}
	index := &Index{Runs: inOrder(runs), Releases: inOrder(releases)}
	slices.SortStableFunc(marks, func(a, b Entry) int { return cmp.Compare(a.mark, b.mark) })
	for _, mark := range marks {
		index.Pins = slices.DeleteFunc(index.Pins, func(pin Entry) bool { return pin.id == mark.id })
		if index.lastMark = mark.mark; mark.kind == kindPin {
			index.Pins = append(index.Pins, mark)
		}
	}
	return index
}

func byTime(a, b Entry) int {
	return cmp.Or(a.CommitTime.Compare(b.CommitTime), cmp.Compare(a.origin, b.origin), cmp.Compare(a.id, b.id))
}

// inOrder sorts entries with a sequence by it and the others by time, and then
// puts each of the others after the last sequenced entry that is not newer.
// Comparing pairs by sequence where both have one and else by time would not be
// transitive, as commit times need not rise along a branch.
func inOrder(entries []Entry) []Entry {
	var sequenced, timed []Entry
	for _, entry := range entries {
		if entry.Sequence >= 0 {
			sequenced = append(sequenced, entry)
		} else {
			timed = append(timed, entry)
		}
	}
	slices.SortFunc(sequenced, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), byTime(a, b)) })
	slices.SortFunc(timed, byTime)
	all := make([]Entry, len(entries))
	for s, t := len(sequenced)-1, len(timed)-1; s >= 0 || t >= 0; {
		if s < 0 || t >= 0 && byTime(timed[t], sequenced[s]) > 0 {
			all[s+t+1], t = timed[t], t-1
		} else {
			all[s+t+1], s = sequenced[s], s-1
		}
	}
	return all
}

// minPrefix is the length of git's shortest usual abbreviation.
const minPrefix = 7

// Is reports whether a tag or a commit, either side's abbreviated, names the entry.
func (e Entry) Is(ref string) bool {
	commit := strings.ToLower(ref)
	shorter := min(len(commit), len(e.Commit))
	return ref != "" && ref == e.Tag || commit == e.Commit || shorter >= minPrefix && commit[:shorter] == e.Commit[:shorter]
}

// Last returns the position of the last entry that a tag or a commit names, or -1.
func Last(entries []Entry, ref string) int {
	for i, entry := range slices.Backward(entries) {
		if entry.Is(ref) {
			return i
		}
	}
	return -1
}

// Until returns the runs up to a position in the history, that of a commit with
// no run. The sequence is negative if it is not known.
func (x *Index) Until(commitTime time.Time, sequence int64) []Entry {
	for i, run := range slices.Backward(x.Runs) {
		bySequence := sequence >= 0 && run.Sequence >= 0
		if bySequence && run.Sequence <= sequence || !bySequence && !run.CommitTime.After(commitTime) {
			return x.Runs[:i+1]
		}
	}
	return nil
}

// Retention says what to keep. A zero keeps everything, and a pinned run always stays.
type Retention struct {
	// Runs and Releases count the newest.
	Runs, Releases int
	// Age is that of a run's commit, counted back from the newest run's: a
	// project that rests keeps its history. It does not concern releases.
	Age time.Duration
}

func (r Retention) expired(index *Index) []Entry {
	var cutoff time.Time
	if n := len(index.Runs); r.Age > 0 && n > 0 {
		// A commit from a clock that is years ahead must not expire all the others.
		cutoff = slices.MinFunc([]time.Time{index.Runs[n-1].CommitTime, time.Now()}, time.Time.Compare).Add(-r.Age)
	}
	var expired []Entry
	for i, run := range index.Runs {
		if r.Runs > 0 && i < len(index.Runs)-r.Runs || run.CommitTime.Before(cutoff) {
			expired = append(expired, run)
		}
	}
	if r.Releases > 0 {
		expired = append(expired, index.Releases[:max(len(index.Releases)-r.Releases, 0)]...)
	}
	return slices.DeleteFunc(expired, func(entry Entry) bool {
		return slices.ContainsFunc(index.Pins, func(pin Entry) bool { return pin.id == entry.id })
	})
}
