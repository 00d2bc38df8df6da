package git

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// ownConfig keeps the machine's git configuration, which may set up git-lfs, from a test.
func ownConfig(t *testing.T, text string) {
	dir := t.TempDir()
	write(t, dir, "config", text)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

func withoutGitLFS(t *testing.T) {
	bin := t.TempDir()
	if err := os.Symlink(testenv.Tool(t, "git"), filepath.Join(bin, "git")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("GIT_EXEC_PATH", bin)
}

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
}

// storeObject keeps stored under the name that content has.
func storeObject(t *testing.T, dir, content, stored string) {
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	folder := filepath.Join(dir, ".git/lfs/objects", oid[:2], oid[2:4])
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	write(t, folder, oid, stored)
}

func commitPointers(t *testing.T, contents map[string]string) (dir, sha string) {
	dir, _ = history(t, 1)
	write(t, dir, ".gitattributes", "*.dat filter=lfs -text\n")
	for name, content := range contents {
		write(t, dir, name, pointerTo(content))
	}
	do(t, dir, "add", ".")
	do(t, dir, "commit", "-m", "data")
	return dir, do(t, dir, "rev-parse", "HEAD")
}

func exported(t *testing.T, dir, sha string) string {
	t.Helper()
	dest := t.TempDir()
	if err := Export(t.Context(), dir, sha, dest); err != nil {
		t.Fatal(err)
	}
	return dest
}

func TestExportFillsPointersWithoutGitLFS(t *testing.T) {
	ownConfig(t, "")
	dir, sha := commitPointers(t, map[string]string{"stored é.dat": "old", "same.dat": "same", "skipped.dat": "large", "fixture.txt": "other"})
	// A laptop's filter, in a job whose image lacks the program.
	ownConfig(t, "[filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true\n")
	withoutGitLFS(t)
	write(t, dir, "stored é.dat", "new")
	write(t, dir, "same.dat", "same")
	write(t, dir, "fixture.txt", "edited")

	for _, stored := range []string{"", "bad"} {
		storeObject(t, dir, "old", stored)
		if err := Export(t.Context(), dir, sha, t.TempDir()); err == nil || !strings.Contains(err.Error(), "stored é.dat is a Git LFS pointer") {
			t.Errorf("with %q in the store: %v", stored, err)
		}
	}
	storeObject(t, dir, "old", "old")
	dest := exported(t, dir, sha)
	for name, want := range map[string]string{"stored é.dat": "old", "same.dat": "same", "skipped.dat": pointerTo("large"), "fixture.txt": pointerTo("other")} {
		if got := read(dest, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestExportFetchesWithGitLFS(t *testing.T) {
	testenv.Tool(t, "git-lfs")
	ownConfig(t, "")
	t.Setenv("GIT_LFS_SKIP_SMUDGE", "1")
	origin, sha := commitPointers(t, map[string]string{"table.dat": "old"})
	clone := shallowClone(t, origin)
	write(t, clone, "table.dat", "new")
	if err := Export(t.Context(), clone, sha, t.TempDir()); err == nil || !strings.Contains(err.Error(), "table.dat is a Git LFS pointer") {
		t.Errorf("where origin lacks it too: %v", err)
	}
	storeObject(t, origin, "old", "old")
	if got := read(exported(t, clone, sha), "table.dat"); got != "old" {
		t.Errorf("got %q", got)
	}
}

func TestExportHasASubmoduleThatHeadHasDropped(t *testing.T) {
	ownConfig(t, "")
	module, _ := history(t, 2)
	dir, _ := history(t, 1)
	do(t, dir, "submodule", "add", "../"+filepath.Base(module), "vendor/lib")
	do(t, dir, "commit", "-m", "add lib")
	base := do(t, dir, "rev-parse", "HEAD")
	if got := read(exported(t, shallowClone(t, dir), base), "vendor/lib/n"); got != "" {
		t.Errorf("a submodule that head leaves empty holds %q", got)
	}
	do(t, dir, "rm", "vendor/lib")
	do(t, dir, "commit", "-m", "drop lib")
	if got := read(exported(t, dir, base), "vendor/lib/n"); got != "1" {
		t.Errorf("from what the clone has kept: %q", got)
	}

	clone := shallowClone(t, dir)
	if _, err := Fetch(t.Context(), clone, base); err != nil {
		t.Fatal(err)
	}
	if err := Export(t.Context(), clone, base, t.TempDir()); err == nil || !strings.Contains(err.Error(), "submodule vendor/lib") {
		t.Errorf("over a protocol that submodules may not use: %v", err)
	}
	ownConfig(t, "[protocol \"file\"]\nallow = always\n")
	if got := read(exported(t, clone, base), "vendor/lib/n"); got != "1" {
		t.Errorf("from its address: %q", got)
	}
}

func TestRelativeAddress(t *testing.T) {
	for want, given := range map[string][2]string{
		"https://host/team/lib.git": {"https://host/team/shop.git/", "../lib.git"},
		"https://host/shop.git/lib": {"https://host/shop.git", "./lib"},
		"git@host:other/lib.git":    {"git@host:team/shop.git", "../../other/lib.git"},
		"../lib":                    {"shop", "../../lib"},
	} {
		if got := relativeAddress(given[0], given[1]); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestOnlyAWholePointerIsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.String().Draw(t, "content")
		text := strings.ReplaceAll(pointerTo(content), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line break"))
		if p, ok := parsePointer(text); !ok || p.size != int64(len(content)) || !strings.Contains(text, ":"+p.oid) {
			t.Fatalf("got %+v", p)
		}
		at := rapid.IntRange(0, len(text)).Draw(t, "at")
		if _, ok := parsePointer(text[:at] + rapid.StringMatching(`[g-z]{1,3}!`).Draw(t, "stray") + text[at:]); ok {
			t.Fatal("a text with a stray word is a pointer")
		}
	})
}

func TestAnExportHasTheModesOfARunnersCheckout(t *testing.T) {
	dir, _ := history(t, 1)
	if err := os.Mkdir(filepath.Join(dir, "app"), 0o755); err != nil {
		t.Fatal(err)
	}
	want := map[string]os.FileMode{"app": 0o777, "app/kept": 0o666, "app/removed": 0o666, "app/script": 0o777, "app/made-executable": 0o666}
	for _, name := range []string{"kept", "removed", "script", "made-executable"} {
		write(t, dir, "app/"+name, name)
	}
	chmod := func(name string, mode os.FileMode) {
		if err := os.Chmod(filepath.Join(dir, name), mode); err != nil {
			t.Fatal(err)
		}
	}
	for name, mode := range want {
		chmod(name, mode)
	}
	do(t, dir, "add", ".")
	do(t, dir, "commit", "-m", "app")
	do(t, dir, "rm", "app/removed")
	chmod("app/made-executable", 0o777)
	dest := exported(t, dir, "HEAD")
	for name, mode := range want {
		if info, err := os.Stat(filepath.Join(dest, name)); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%s: got %v, %v; want %v", name, info, err, mode)
		}
	}
}
