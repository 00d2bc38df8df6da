package k6

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

//go:embed inspect.js
var inspectModule string

const (
	defaultInspectTimeout = time.Minute
	// maxInspectOutput bounds what a script that logs in a loop can cost.
	maxInspectOutput = 8 << 20
)

// Inspector asks k6 what scripts would do, without sending any load.
type Inspector struct {
	Binary Binary
	// Root is the folder that the scripts' paths are relative to.
	Root string
	// Variables is what the scripts see in __ENV, secrets included.
	Variables map[string]string
	// Mask hides secrets in all that an Inspection holds.
	Mask func(string) string
	// Timeout bounds each script's init code; 0 means a minute.
	Timeout time.Duration
}

// Inspection is what k6 made of one script.
type Inspection struct {
	// Test lacks Pacing and Policy. With problems, it may have only Name and Script.
	Test     artifact.PlanTest
	Problems cli.Problems
	Warnings []string
	// Threw is set when the script's init code threw an exception.
	Threw bool
	// Library is set when a file exports neither a default function nor options.
	Library bool
	// Files holds the SHA-256 of each module that the script imports and each file that it opens,
	// by its address or its path from the script's folder. It is nil if they are not known.
	Files map[string][sha256.Size]byte
}

// Inspect checks scripts in parallel, and answers in their order. A fault in a
// script is one of its Problems; the error means that k6 could not be run.
func (in Inspector) Inspect(ctx context.Context, scripts []string) ([]Inspection, error) {
	inspections := make([]Inspection, len(scripts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)))
	for i, path := range scripts {
		group.Go(func() error {
			script := &inspected{Inspector: in}
			script.Test = artifact.PlanTest{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Script: path}
			err := script.inspect(ctx)
			inspections[i] = script.Inspection
			return err
		})
	}
	return inspections, group.Wait()
}

// inspected is one script while it is being inspected.
type inspected struct {
	Inspector
	Inspection
	text string
}

func (s *inspected) inspect(ctx context.Context) error {
	if !s.read() {
		return nil
	}
	timeout := s.Timeout
	if timeout == 0 {
		timeout = defaultInspectTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout, stderr, err := s.runK6(limited)
	log := parseInspectLog(stderr)
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(stdout) >= maxInspectOutput:
		s.problem(0, "its options are "+bounded.Error(maxInspectOutput).Error(), "keep data out of them, and open() it from a file")
	case err == nil:
		if err := s.interpret(stdout, log); err != nil || len(s.Problems) > 0 || s.Library {
			return err
		}
		s.hashFiles(limited)
	case limited.Err() != nil:
		s.problem(0, fmt.Sprintf("its init code did not finish in %s", timeout), "move slow work into setup(), and keep imported modules in the repository")
	case exited && log.failure.Message != "":
		s.explain(log.failure)
	default:
		return fmt.Errorf("run %s inspect on %s: %w %.500s", s.Binary, s.Test.Script, err, s.Mask(strings.TrimSpace(string(stderr))))
	}
	return nil
}

func (s *inspected) read() bool {
	content, err := bounded.ReadFile(filepath.Join(s.Root, s.Test.Script), bounded.MaxScriptBytes)
	if err != nil {
		s.problem(0, "cannot be read: "+errors.Unwrap(err).Error(), "")
		return false
	}
	if text, _ := io.ReadAll(textfile.Decode(bytes.NewReader(content))); !bytes.HasSuffix(content, text) {
		s.problem(0, "is saved as UTF-16, which k6 cannot read", "save it as UTF-8")
		return false
	}
	sum := sha256.Sum256(content)
	s.text, s.Test.ScriptHash = string(content), hex.EncodeToString(sum[:])
	return true
}

func (s *inspected) runK6(ctx context.Context) (stdout, stderr []byte, err error) {
	home, err := os.MkdirTemp("", "cperf-inspect-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(home)
	// An escaped URL has no quote or backslash left that could end the string.
	script := url.URL{Scheme: "file", Path: filepath.Join(s.Root, s.Test.Script)}
	module, err := writeEntry(s.Root, script.Path, home, "cperf-inspect.js", strings.Replace(inspectModule, "SCRIPT_URL", script.String(), 1))
	if err != nil {
		return nil, nil, err
	}
	// Variables travel in the environment, because any user can list arguments.
	var out, log newestOutput
	err = process.Run(ctx, process.Spec{
		Args: []string{string(s.Binary), "inspect", "--execution-requirements", "--include-system-env-vars", "--log-format=json", module},
		Dir:  home, Env: Environment(s.Variables, home), Stdout: &out, Stderr: &log,
	})
	// Paths in k6's messages are the user's own, not the mirror's.
	return out, bytes.ReplaceAll(log, []byte(filepath.Join(home, mirrorFolder)), []byte(s.Root)), err
}

// newestOutput keeps the end of a stream, where k6 says why it failed.
type newestOutput []byte

func (o *newestOutput) Write(p []byte) (int, error) {
	if *o = append(*o, p...); len(*o) > 2*maxInspectOutput {
		*o = append((*o)[:0], (*o)[len(*o)-maxInspectOutput:]...)
	}
	return len(p), nil
}

func (s *inspected) problem(line int, cause, remedy string) {
	s.Problems = append(s.Problems, cli.Problem{File: s.Test.Script, Line: line, Cause: s.Mask(cause), Remedy: s.Mask(remedy)})
}

func (s *inspected) warn(line int, cause, remedy string) {
	s.Warnings = append(s.Warnings, s.Mask(cli.Problem{File: s.Test.Script, Line: line, Cause: cause, Remedy: remedy}.String()))
}
