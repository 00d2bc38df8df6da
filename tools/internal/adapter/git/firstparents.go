package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Revision is a commit as a log shows it.
type Revision struct {
	SHA, Author, Subject string
	Parents              []string
}

// Follows reports whether a commit is the revision's first parent.
func (r Revision) Follows(sha string) bool { return len(r.Parents) > 0 && r.Parents[0] == sha }

// FirstParents returns old, and then the commits of tip's first-parent line that old lacks, oldest
// first. If old is off that line, as a tag on a stable branch is, the commit at which the two part
// comes second. It returns old alone if that holds tip. A shallow clone is deepened as far as needed.
func FirstParents(ctx context.Context, dir, old, tip string) ([]Revision, error) {
	line, err := revisions(ctx, dir, "--first-parent", tip, "^"+old)
	rootless := func() bool { return err == nil && len(line) > 0 && len(line[0].Parents) == 0 }
	for _, more := range []string{"--deepen=100", "--deepen=1000", "--unshallow"} {
		// Off the line, the ends of a shallow history may hide where the two part.
		if err != nil || len(line) == 0 || line[0].Follows(old) || !shallow(ctx, dir) {
			break
		}
		// Either may be a commit that was never pushed.
		if tipErr, oldErr := fetch(ctx, dir, tip, more), deepenIfShallow(ctx, dir, old, more); tipErr != nil && oldErr != nil {
			return nil, fmt.Errorf("deepen the shallow clone: %w", tipErr)
		}
		line, err = revisions(ctx, dir, "--first-parent", tip, "^"+old)
	}
	if rootless() {
		return nil, fmt.Errorf("%.8s and %.8s share no history", old, tip)
	} else if err != nil {
		return nil, err
	}
	before := []string{old}
	if len(line) > 0 && !line[0].Follows(old) {
		before = append(before, line[0].Parents[0])
	}
	slices.Reverse(before)
	first, err := revisions(ctx, dir, append([]string{"--no-walk=unsorted"}, before...)...)
	return append(first, line...), err
}

func deepenIfShallow(ctx context.Context, dir, sha, option string) error {
	if !shallow(ctx, dir) {
		return nil
	}
	return fetch(ctx, dir, sha, option)
}

// revisions lists commits in the reverse of git's order.
func revisions(ctx context.Context, dir string, selection ...string) (found []Revision, err error) {
	out, err := run(ctx, dir, slices.Concat([]string{"rev-list", "--encoding=UTF-8", "--format=%H%x00%P%x00%an%x00%s"}, selection, []string{"--"})...)
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if fields := strings.Split(line, "\x00"); len(fields) == 4 {
			found = append(found, Revision{SHA: fields[0], Parents: strings.Fields(fields[1]), Author: fields[2], Subject: fields[3]})
		}
	}
	slices.Reverse(found)
	return found, nil
}
