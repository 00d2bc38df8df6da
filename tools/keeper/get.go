package keeper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// selection says which part of a history to read.
type selection struct {
	Place  place  `embed:""`
	At     string `xor:"end" placeholder:"SHA" help:"Only the history at or before this commit, such as a merge base."`
	Tag    string `xor:"end" placeholder:"TAG" help:"The baseline of this release: the history that leads up to it, and its own run."`
	Pinned bool   `xor:"end" help:"Like --tag, for the release that was pinned last."`
	Window *int   `from:"CPERF_WINDOW" placeholder:"200" help:"How many runs to read."`
}

type getFlags struct {
	Selection selection `embed:""`
	Out       string    `default:"baseline.json" placeholder:"FILE" help:"Where to write (default: baseline.json)."`
}

type pageFlags struct {
	Selection selection `embed:""`
	Out       string    `default:"history.html" placeholder:"FILE" help:"Where to write (default: history.html)."`
}

func get(ctx context.Context, p entry.Process, f getFlags) error {
	return f.Selection.deliver(ctx, p, f.Out, func(baseline *artifact.Baseline) error { return artifact.Write(f.Out, baseline) })
}

func page(ctx context.Context, p entry.Process, f pageFlags) error {
	return f.Selection.deliver(ctx, p, f.Out, func(baseline *artifact.Baseline) error {
		return artifact.WriteFile(f.Out, func(w io.Writer) error { return htmlpage.History(w, baseline) })
	})
}

func (f selection) deliver(ctx context.Context, p entry.Process, out string, write func(*artifact.Baseline) error) error {
	window := store.DefaultWindow
	if f.Window != nil {
		window = *f.Window
	}
	if info, err := os.Lstat(out); err == nil && !info.Mode().IsRegular() {
		return cli.BadInputf("--out %s is not a regular file; give the name of a file to write", out)
	}
	if err := os.Remove(out); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cli.BadInputf("--out: %w", err)
	}
	if window < 1 {
		return cli.BadInputf("--window must be at least 1")
	}
	h, err := f.Place.first(ctx, p)
	if err != nil {
		return err
	}
	baseline, err := f.read(ctx, p, h, window)
	if err != nil {
		return inStore(h.store, err)
	}
	compare.Analyze(baseline)
	if err := write(baseline); err != nil {
		return err
	}
	describe(p.Stdout, h.store, baseline)
	return nil
}

func (f selection) read(ctx context.Context, p entry.Process, h *history, window int) (*artifact.Baseline, error) {
	entries, reference := h.Runs, h.Pins[max(len(h.Pins)-1, 0):]
	switch {
	case f.At != "":
		entries = h.until(ctx, p, f.At)
	case f.Pinned && len(reference) == 0:
		return nil, cli.BadInputf("no release is pinned; pin one of: %s", joined(h.Releases))
	case f.Tag != "":
		release, err := h.find(f.Tag)
		if err != nil {
			return nil, err
		}
		reference = []store.Entry{release}
		fallthrough
	case f.Pinned:
		entries = slices.Clone(h.until(ctx, p, reference[0].Commit))
		if reference[0].Tag != "" {
			entries = append(entries, reference[0])
		}
	}
	runs, err := h.store.Load(ctx, h.key, entries[max(len(entries)-window, 0):]...)
	if err != nil {
		return nil, err
	}
	pinned, err := h.store.Load(ctx, h.key, reference...)
	if err != nil || len(pinned) == 0 {
		return artifact.NewBaseline(h.key.Project, h.key.Component, runs, nil), err
	}
	return artifact.NewBaseline(h.key.Project, h.key.Component, runs, &pinned[0]), nil
}

func describe(w io.Writer, s *store.Store, b *artifact.Baseline) {
	if len(b.Runs) == 0 {
		fmt.Fprintf(w, "No baseline: %s has no runs to compare with.\n", s)
		return
	}
	fmt.Fprintf(w, "Baseline of %s: %s up to %.8s.\n", b.Component, count(len(b.Runs), "run"), b.Commit)
	for _, trend := range b.Trends {
		for _, point := range trend.ChangePoints {
			fmt.Fprintf(w, "  %q %s: %.4g to %.4g, %s\n", trend.Test, trend.Metric, point.Before, point.After, wording.ChangePoint(trend.Metric, point))
		}
		if drift := trend.Drift; drift != nil {
			fmt.Fprintf(w, "  %q %s: drift, %.4g to %.4g since %s\n", trend.Test, trend.Metric, drift.Before, drift.After, store.Entry{Commit: drift.From, Tag: drift.Release})
		}
	}
}
