package keeper

import (
	"context"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// searchedAncestors is how far back a commit's nearest run is sought.
const searchedAncestors = 500

// until returns the runs at or before a commit, which need have none itself. It
// says so when it has to assume the commit's position.
func (h *history) until(ctx context.Context, p entry.Process, ref string) []store.Entry {
	if runs, found := h.through(ref); found || len(h.Runs) == 0 {
		return runs
	}
	release, missing := h.find(ref)
	if missing == nil {
		ref = release.Commit
	} else if p.Getenv("GITLAB_CI") != "" {
		// A job's shallow clone may lack the merge base. If origin does too, git.Commit fails.
		_, _ = git.Fetch(ctx, ".", ref)
	}
	sha, when, unknown := git.Commit(ctx, ".", ref)
	line := []string{ref}
	if unknown == nil {
		ancestors, _ := git.Ancestors(ctx, ".", sha, searchedAncestors) // without them, the position is assumed
		line = append([]string{sha}, ancestors...)
	}
	if runs, found := h.through(line...); found {
		return runs
	}

	progress := cli.NewProgress(p)
	switch {
	case missing == nil:
		return h.Until(release.CommitTime, release.Sequence)
	case unknown != nil:
		progress.Warnf("neither the store nor git knows the commit %s; it is assumed to be newer than every run", ref)
		return h.Runs
	}
	depth := git.Depth(ctx, ".", sha)
	if depth == 0 {
		depth = -1
	}
	runs := h.Until(when, depth)
	if len(runs) > 0 {
		progress.Warnf("no run is of %.8s or its nearest ancestors; by depth or commit time, it is assumed to follow %s", sha, runs[len(runs)-1])
	}
	return runs
}

// through returns the runs up to the first of the commits that has one.
func (h *history) through(commits ...string) ([]store.Entry, bool) {
	for _, commit := range commits {
		if i := store.Last(h.Runs, commit); i >= 0 {
			return h.Runs[:i+1], true
		}
	}
	return nil, false
}
