package keeper

import (
	"context"
	"fmt"
	"strconv"
	"text/tabwriter"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type pinFlags struct {
	Place place  `embed:""`
	Ref   string `arg:"" name:"tag-or-sha" help:"A recorded release or commit."`
}

type listFlags struct {
	Place place `embed:""`
}

func pin(ctx context.Context, p entry.Process, f pinFlags) error {
	return f.Place.inEachStore(p, func(s *store.Store) error {
		h, err := f.Place.in(ctx, p, s)
		if err != nil {
			return err
		}
		run, err := h.find(f.Ref)
		if err != nil {
			return err
		}
		return pinEntry(ctx, p, s, h.key, run)
	})
}

func pinEntry(ctx context.Context, p entry.Process, s *store.Store, key store.Key, run store.Entry) error {
	if err := s.Pin(ctx, key, run); err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "Pinned %s for %s in %s.\n", run, key, s)
	return nil
}

func unpin(ctx context.Context, p entry.Process, f pinFlags) error {
	return f.Place.inEachStore(p, func(s *store.Store) error {
		h, err := f.Place.in(ctx, p, s)
		if err != nil {
			return err
		}
		if store.Last(h.Pins, f.Ref) < 0 {
			return cli.BadInputf("%q is not pinned; the pins are: %s", f.Ref, joined(h.Pins))
		}
		for _, pin := range h.Pins {
			if !pin.Is(f.Ref) {
				continue
			}
			if err := s.Unpin(ctx, h.key, pin); err != nil {
				return err
			}
			fmt.Fprintf(p.Stdout, "Unpinned %s for %s in %s.\n", pin, h.key, s)
		}
		return nil
	})
}

func list(ctx context.Context, p entry.Process, f listFlags) error {
	h, err := f.Place.first(ctx, p)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(p.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tCOMMIT\tCOMMIT TIME\tSEQUENCE\tTAG")
	for kind, entries := range [][]store.Entry{h.Runs, h.Releases, h.Pins} {
		for _, e := range entries {
			sequence, tag := "-", "-"
			if e.Sequence >= 0 {
				sequence = strconv.FormatInt(e.Sequence, 10)
			}
			if e.Tag != "" {
				tag = strconv.Quote(e.Tag)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", []string{"run", "release", "pin"}[kind], e.Commit, e.CommitTime.Format(time.RFC3339), sequence, tag)
		}
	}
	return table.Flush()
}
