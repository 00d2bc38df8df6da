package matrix

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
)

// suiteChanges asks git how the scripts have changed since the version before
// the newest was released, or in the last month if that has no date.
func (m *measurer) suiteChanges(ctx context.Context, releases *artifact.Releases) artifact.SuiteChanges {
	suite := artifact.SuiteChanges{Since: releases.Time.Truncate(24*time.Hour).AddDate(0, -1, 0)}
	if n := len(releases.Versions); n > 1 && !releases.Versions[n-2].Date.IsZero() {
		suite.Since = releases.Versions[n-2].Date
	}
	changes, err := git.ChangesSince(ctx, m.folder.Root, suite.Since)
	if errors.Is(err, git.ErrShallow) {
		m.progress.Warnf("the post does not list new scripts, as %v; fetch its history, or set GIT_DEPTH to 0", err)
	}
	if err != nil {
		return artifact.SuiteChanges{} // a folder need not be in git
	}
	scripts, folders := m.folder.Sources(), map[string]bool{}
	for _, script := range scripts {
		path := script[0].Path
		folders[filepath.Dir(path)] = true
		switch {
		case slices.ContainsFunc(scripts, func(other k6script.Script) bool { return other.Imports(path) }) && !script[0].Runs():
		case changes[path] == git.Added:
			suite.Added = append(suite.Added, path)
		case slices.ContainsFunc(script, func(module k6script.Module) bool { return changes[module.Path] != "" }):
			suite.Changed = append(suite.Changed, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if changes[path] == git.Deleted && folders[filepath.Dir(path)] && k6script.HasExtension(path) {
			suite.Removed = append(suite.Removed, path)
		}
	}
	return suite
}
