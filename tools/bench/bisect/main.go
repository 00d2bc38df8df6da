// Bisect measures how often, and how fast, cperf bisect traces a step in real commits of the
// calibration's Go service. Each run is recorded at once, so the same command resumes after a stop.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type options struct {
	Steps int    `help:"Runs with a step." default:"10"`
	Flat  int    `help:"Runs without one." default:"3"`
	Pct   int    `help:"The step, in percent more work." default:"15"`
	Out   string `help:"Folder of each run's repository and artifacts." default:"cperf-out/bisect-trial"`
	Cperf string `help:"The binary to measure." default:"bin/cperf"`
}

var command = cli.Command{
	Name:    "bisect",
	Summary: "Measure cperf bisect on 64 commits, three of which do not start.",
	Example: "  make bench-bisect ARGS='--steps 2 --flat 1'",
}

// trial is one finished run.
type trial struct {
	// Want is the commit with the step, if there is one.
	Want, Got   string
	Outcome     artifact.BisectOutcome
	Comparisons int
	Seconds     float64
}

func main() { entry.Run(measure) }

func measure(ctx context.Context, p entry.Process) error {
	var o options
	if call, err := command.Parse(p, &o); err != nil || call.Done {
		return err
	}
	for _, group := range []struct{ pct, runs int }{{o.Pct, o.Steps}, {0, o.Flat}} {
		var right, wrong int
		var slowest float64
		for seed := 1; seed <= group.runs; seed++ {
			t, err := o.runOnce(ctx, p, group.pct, seed)
			if err != nil {
				return err
			}
			fmt.Fprintf(p.Stdout, "%d%%, run %d: want %q, got %q (%s) in %d comparisons and %.0f s\n",
				group.pct, seed, fmt.Sprintf("%.8s", t.Want), fmt.Sprintf("%.8s", t.Got), t.Outcome, t.Comparisons, t.Seconds)
			if slowest = max(slowest, t.Seconds); t.Got == t.Want && t.Outcome != artifact.BisectUnfinished {
				right++
			} else if t.Got != "" {
				wrong++
			}
		}
		fmt.Fprintf(p.Stdout, "A step of %d%%: %d of %d right, %d named a wrong commit, the slowest took %.0f s.\n", group.pct, right, group.runs, wrong, slowest)
	}
	return nil
}

// runOnce returns the saved result, if there is one.
func (o options) runOnce(ctx context.Context, p entry.Process, pct, seed int) (t trial, err error) {
	dir := filepath.Join(o.Out, fmt.Sprintf("%dpct-%d", pct, seed))
	saved := filepath.Join(dir, "trial.json")
	if data, err := os.ReadFile(saved); !errors.Is(err, fs.ErrNotExist) {
		return t, errors.Join(err, json.Unmarshal(data, &t))
	}
	repository := filepath.Join(dir, "repository")
	if err := os.RemoveAll(dir); err != nil {
		return t, err
	}
	if t.Want, err = makeHistory(ctx, repository, pct, uint64(seed)); err != nil {
		return t, err
	}
	cmd := exec.CommandContext(ctx, o.Cperf, "bisect", "--good", fmt.Sprint("HEAD~", commits), "--bad", "HEAD", "--out", dir, repository)
	cmd.Stdout, cmd.Stderr, cmd.Cancel = p.Stderr, p.Stderr, func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	began := time.Now()
	runErr := cmd.Run()
	var record artifact.Bisection
	if err := errors.Join(ctx.Err(), artifact.Read(filepath.Join(dir, artifact.BisectFile), &record)); err != nil {
		return t, errors.Join(runErr, err)
	}
	t.Got, t.Outcome, t.Comparisons, t.Seconds = record.Culprit, record.Outcome, len(record.Comparisons), time.Since(began).Seconds()
	data, err := json.Marshal(t)
	return t, errors.Join(err, artifact.WriteText(saved, string(data)))
}
