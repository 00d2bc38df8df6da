package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const logFile = "cperf.log"

// measure runs one job, and keeps its results, verdict and log.
func measure(ctx context.Context, o options, j job, s subject) (record, error) {
	dir := filepath.Join(o.Out, j.String())
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return record{}, err
	}
	r := record{Case: j.name, Noise: j.noise, Number: j.number, Flags: j.flags(), Variables: s.variables, Time: time.Now()}

	hogCtx, stopHogs := context.WithCancel(ctx)
	var hogs errgroup.Group
	if j.noise == noisy {
		hogs.Go(func() error { return hog(hogCtx, o.Seed, j) })
	}
	exit, err := runCperf(ctx, o, s, j.flags(), dir)
	r.Exit, r.WallS = exit, time.Since(r.Time).Seconds()
	stopHogs()
	if err := errors.Join(err, hogs.Wait()); err != nil {
		return record{}, err
	}
	if err := r.fill(dir); err != nil || o.Keep {
		return r, err
	}
	return r, prune(dir)
}

// runCperf returns the exit code. It counts a run that could not measure as
// finished: a calibration that dropped those would flatter cperf.
func runCperf(ctx context.Context, o options, s subject, flags []string, dir string) (int, error) {
	log, err := os.Create(filepath.Join(dir, logFile))
	if err != nil {
		return 0, err
	}
	defer log.Close()
	args := append([]string{"run", "--out", dir}, flags...)
	for _, variable := range s.variables {
		args = append(args, "--set", variable)
	}
	run := o.program(ctx, o.Cperf, append(args, s.folder)...)
	run.Stdout, run.Stderr = log, log
	err = run.Run()
	if ctx.Err() != nil {
		return 0, errors.New("interrupted; the same command resumes")
	}
	switch code := run.ProcessState.ExitCode(); code {
	case entry.ExitOK, entry.ExitGate, entry.ExitNotMeasured:
		return code, nil
	}
	return 0, fmt.Errorf("%s run: %w; see %s", o.Cperf, err, log.Name())
}

// program returns a command that uses the chosen engine, and that can clean up when it is stopped.
func (o options) program(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	if o.DockerHost != "" {
		cmd.Env = append(os.Environ(), "DOCKER_HOST="+o.DockerHost)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// prune drops all that is not needed to judge a run again or to see why it failed.
func prune(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if !slices.Contains([]string{artifact.ResultsFile, artifact.VerdictFile, logFile}, file.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return err
}
