package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shell(script string) Spec {
	return Spec{Args: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

// startPiped returns a program's output, which ends only when all that share it have gone.
func startPiped(t *testing.T, spec Spec) (*Process, *bufio.Reader) {
	t.Helper()
	output, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer sink.Close()
	spec.Stdout = sink
	p, err := Start(spec)
	if err = errors.Join(err, output.SetReadDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Stop(0); output.Close() })
	return p, bufio.NewReader(output)
}

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("CI_JOB_TOKEN", "secret")
	var out strings.Builder
	path, err := Find("env", "", os.Environ())
	if err = errors.Join(err, Run(t.Context(), Spec{Args: []string{path}, Stdout: &out})); err != nil || out.Len() > 0 {
		t.Errorf("error %v, and the environment %q", err, &out)
	}
}

func TestChildrenEndWithTheProgram(t *testing.T) {
	p, output := startPiped(t, shell("sleep 600 & exit 0"))
	_, readErr := io.ReadAll(output)
	if err := errors.Join(readErr, p.Wait(t.Context(), 0)); err != nil {
		t.Error(err)
	}
}

func TestCancellingKillsAGroupThatIgnoresSIGTERM(t *testing.T) {
	p, output := startPiped(t, shell("trap '' TERM; sleep 600 & echo ready; wait"))
	if _, err := output.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if err := p.Wait(ctx, 10*time.Millisecond); !errors.Is(err, cause) {
		t.Errorf("error %v, want the cause", err)
	}
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("a child is left: %v", err)
	}
}

func TestUsageCountsTheChildren(t *testing.T) {
	p, _ := startPiped(t, shell("while :; do :; done & wait"))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if cpu, memory, err := p.Usage(t.Context()); err == nil && cpu > 100*time.Millisecond && memory > 0 {
			return
		}
	}
	t.Error("the busy child's time never showed")
}

func TestFindSkipsRelativeFoldersAndPlainFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.Mkdir("bin", 0o755), os.WriteFile("bin/tool", nil, 0o755), os.WriteFile("bin/notes", nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	tool := filepath.Join(dir, "bin", "tool")
	for _, c := range []struct{ name, path, want string }{
		{"tool", "/absent:" + filepath.Dir(tool), tool},
		{"bin/tool", "", tool},
		{"tool", "bin", ""},
		{"bin/notes", "", ""},
	} {
		if got, err := Find(c.name, dir, []string{"PATH=" + c.path}); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s on %q: %q and error %v, want %q", c.name, c.path, got, err, c.want)
		}
	}
}

func TestTailQuotesTheLastLines(t *testing.T) {
	var tail Tail
	for line := range 10_000 {
		fmt.Fprintln(&tail, "line", line)
	}
	if quote := tail.Quote(); !strings.HasPrefix(quote, "; its last lines:\n    line 9980\n") || !strings.HasSuffix(quote, "\n    line 9999") {
		t.Errorf("quote %q", quote)
	}
}
