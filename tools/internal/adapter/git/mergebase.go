package git

import (
	"context"
	"fmt"
)

// deeper are the options with which a shallow clone is deepened, until two lines of history meet.
var deeper = []string{"--depth=100", "--depth=1000", "--depth=2147483647"}

// MergeBase returns the commit at which the work tree's history left a branch of origin.
func MergeBase(ctx context.Context, dir, branch string) (string, error) {
	head, err := resolve(ctx, dir, "HEAD")
	if err != nil {
		return "", fmt.Errorf("find the merge base with %s: %w", branch, err)
	}
	for _, depth := range deeper {
		var options []string
		if shallow(ctx, dir) {
			options = []string{depth}
			err = fetch(ctx, dir, head, depth)
		}
		if err == nil {
			err = fetch(ctx, dir, "refs/heads/"+branch, options...)
		}
		if err != nil {
			return "", fmt.Errorf("fetch %s from origin, to find the merge base: %w", branch, err)
		}
		if base, err := run(ctx, dir, "merge-base", head, "FETCH_HEAD"); err == nil {
			return base, nil
		} else if options == nil {
			break
		}
	}
	return "", fmt.Errorf("this commit shares no history with %s; set the input base_ref to a commit, or to none", branch)
}
