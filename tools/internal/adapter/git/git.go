// Package git asks the git program about a repository. Nothing here changes the
// work tree, the index or a branch, and no error repeats a remote's credentials.
// Every call has a deadline and a limit on its output.
package git

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// Toplevel returns the root of the work tree that holds dir, if there is one.
func Toplevel(ctx context.Context, dir string) (string, bool) {
	top, err := run(ctx, dir, "rev-parse", "--show-toplevel")
	return top, err == nil && top != ""
}

// Branch returns the branch that is checked out, or "" if there is none.
func Branch(ctx context.Context, dir string) string {
	branch, _ := run(ctx, dir, "symbolic-ref", "--quiet", "--short", "HEAD")
	return branch
}

// Commit returns the full SHA and the commit time of a ref that the clone has.
func Commit(ctx context.Context, dir, ref string) (sha string, when time.Time, err error) {
	if sha, err = resolve(ctx, dir, ref); err != nil {
		return "", time.Time{}, fmt.Errorf("find the commit %q: %w", ref, err)
	}
	stamp, err := run(ctx, dir, "show", "--no-patch", "--no-show-signature", "--format=%ct", sha, "--")
	if err != nil {
		return "", time.Time{}, fmt.Errorf("read the commit %q: %w", ref, err)
	}
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil {
		return "", time.Time{}, fmt.Errorf("read the time of the commit %q: %w", ref, err)
	}
	return sha, time.Unix(seconds, 0).UTC(), nil
}

func resolve(ctx context.Context, dir, ref string) (string, error) {
	return run(ctx, dir, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
}
