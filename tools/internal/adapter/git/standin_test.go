package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
)

func TestAStandInAnswersForCommitsThatItLacks(t *testing.T) {
	dir, files, export := t.TempDir(), t.TempDir(), t.TempDir()
	content := map[string]string{".gitattributes": "* text eol=crlf\n", ".gitignore": "*\n", "mixed.txt": "a\r\nb\n"}
	for name, text := range content {
		if err := os.WriteFile(filepath.Join(files, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	base, parent, when := strings.Repeat("b", 40), strings.Repeat("a", 40), time.Unix(1_700_000_000, 0)
	if err := git.StandIn(t.Context(), dir, []git.Stub{{SHA: base, Time: when}, {SHA: parent}}, files); err != nil {
		t.Fatal(err)
	}
	if sha, at, err := git.Commit(t.Context(), dir, base); err != nil || sha != base || !at.Equal(when) {
		t.Errorf("got %s at %v, %v", sha, at, err)
	}
	if line, err := git.Ancestors(t.Context(), dir, base, 5); err != nil || !slices.Equal(line, []string{parent}) {
		t.Errorf("got the ancestors %v, %v", line, err)
	}
	if depth := git.Depth(t.Context(), dir, base); depth != 0 {
		t.Errorf("it claims to know a depth of %d", depth)
	}
	if err := git.Export(t.Context(), dir, base, export); err != nil {
		t.Fatal(err)
	}
	for name, want := range content {
		if got, err := os.ReadFile(filepath.Join(export, name)); string(got) != want {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
}
