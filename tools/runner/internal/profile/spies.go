package profile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// spyRate is samples a second. Only those that meet a running thread count.
const spyRate = "997"

var (
	pythonFrame = regexp.MustCompile(`^(.*) \((.*?)(?::(\d+))?\)$`)
	rubyFrame   = regexp.MustCompile(`^(.*) - (.*?)(?::(\d+))?$`)
)

func recordPython(ctx context.Context, r Request, pid int) ([]stack, error) {
	out := filepath.Join(r.Scratch, "stacks-"+strconv.Itoa(pid))
	// Without --gil, a thread that waits for a core after a read would count as work.
	return spy(ctx, r, pid, out, pythonFrame, "--format", "raw", "--gil", "--full-filenames", "--function", "--output", out)
}

func recordRuby(ctx context.Context, r Request, pid int) ([]stack, error) {
	out := filepath.Join(r.Scratch, "stacks-"+strconv.Itoa(pid))
	return spy(ctx, r, pid, out, rubyFrame, "--format", "collapsed", "--on-cpu", "--silent", "--raw-file", out+".raw", "--file", out)
}

// spy runs py-spy or rbspy, whose commands are alike.
func spy(ctx context.Context, r Request, pid int, out string, frame *regexp.Regexp, more ...string) ([]stack, error) {
	seconds := strconv.Itoa(int(r.Duration.Seconds()))
	if err := run(ctx, r, nil, slices.Concat(r.Tool, []string{"record", "--nonblocking", "--pid", strconv.Itoa(pid), "--duration", seconds, "--rate", spyRate}, more)...); err != nil {
		if _, statErr := os.Stat(out); statErr != nil {
			return nil, err // with a file, it has only failed to clean up
		}
	}
	folded, err := os.ReadFile(out)
	return readFolded(string(folded), frame), err
}

func run(ctx context.Context, r Request, stdout *strings.Builder, args ...string) error {
	var said process.Tail
	spec := process.Spec{Args: args, Dir: r.Scratch, Env: []string{"HOME=" + r.Scratch}, Stdout: &said, Stderr: &said}
	if stdout != nil {
		spec.Stdout = stdout
	}
	if err := process.Run(ctx, spec); err != nil {
		return fmt.Errorf("the profiler failed (%w): %s", err, strings.Join(strings.Fields(said.Quote()), " "))
	}
	return nil
}

// readFolded reads lines of "frame;frame;frame samples". frame matches a name, a file and a line.
func readFolded(text string, frame *regexp.Regexp) (stacks []stack) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		cut := strings.LastIndexByte(line, ' ')
		samples, err := strconv.ParseInt(line[cut+1:], 10, 32)
		if cut < 0 || err != nil {
			continue
		}
		s := stack{samples: samples}
		for spelled := range strings.SplitSeq(line[:cut], ";") {
			if parts := frame.FindStringSubmatch(spelled); parts != nil {
				number, _ := strconv.Atoi(parts[3]) // 0 where it is unknown
				s.frames = append(s.frames, artifact.Function{Name: parts[1], File: parts[2], Line: number})
			}
		}
		stacks = append(stacks, s)
	}
	return stacks
}
