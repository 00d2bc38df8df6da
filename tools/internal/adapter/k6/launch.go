package k6

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// SummaryFile is the name under which a whole run leaves k6's own summary in its work folder.
const SummaryFile = "k6-summary.json"

// stopGrace lets an interrupted k6 run the script's teardown() and flush its samples.
const stopGrace = 3 * time.Second

// Generator runs scripts: as a local process, or in containers.
type Generator interface {
	// Width is the most Samples that a launch may have.
	Width() int
	// ClockOffset says how far the clock of one of the Samples is ahead of this machine's.
	ClockOffset(index int) time.Duration
	// Run fails only if k6 cannot be started, its samples cannot be kept, or the
	// context ends; k6's own failures are in Exit.
	Run(ctx context.Context, l Launch) (Exit, error)
}

// Launch is one run of a script.
type Launch struct {
	// Script is an absolute path, below Root.
	Root, Script string
	Variables    map[string]string
	// Hosts maps the name:port that the script asks for to a real address.
	// Addresses lists any other name:port at which the component is reached.
	Hosts     map[string]string
	Addresses []string
	// Scenarios, if set, are the only ones that run. One without a Load keeps its own.
	Scenarios map[string]*Load
	// Stops is set for the scenarios that k6 ends by the clock.
	Stops map[string]Stop
	// Pacer, if set, starts each iteration of the scenarios that Paced names.
	Pacer Pacer
	Paced []string
	// Partial marks a launch that is not the whole of a test: it has no thresholds and no summary.
	Partial bool
	// OwnRate drops the script's thresholds on the request rate, which cperf judges itself.
	OwnRate bool
	Cores   []int
	// Live is a further --out, which gets the samples unmasked. Tags are added to
	// every sample, unless the script's options set them.
	Live string
	Tags map[string]string
	// Dir is an empty folder. k6 works in its subfolder WorkDir.
	Dir string
	// Samples takes one JSON stream for each k6 that shares the launch, and Log all that they print.
	Samples []io.Writer
	Log     io.Writer
	// Ready is called by a generator that takes time to set up, when only the start
	// is left. It may block, to let several launches begin together.
	Ready func()
	// Started, if set, is given what reads a local k6's CPU time while it runs.
	Started func(cpu func() time.Duration)
}

// WorkDir is where the files of the script's handleSummary land.
func (l Launch) WorkDir() string { return filepath.Join(l.Dir, "work") }

// Exit says how a launch ended.
type Exit struct {
	// Code is k6's exit code, or -1 if a signal ended it.
	Code int
	// Error is the first error that k6 itself logged.
	Error string
	// Abort is the message of an aborted test. NoPacer is true if k6 could not reach the Pacer.
	Abort   string
	NoPacer bool
	// CPU is what a local process took. Containers give Busy instead, if they ran
	// long enough: the share of its cores that the busiest one used.
	CPU  time.Duration
	Busy *float64
	// ClockOffsets says for each stream how far its clock is ahead of this machine's.
	ClockOffsets []time.Duration
	// LiveFailed is true if k6 could not send some samples to Launch.Live.
	LiveFailed bool
}

// prepare writes the module that k6 runs, and creates the work folder.
func (l Launch) prepare() (module string, err error) {
	source, err := l.wrapper()
	if err == nil {
		module, err = writeEntry(l.Root, l.Script, l.Dir, "cperf-wrapper.js", source)
	}
	if err == nil {
		err = os.Mkdir(l.WorkDir(), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("prepare to run k6: %w", err)
	}
	return module, nil
}

// args returns k6's arguments but for the script, given its work folder as k6 sees it.
// Samples hold URLs, and URLs hold secrets: standard output keeps them off the disk until they are masked.
func (l Launch) args(workDir string) []string {
	args := []string{"run", "--quiet", "--no-color", "--no-usage-report", "--address", "", "--out", "json=-"}
	if !l.Partial {
		args = append(args, "--summary-export", filepath.Join(workDir, SummaryFile))
	}
	if l.Live != "" {
		args = append(args, "--out", l.Live)
	}
	return args
}

// Width is 1: a local process is not split.
func (Binary) Width() int { return 1 }

// ClockOffset is 0: a local process has this machine's clock.
func (Binary) ClockOffset(int) time.Duration { return 0 }

// Run runs k6 as a local process.
func (b Binary) Run(ctx context.Context, l Launch) (Exit, error) {
	module, err := l.prepare()
	if err != nil {
		return Exit{}, err
	}

	env := Environment(l.Variables, l.Dir)
	if l.Pacer != nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return Exit{}, fmt.Errorf("open a port for k6's permits: %w", err)
		}
		variable, server := servePermits(listener, l.Pacer)
		defer server.Close()
		env = append(env, variable)
	}
	if l.Pacer != nil && l.Live != "" {
		output, relay, err := relayLive(l)
		if err != nil {
			return Exit{}, err
		}
		defer relay.Close()
		l.Live = output
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := newOutput(l, 0, new(sync.Mutex), stop)
	k6, err := process.Start(process.Spec{
		Args: slices.Concat([]string{string(b)}, l.args(l.WorkDir()), []string{module}), Env: env, Dir: l.WorkDir(),
		Stdout: out.stdout, Stderr: out.stderr, Cores: l.Cores,
	})
	if err != nil {
		return Exit{}, fmt.Errorf("start k6: %w", err)
	}
	if l.Started != nil {
		l.Started(func() time.Duration {
			cpu, _, _ := k6.Usage(ctx) // 0, where the system does not tell
			return cpu
		})
	}
	_ = k6.Wait(ctx, stopGrace) // told below, by the exit code and the context
	flushErr := out.flush()
	state := k6.State()
	exit := out.exit(state.ExitCode())
	exit.CPU = state.UserTime() + state.SystemTime()
	return exit, cmp.Or(context.Cause(ctx), flushErr)
}
