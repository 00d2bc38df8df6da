package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	commits = 64
	service = "tools/calibrate/testdata/go"
	// Each commit is built from its sources.
	settings = "component: calibration-go\ntarget:\n  build: [go, build, -trimpath, -buildvcs=false, -o, bin/service, .]\n  command: [bin/service]\n"
)

// makeHistory writes a repository, and returns the commit that adds pct percent of work, or "" for 0.
// The middle commit, which is tried first, and two others fail: at the build, or at the start.
func makeHistory(ctx context.Context, dir string, pct int, seed uint64) (culprit string, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	broken := []int{commits / 2}
	for len(broken) < 3 {
		if n := 1 + random.IntN(commits-1); !slices.Contains(broken, n) {
			broken = append(broken, n)
		}
	}
	// A commit can be confirmed only if it and its parent start.
	step := broken[0]
	for slices.Contains(broken, step) || slices.Contains(broken, step-1) {
		step = 1 + random.IntN(commits)
	}

	git := func(args ...string) string {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "user.name=Trial", "-c", "user.email=trial@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		out, gitErr := cmd.Output()
		err = errors.Join(err, gitErr)
		return strings.TrimSpace(string(out))
	}
	write := func(name, text string) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	err = errors.Join(os.CopyFS(dir, os.DirFS(service)), os.RemoveAll(filepath.Join(dir, "performance-test", "setup")))
	write("performance-test/cperf.yml", settings)
	git("init", "--quiet")
	for n := 0; n <= commits && err == nil; n++ {
		start := fmt.Sprintf("println(%d)", n)
		if n >= step && pct > 0 {
			start += fmt.Sprintf("; auditUnits = baseUnits * %d / 100", pct)
		}
		if i := slices.Index(broken, n); i >= 0 {
			start = []string{`panic("no database")`, "undeclared()", `panic("no licence")`}[i]
		}
		write("start.go", "package main\n\nfunc init() { "+start+" }\n")
		git("add", "--all")
		git("commit", "--quiet", "--message", fmt.Sprint("Change ", n))
		if n == step && pct > 0 {
			culprit = git("rev-parse", "HEAD")
		}
	}
	return culprit, err
}
