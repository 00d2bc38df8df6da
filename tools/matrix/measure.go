package matrix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// teardownGrace is how long a stopped cperf gets to remove what it started.
const teardownGrace = 3 * time.Minute

// baseSettings would make base differ from head by more than its version, put a
// branch's history in its place, or leave tests out.
var baseSettings = []string{"CPERF_BASE_REF", "CPERF_BASE_VARIABLES", "CPERF_IMAGE_VARIABLE", "CPERF_STORE", "CPERF_SHARD"}

// measurer runs cperf on pairs of the list.
type measurer struct {
	process  entry.Process
	progress *cli.Progress
	folder   *config.Folder
	list     *config.Versions
	out      string
	program  string
	// common holds the flags that all pairs share.
	common config.Flags
}

func newMeasurer(ctx context.Context, p entry.Process, f measureFlags) (*measurer, error) {
	folder, list, err := f.List.read(ctx, p)
	if err != nil {
		return nil, err
	}
	m := &measurer{process: p, progress: cli.NewProgress(p), folder: folder, list: list, out: f.List.Out, program: f.Cperf}
	m.common = config.Flags{
		Folder: f.List.Folder, Component: f.Component, Set: f.Set, Variables: strings.TrimSuffix(f.Variables+"\n"+expand(f.Unexpanded, p.Getenv), "\n"), Secret: f.Secret,
		Budget: f.Budget, Allow: f.Allow, Test: f.Test, K6: f.K6, Release: list.Variable,
		// All pairs are measured anew each time, so each would be a new chance of a false issue.
		JudgingJobs: max(len(plannedPairs(list)), 1),
	}
	if list.InTurn {
		m.common.Pairing = artifact.PairingInTurn
		if file, _ := config.Read(folder); f.Budget == nil && !file.Has("budget") {
			m.progress.Warnf("in_turn starts both versions for every round, and a verdict takes four rounds or more; set a budget of at least ten start-ups")
		}
	}
	return m, nil
}

// expand replaces $NAME, ${NAME} and $$ as a runner does.
func expand(text string, getenv func(string) string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return getenv(name)
	})
}

// measure runs one pair. What went wrong with it is in the run; an error means
// that no other pair would fare better.
func (m *measurer) measure(ctx context.Context, pair pairing) (*run, error) {
	m.progress.Infof("Measuring %s", title(pair))
	dir := runDir(m.out, pair)
	if err := os.Remove(filepath.Join(dir, artifact.ResultsFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, cli.BadInputf("%s cannot hold the artifacts: %w; choose another --out", m.out, err)
	}
	if err := artifact.WriteText(filepath.Join(dir, settingsFile), settingsText(m.list, pair)); err != nil {
		return nil, cli.BadInputf("%w; choose another --out", err)
	}
	cperf, err := process.Start(process.Spec{
		Args: append([]string{m.findCperf(), "run", "--out=" + dir}, m.flagsFor(pair).Args()...),
		// One pair's table is progress here.
		Env: m.environment(), Stdout: m.process.Stderr, Stderr: m.process.Stderr,
	})
	if err != nil {
		return nil, fmt.Errorf("start cperf: %w; install it beside version-matrix, or name it with --cperf", err)
	}
	ending := cperf.Wait(ctx, teardownGrace)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("stopped while measuring %s (%w); version-matrix finish goes on from there", title(pair), context.Cause(ctx))
	case cperf.State().ExitCode() == entry.ExitBadInput:
		return nil, cli.BadInputf("cperf refused its input for %s; see its message above", title(pair))
	}
	r, err := readRun(m.out, pair)
	if err != nil {
		r = &run{pair: pair}
		r.results.Failure = "cperf left no results: " + errors.Join(ending, err).Error()
	}
	return r, nil
}

func (m *measurer) flagsFor(pair pairing) config.Flags {
	f := m.common
	head := settingsOf(m.list, pair.New)
	// What only the newer version sets must not reach the older one.
	f.Set, f.HeadSet = append(slices.Clone(f.Set), head[0]), head[1:]
	if pair.Old == "" {
		f.BaseRef = config.NoBase
	} else {
		f.BaseSet = settingsOf(m.list, pair.Old)
	}
	return f
}

// findCperf prefers the cperf of this release to whichever is on PATH.
func (m *measurer) findCperf() string {
	if m.program != "" {
		return m.program
	}
	if self, err := os.Executable(); err == nil {
		if beside, err := process.Find(filepath.Join(filepath.Dir(self), "cperf"), "", nil); err == nil {
			return beside
		}
	}
	return "cperf"
}

// environment is this process's own: cperf decides what a script gets to see.
func (m *measurer) environment() []string {
	var env []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if value, ok := m.process.LookupEnv(name); ok && !slices.Contains(baseSettings, name) {
			env = append(env, name+"="+value)
		}
	}
	return env
}
