package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// The services that need more than a Go binary or Node.
const (
	bookshop = "bookshop"
	jvm      = "jvm"
	orders   = "orders"
	scripted = "scripted"
)

// A subject is what cperf run is pointed at.
type subject struct {
	folder string
	// variables go to both sides.
	variables []string
}

// services prepares each trial's service when it is first needed, outside the timed run.
type services struct {
	options
	scratch string
	// images holds the variables that select the runtimes' images.
	images   []string
	prepared map[string]subject
}

func newServices(o options) (*services, error) {
	scratch, err := os.MkdirTemp("", "cperf-calibrate-")
	return &services{options: o, scratch: scratch, prepared: map[string]subject{}}, err
}

func (s *services) remove() { os.RemoveAll(s.scratch) }

func (s *services) prepare(ctx context.Context, t trial, log io.Writer) (subject, error) {
	key := fmt.Sprint(t.service, t.coreShare)
	if known, ok := s.prepared[key]; ok {
		return known, nil
	}
	made := subject{folder: filepath.Join(s.Repository, "tools", "calibrate", "testdata", t.service)}
	var err error
	if t.service == bookshop {
		if made.folder, err = s.initBookshop(ctx, log); err != nil {
			return subject{}, err
		}
	}
	if slices.Contains([]string{bookshop, jvm, orders, scripted}, t.service) {
		if made.variables, err = s.runtimeImages(ctx, log); err != nil {
			return subject{}, err
		}
	}
	if t.coreShare > 0 {
		if made.variables, err = s.scaleWork(ctx, made.folder, t.coreShare, log); err != nil {
			return subject{}, err
		}
	}
	s.prepared[key] = made
	return made, nil
}

// initBookshop does to a copy of the example all that its team would: cperf init.
func (s *services) initBookshop(ctx context.Context, log io.Writer) (string, error) {
	dir := filepath.Join(s.scratch, bookshop)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(s.Repository, "examples", bookshop))); err != nil {
		return "", err
	}
	cmd := s.program(ctx, s.Cperf, "init", dir)
	cmd.Stderr = log
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s init: %w", s.Cperf, err)
	}
	return dir, nil
}

func (s *services) runtimeImages(ctx context.Context, log io.Writer) ([]string, error) {
	if s.Runtimes == "official" || s.images != nil {
		return s.images, nil
	}
	script := s.program(ctx, filepath.Join(s.Repository, ".ci", "runtime-images"))
	if s.Runtimes != "debian" {
		script.Args = append(script.Args, s.Runtimes)
	}
	script.Stderr = log
	printed, err := script.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", script.Path, err)
	}
	s.images = strings.Fields(string(printed))
	return s.images, nil
}

// scaleWork returns the variable with which the Go service needs a share of a core
// at its steady script's rate, on this machine. A part of a request's cost does not
// grow with its work, so a second measurement corrects the first.
func (s *services) scaleWork(ctx context.Context, folder string, share float64, log io.Writer) ([]string, error) {
	const scriptRate = 100
	wantMs := 1000 * share / scriptRate
	dir := filepath.Join(s.Out, "sizing")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	scale := 1.0
	setting := func() []string { return []string{fmt.Sprintf("WORK_SCALE=%.2f", scale)} }
	for range 2 {
		if _, err := runCperf(ctx, s.options, subject{folder, setting()}, []string{"--set", "DURATION=3s"}, dir); err != nil {
			return nil, err
		}
		var results artifact.Results
		if err := artifact.Read(filepath.Join(dir, artifact.ResultsFile), &results); err != nil {
			return nil, err
		}
		if len(results.Tests) == 0 || results.Tests[0].CPUMsPerRequest == nil {
			return nil, fmt.Errorf("no CPU per request was measured; see %s", filepath.Join(dir, logFile))
		}
		gotMs := *results.Tests[0].CPUMsPerRequest
		fmt.Fprintf(log, "With %s a request takes %.1f ms of CPU; the aim is %.1f ms.\n", setting()[0], gotMs, wantMs)
		scale *= wantMs / gotMs
	}
	return setting(), nil
}
