package git

import (
	"context"
	"slices"
	"strings"
)

// Filtered lists the tracked files below dir that .gitattributes gives a filter.
// Outside a repository there are none.
func Filtered(ctx context.Context, dir, filter string) []string {
	names, _ := run(ctx, dir, "ls-files", "-z", "--", ":(attr:filter="+filter+")")
	return splitNames(names)
}

// Ignores reports whether a file is untracked and ignored, so that a clone lacks it.
func Ignores(ctx context.Context, dir, file string) bool {
	_, err := run(ctx, dir, "check-ignore", "--quiet", "--", file)
	return err == nil
}

// Tracks reports whether a file, or any file in a folder, is tracked.
func Tracks(ctx context.Context, dir, path string) bool {
	names, _ := run(ctx, dir, "--literal-pathspecs", "ls-files", "--", path) // outside a repository, none is
	return names != ""
}

// Unchanged reports whether head's tracked files are those of the commit base. An empty head is the work tree.
func Unchanged(ctx context.Context, dir, base, head string) bool {
	_, err := diff(ctx, dir, base, head, "--quiet")
	return err == nil
}

func diff(ctx context.Context, dir, base, head string, options ...string) (string, error) {
	return run(ctx, dir, slices.Concat([]string{"diff"}, options, strings.Fields(base+" "+head), []string{"--"})...)
}

// Renames returns the former name of each file of the work tree that has moved since a commit.
func Renames(ctx context.Context, dir, sha string) (map[string]string, error) {
	listing, err := run(ctx, dir, "diff", "--find-renames", "--diff-filter=R", "--name-status", "--relative", "-z", sha, "--")
	former := map[string]string{}
	// Each has a score, the old name and the new one.
	for rename := range slices.Chunk(splitNames(listing), 3) {
		if len(rename) == 3 {
			former[rename[2]] = rename[1]
		}
	}
	return former, err
}

// Changed returns the files that differ between base and head, as for Unchanged, or none if git cannot tell.
func Changed(ctx context.Context, dir, base, head string) []string {
	listing, _ := diff(ctx, dir, base, head, "--name-only", "--relative", "-z")
	return splitNames(listing)
}

func splitNames(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}
