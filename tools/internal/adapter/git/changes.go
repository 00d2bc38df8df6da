package git

import (
	"context"
	"errors"
	"strings"
	"time"
)

// The ways in which a file can have changed.
const (
	Added   = "A"
	Deleted = "D"
)

// ErrShallow says that the clone lacks the history that was asked for.
var ErrShallow = errors.New("the clone is too shallow")

// ChangesSince returns git's status letter for each file in or below dir that
// HEAD has otherwise than its branch had at some time. The paths are from dir.
// A file that was moved has its new path alone, and is left out if nothing else changed.
func ChangesSince(ctx context.Context, dir string, since time.Time) (map[string]string, error) {
	before, err := run(ctx, dir, "rev-list", "-1", "--first-parent", "--before="+since.Format(time.RFC3339), "HEAD", "--")
	switch {
	case err != nil:
	case before == "" && shallow(ctx, dir):
		err = ErrShallow
	case before == "":
		before, err = call{dir: dir, args: []string{"hash-object", "-t", "tree", "--stdin"}, stdin: strings.NewReader("")}.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	listing, err := run(ctx, dir, "diff-tree", "-r", "-z", "-M", "--relative", "--name-status", before, "HEAD", "--")
	changes := map[string]string{}
	for words := strings.Split(listing, "\x00"); len(words) > 2; words = words[2:] {
		status := words[0]
		if strings.HasPrefix(status, "R") {
			words = words[1:]
		}
		if status != "R100" {
			changes[words[1]] = status[:1]
		}
	}
	return changes, err
}
