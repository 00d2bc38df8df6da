package git

import (
	"slices"
	"testing"
)

func TestFirstParentsInFullAndShallowClones(t *testing.T) {
	t.Parallel()
	origin, commits := history(t, 4)
	branchOff := func(name, from string) string {
		do(t, origin, "switch", "--create", name, from)
		do(t, origin, "commit", "--allow-empty", "-m", name)
		defer do(t, origin, "switch", "main")
		return do(t, origin, "rev-parse", "HEAD")
	}
	stable, topic := branchOff("stable", commits[1]), branchOff("topic", commits[2])
	do(t, origin, "merge", "--no-ff", "-m", "Merge topic", "topic")
	merge := do(t, origin, "rev-parse", "HEAD")

	for name, c := range map[string]struct {
		old, tip string
		want     []string
	}{
		"on the line":        {commits[1], merge, []string{commits[1], commits[2], commits[3], merge}},
		"on a stable branch": {stable, merge, []string{stable, commits[1], commits[2], commits[3], merge}},
		"on a merged branch": {topic, merge, []string{topic, commits[2], commits[3], merge}},
		"swapped":            {merge, commits[1], []string{merge}},
	} {
		for _, dir := range []string{origin, shallowClone(t, origin)} {
			for _, sha := range []string{c.old, c.tip} {
				if _, err := Fetch(t.Context(), dir, sha); err != nil {
					t.Fatal(err)
				}
			}
			line, err := FirstParents(t.Context(), dir, c.old, c.tip)
			if err != nil || !slices.EqualFunc(line, c.want, func(r Revision, sha string) bool { return r.SHA == sha }) {
				t.Errorf("%s, shallow %t: got %v, %v; want %v", name, dir != origin, line, err, c.want)
			}
		}
	}

	do(t, origin, "switch", "--orphan", "unrelated")
	do(t, origin, "commit", "--allow-empty", "-m", "unrelated")
	if line, err := FirstParents(t.Context(), origin, do(t, origin, "rev-parse", "HEAD"), merge); err == nil {
		t.Errorf("unrelated histories gave %v", line)
	}
}

func TestChangedComparesTwoCommitsWhateverTheWorkTreeHolds(t *testing.T) {
	t.Parallel()
	dir, commits := history(t, 2)
	write(t, dir, "n", "0")
	write(t, dir, ".gitattributes", "")
	if got := Changed(t.Context(), dir, commits[0], commits[1]); !slices.Equal(got, []string{"n"}) {
		t.Errorf("between the commits: %v", got)
	}
	if got := Changed(t.Context(), dir, commits[0], ""); !slices.Equal(got, []string{".gitattributes"}) {
		t.Errorf("against the work tree: %v", got)
	}
}
