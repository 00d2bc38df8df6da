package git

import (
	"context"
	"strings"
)

// Tracked returns the files below dir that are in the index, or in a submodule's.
// Outside a repository there are none.
func Tracked(ctx context.Context, dir string) map[string]bool {
	listing, _ := run(ctx, dir, "ls-files", "-z", "--recurse-submodules")
	tracked := map[string]bool{}
	for path := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		tracked[path] = true
	}
	return tracked
}
