package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const (
	questionTimeout = 2 * time.Minute
	checkoutTimeout = 15 * time.Minute
	// maxOutputBytes holds the listing of a tree of two million files.
	maxOutputBytes = 256 << 20
)

var (
	credentials = regexp.MustCompile(`://[^/\s]*@`)
	// A git hook sets these, and they would point every command at the hook's repository.
	locators = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)=`)
	aside    = regexp.MustCompile(`(?i)^(warning|hint|downloading)\b`)
)

// call is one run of git.
type call struct {
	dir       string
	args, env []string
	// timeout is questionTimeout unless it is set.
	timeout time.Duration
	stdin   io.Reader
	// stdout, if set, takes the output instead of the result.
	stdout io.Writer
}

func run(ctx context.Context, dir string, args ...string) (string, error) {
	return call{dir: dir, args: args}.run(ctx)
}

// run leaves git in this process's group, where ssh can ask for a passphrase.
func (c call) run(ctx context.Context) (string, error) {
	timeout := cmp.Or(c.timeout, questionTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("git has not finished after %s", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &bounded.Buffer{Limit: maxOutputBytes, Full: func(err error) { stop(fmt.Errorf("git's output is %w", err)) }}
	var stderr strings.Builder
	messages := bounded.NewLog(&stderr)

	// A CI job's checkout often belongs to another user than the job's.
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", c.dir, "-c", "safe.directory=*"}, c.args)...)
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), locators.MatchString), []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, c.env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, cmp.Or(c.stdout, io.Writer(stdout)), messages
	// SIGTERM lets git remove its lock files.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Second
	err := cmd.Run()
	_ = messages.Close() // it writes to memory
	switch {
	case err == nil:
		return strings.TrimSuffix(string(stdout.Bytes()), "\n"), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	return "", failure{err, credentials.ReplaceAllString(stderr.String(), "://")}
}

// failure is a run of git that did not succeed.
type failure struct {
	err    error
	stderr string
}

func (f failure) Unwrap() error { return f.err }

// Error gives git's first line that is about the failure.
func (f failure) Error() string {
	for line := range strings.Lines(f.stderr) {
		if line = strings.TrimSpace(line); line != "" && !aside.MatchString(line) && !strings.HasPrefix(line, "remote: <") {
			return fmt.Sprintf("git: %.500s", strings.TrimPrefix(line, "fatal: "))
		}
	}
	return "git: " + f.err.Error()
}
