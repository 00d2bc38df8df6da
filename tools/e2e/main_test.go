// Package e2e_test holds the tests that cross binaries, templates, examples and docs.
package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// binaries are built by the first test that needs them.
var binaries struct {
	once sync.Once
	dir  string
	err  error
}

func TestMain(m *testing.M) {
	m.Run()
	if binaries.dir != "" {
		os.RemoveAll(binaries.dir)
	}
}

// binDir returns a directory that holds every binary under cmd/.
func binDir(t testing.TB) string {
	t.Helper()
	testenv.Slow(t, "builds every program")
	root := testenv.Root(t)
	binaries.once.Do(func() {
		if binaries.dir, binaries.err = os.MkdirTemp("", "cperf-bin-"); binaries.err != nil {
			return
		}
		build := exec.Command("go", "build", "-o", binaries.dir+string(filepath.Separator), "./cmd/...")
		build.Dir = root
		if out, err := build.CombinedOutput(); err != nil {
			binaries.err = fmt.Errorf("%w\n%s", err, out)
		}
	})
	if binaries.err != nil {
		t.Fatalf("build the binaries: %v", binaries.err)
	}
	return binaries.dir
}

// copyExample returns a private copy of examples/NAME, in a directory called
// NAME. The example's `make` has been run, so its images can be built.
func copyExample(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples", name))); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(testenv.Tool(t, "make"), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("make in the example %s: %v\n%s", name, err, out)
	}
	return dir
}
