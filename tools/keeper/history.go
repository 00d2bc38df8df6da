package keeper

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// history is one component's records in one store.
type history struct {
	*store.Index
	store *store.Store
	key   store.Key
}

// first opens the history in the first store.
func (f place) first(ctx context.Context, p entry.Process) (*history, error) {
	addresses, err := f.addresses(p)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(addresses[0], p.Getenv)
	if err != nil {
		return nil, err
	}
	h, err := f.in(ctx, p, s)
	return h, inStore(s, err)
}

// in finds the one history that the flags and the job's variables can mean. If
// there is none, the history that it returns is empty.
func (f place) in(ctx context.Context, p entry.Process, s *store.Store) (*history, error) {
	keys, err := s.Keys(ctx)
	if err != nil {
		return nil, err
	}
	want := store.Key{Component: f.Component, Project: cmp.Or(f.Project, p.Getenv("CI_MERGE_REQUEST_PROJECT_PATH"), p.Getenv("CI_PROJECT_PATH"))}
	found := matching(keys, want)
	switch {
	case len(found) > 1:
		return nil, cli.BadInputf("it holds several histories (%s); choose one with --component or --project", joined(found))
	case len(found) == 1:
		index, err := s.Index(ctx, found[0])
		return &history{index, s, found[0]}, err
	case len(keys) > 0:
		cli.NewProgress(p).Infof("%s holds only other histories: %s.", s, joined(keys))
	}
	return &history{&store.Index{}, s, want}, nil
}

// matching lets runs that were recorded outside a pipeline serve a project that has none of its own.
func matching(keys []store.Key, want store.Key) []store.Key {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key store.Key) bool { return want.Component != "" && key.Component != want.Component })
	if want.Project == "" {
		return keys
	}
	if !slices.ContainsFunc(keys, func(key store.Key) bool { return key.Project == want.Project }) {
		want.Project = ""
	}
	return slices.DeleteFunc(keys, func(key store.Key) bool { return key.Project != want.Project })
}

func joined[T interface{ String() string }](items []T) string {
	const most = 20
	var names []string
	for _, item := range items[max(len(items)-most, 0):] {
		names = append(names, item.String())
	}
	if len(items) > most {
		names = append(names, "and "+count(len(items)-most, "other"))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// find returns the last run that a tag or a commit names, preferring a release.
func (h *history) find(ref string) (store.Entry, error) {
	for _, entries := range [][]store.Entry{h.Releases, h.Runs, h.Pins} {
		if i := store.Last(entries, ref); i >= 0 {
			return entries[i], nil
		}
	}
	return store.Entry{}, cli.BadInputf("it has no run of %q; give a recorded commit, or one of its releases: %s", ref, joined(h.Releases))
}
