package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

var shop = Key{Project: "team/shop", Component: "shop"}

// runAt returns the run of the nth commit, made n hours into 2025.
func runAt(n int) artifact.HistoryRun {
	run := artifact.NewHistoryRun(&artifact.Results{
		Subject: artifact.Subject{
			Project: shop.Project, Component: shop.Component, Commit: fmt.Sprintf("%08x%032d", n, 0), PipelineID: int64(1000 + n),
			CommitTime: time.Date(2025, time.January, 1, n, 0, 0, 0, time.UTC),
		},
		Tests: []artifact.Test{{Name: "search", Variant: artifact.Head, TTFB: &artifact.Stats{Med: new(float64(100 + n))}}},
	})
	run.Sequence = new(int64(n))
	return run
}

func nameOf(t rapid.TB, run artifact.HistoryRun) string {
	t.Helper()
	entry, err := entryOf(run)
	if err != nil {
		t.Fatal(err)
	}
	return entry.name
}

func TestTheOrderIsSoundWhenOnlySomeRunsHaveASequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var names []string
		trueClocks := rapid.Bool().Draw(t, "true clocks")
		for n := range rapid.IntRange(0, 12).Draw(t, "runs") {
			run := runAt(n)
			if !trueClocks {
				run.CommitTime = runAt(rapid.IntRange(0, 6).Draw(t, "hour")).CommitTime
			}
			if rapid.Bool().Draw(t, "shallow") {
				run.Sequence = nil
			}
			names = append(names, nameOf(t, run))
		}
		runs := newIndex(rapid.Permutation(names).Draw(t, "arrival")).Runs
		if got := namesOf(runs); len(got) != len(names) || !slices.Equal(got, namesOf(newIndex(names).Runs)) || trueClocks && !slices.Equal(got, names) {
			t.Fatalf("%q became %q", names, got)
		}
		sequenced := slices.DeleteFunc(slices.Clone(runs), func(e Entry) bool { return e.Sequence < 0 })
		timed := slices.DeleteFunc(runs, func(e Entry) bool { return e.Sequence >= 0 })
		if !slices.IsSortedFunc(sequenced, func(a, b Entry) int { return int(a.Sequence - b.Sequence) }) || !slices.IsSortedFunc(timed, byTime) {
			t.Fatalf("out of order: %q and %q", namesOf(sequenced), namesOf(timed))
		}
	})
}

func FuzzNamesKeepTheirText(f *testing.F) {
	f.Add("team/shop", "my_api", "v1.2.3+build")
	f.Add("..", "../x", "release/é 1..")
	f.Add("", "__", "_2f")
	f.Fuzz(func(t *testing.T, project, component, tag string) {
		run := runAt(1)
		run.Project, run.Component, run.Tag = project, component, tag
		entry, err := entryOf(run)
		if component == "" || len(project+component+tag) > 40 {
			return
		}
		if key, ok := parseKey(KeyOf(run).name()); err != nil || !ok || key != KeyOf(run) || entry.Tag != tag {
			t.Errorf("got %q and the tag %q, error %v", key, entry.Tag, err)
		}
	})
}

func TestRetentionByAgeCountsFromTheNewestRunButNotFromTheFuture(t *testing.T) {
	ahead, recent := runAt(200), runAt(199)
	ahead.CommitTime, recent.CommitTime = time.Now().AddDate(30, 0, 0), time.Now()
	for name, c := range map[string]struct {
		runs []artifact.HistoryRun
		want int
	}{
		"a project at rest":     {[]artifact.HistoryRun{runAt(1), runAt(90), runAt(100)}, 1},
		"a clock that is ahead": {[]artifact.HistoryRun{runAt(1), recent, ahead}, 1},
	} {
		var names []string
		for _, run := range c.runs {
			names = append(names, nameOf(t, run))
		}
		if diff := cmp.Diff(names[:c.want], namesOf(Retention{Age: 24 * time.Hour}.expired(newIndex(names)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
