package git

import (
	"context"
	"strconv"
)

// Depth returns the number of commits on the first-parent line that ends in a
// commit, itself included. It is 0 if the clone cannot know: it lacks the
// commit, or is shallow.
func Depth(ctx context.Context, dir, sha string) int64 {
	if shallow(ctx, dir) {
		return 0
	}
	count, _ := run(ctx, dir, "rev-list", "--first-parent", "--count", "--end-of-options", sha, "--")
	depth, _ := strconv.ParseInt(count, 10, 64) // no answer is 0
	return depth
}
