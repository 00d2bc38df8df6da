package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func do(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "-c", "protocol.file.allow=always"}
	out, err := call{dir: dir, env: []string{"GIT_COMMITTER_DATE=1700000000 +0100"}, args: append(settings, args...)}.run(t.Context())
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return out
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return string(text)
}

// history returns a repository and its commits, oldest first. Commit i has "i" in the file n.
func history(t *testing.T, length int) (dir string, commits []string) {
	testenv.Tool(t, "git")
	dir = t.TempDir()
	do(t, dir, "init", "-b", "main")
	write(t, dir, ".gitattributes", "n export-ignore\n")
	for i := range length {
		write(t, dir, "n", fmt.Sprint(i))
		do(t, dir, "add", ".")
		do(t, dir, "commit", "-m", "step")
		commits = append(commits, do(t, dir, "rev-parse", "HEAD"))
	}
	return dir, commits
}

func shallowClone(t *testing.T, origin string) string {
	dir := t.TempDir()
	do(t, dir, "clone", "--depth=1", "file://"+origin, ".")
	return dir
}

func TestCommit(t *testing.T) {
	dir, commits := history(t, 2)
	sha, when, err := Commit(t.Context(), dir, "HEAD~1")
	if err != nil || sha != commits[0] || when.Unix() != 1700000000 {
		t.Errorf("got %s, %v, %v", sha, when, err)
	}
}

func TestFetchFindsWhatAShallowCloneLacks(t *testing.T) {
	origin, commits := history(t, 4)
	do(t, origin, "branch", "old", commits[1])
	do(t, origin, "tag", "-a", "-m", "release", "v1", commits[1])
	for _, ref := range []string{commits[1], commits[1][:8], "old", "origin/old", "v1", "HEAD~2"} {
		if sha, err := Fetch(t.Context(), shallowClone(t, origin), ref); err != nil || sha != commits[1] {
			t.Errorf("Fetch(%s) = %s, %v", ref, sha, err)
		}
	}
	clone := shallowClone(t, origin)
	for _, ref := range []string{"missing", "--all", "old:main", ""} {
		if sha, err := Fetch(t.Context(), clone, ref); err == nil {
			t.Errorf("Fetch(%q) = %s", ref, sha)
		}
	}
}

func TestErrorsHideARemotesCredentials(t *testing.T) {
	dir, _ := history(t, 1)
	// git repeats an argument that it cannot use, as it does a remote's address.
	_, err := run(t.Context(), dir, "log", "https://gitlab-ci-token:hunter2@host.invalid/a.git")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	_, err = run(t.Context(), dir, "show-ref", "--verify", "https://gitlab-ci-token:hunter2@host.invalid/a.git")
	if err == nil || !strings.Contains(err.Error(), "https://host.invalid/a.git") {
		t.Errorf("got %v", err)
	}
}

func TestAncestorsDeepenAShallowClone(t *testing.T) {
	origin, commits := history(t, 5)
	got, err := Ancestors(t.Context(), shallowClone(t, origin), commits[4], 3)
	if want := []string{commits[3], commits[2], commits[1]}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestExportLeavesTheWorkTreeAlone(t *testing.T) {
	module, moduleCommits := history(t, 2)
	dir, _ := history(t, 1)
	do(t, dir, "submodule", "add", module, "lib")
	do(t, filepath.Join(dir, "lib"), "checkout", moduleCommits[0])
	do(t, dir, "commit", "-am", "add lib")
	do(t, filepath.Join(dir, "lib"), "checkout", moduleCommits[1])
	write(t, dir, "n", "edited")
	do(t, dir, "add", "n")
	before := do(t, dir, "status", "--porcelain")

	dest := filepath.Join(t.TempDir(), "base")
	if err := Export(t.Context(), dir, do(t, dir, "rev-parse", "HEAD"), dest); err != nil {
		t.Fatal(err)
	}
	got := []string{read(dest, "n"), read(dest, "lib/n"), read(dir, "n"), read(dir, "lib/n"), do(t, dir, "status", "--porcelain")}
	if want := []string{"0", "0", "edited", "1", before}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
