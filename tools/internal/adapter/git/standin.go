package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// Stub is a commit that is known only by its name and time.
type Stub struct {
	SHA  string    `json:"sha"`
	Time time.Time `json:"time"`
}

// StandIn makes dir a shallow repository that answers for a first-parent line of
// commits, given nearest first, under their real SHAs. Each holds the content of
// the folder files, or nothing if that is "". It lets steps that expect a clone
// work where there is none. No variable of this process but PATH reaches git.
func StandIn(ctx context.Context, dir string, line []Stub, files string) error {
	gitDir := filepath.Join(dir, ".git")
	ctx, cancel := context.WithTimeout(ctx, checkoutTimeout)
	defer cancel()
	var failed error
	git := func(input string, args ...string) string {
		if failed != nil {
			return ""
		}
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dir}
		out := &bounded.Buffer{Limit: maxOutputBytes}
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, time.Second
		if err := cmd.Run(); err != nil {
			failed = fmt.Errorf("stand in for the clone: git %s: %w: %.300s", args[0], err, out.Bytes())
		}
		return strings.TrimSpace(string(out.Bytes()))
	}
	// The files are already as a checkout left them, and must not be converted again.
	if err := writeIn(gitDir, "info/attributes", "* -text -ident -working-tree-encoding\n"); err != nil {
		return err
	}
	git("", "init", "--quiet", "--template=")
	if files != "" {
		git("", "-C", files, "--work-tree="+files, "add", "--all", "--force")
	}
	tree, parent := git("", "write-tree"), ""
	git("", "read-tree", "--empty")
	for _, stub := range slices.Backward(line) {
		who := fmt.Sprintf("cperf <> %d +0000", max(stub.Time.Unix(), 0))
		text := fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %[3]s\n\n%s\n", tree, parent, who, stub.SHA)
		commit := git(text, "hash-object", "-w", "-t", "commit", "--stdin")
		if err := writeIn(gitDir, "refs/replace/"+stub.SHA, commit+"\n"); err != nil {
			return err
		}
		parent = "parent " + stub.SHA + "\n"
	}
	if failed != nil {
		return failed
	}
	return writeIn(gitDir, "shallow", "")
}

func writeIn(dir, name, content string) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
