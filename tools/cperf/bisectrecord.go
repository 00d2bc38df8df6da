package cperf

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/cperf/internal/bisection"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

const (
	purposeEnds bisection.Kind = "ends"
	// comparisonsDir holds a folder for each comparison.
	comparisonsDir = "bisect"
)

// bisector is one bisection under way.
type bisector struct {
	process  entry.Process
	progress *cli.Progress
	flags    bisectFlags
	line     []git.Revision
	// tests are as they were at the start.
	tests  []artifact.PlanTest
	record artifact.Bisection
	// used counts the record's comparisons that the search has been given. The others are from before an interruption.
	used int
}

// begin checks the test folder, and takes up an unfinished bisection of the same commits and settings.
func (b *bisector) begin(ctx context.Context) error {
	path := filepath.Join(b.flags.Out, artifact.BisectFile)
	var saved artifact.Bisection
	hasSaved := artifact.Read(path, &saved) == nil
	// No earlier answer may pass for this one's.
	if saved.Outcome != artifact.BisectUnfinished {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return cli.BadInputf("%s cannot hold the artifacts: %w; choose another --out", b.flags.Out, err)
		}
	}
	plan, err := b.plan(ctx)
	if err != nil {
		return err
	}
	settings, err := json.Marshal([]any{plan.Tests, plan.Target, plan.Variants[0], b.flags.Metric})
	if err != nil {
		return err
	}
	b.tests, b.record = plan.Tests, artifact.Bisection{
		Component: plan.Component, Good: b.line[0].SHA, Bad: b.line[len(b.line)-1].SHA, Commits: len(b.line) - 1,
		Outcome: artifact.BisectUnfinished, Settings: fmt.Sprintf("%x", sha256.Sum256(settings)), Comparisons: []artifact.BisectComparison{},
	}
	b.progress.Infof("Bisecting %s of %s, from %.8s to %.8s.", wording.Counted(b.record.Commits, "commit"), plan.Component, b.record.Good, b.record.Bad)
	switch unfinished := saved.Outcome == artifact.BisectUnfinished && saved.Ends != nil; {
	case unfinished && saved.Settings == b.record.Settings && saved.Good == b.record.Good && saved.Bad == b.record.Bad:
		b.resume(saved)
		return nil
	case unfinished:
		b.progress.Infof("The unfinished bisection in %s had other commits, scripts or settings, so this one starts over.", b.flags.Out)
	}
	if hasSaved {
		if err := os.RemoveAll(filepath.Join(b.flags.Out, comparisonsDir)); err != nil {
			return fmt.Errorf("remove the earlier bisection: %w", err)
		}
	}
	return b.save()
}

func (b *bisector) plan(ctx context.Context) (plan artifact.Plan, err error) {
	scratch, err := os.MkdirTemp(b.process.Getenv("TMPDIR"), "cperf-")
	if err != nil {
		return plan, fmt.Errorf("create a scratch folder: %w", err)
	}
	defer os.RemoveAll(scratch)
	flags, path, p := b.flags.Flags, filepath.Join(scratch, artifact.PlanFile), b.process
	flags.BaseRef, p.Stdout = b.line[0].SHA, io.Discard
	if err := validate(ctx, p.WithArgs(append(flags.Args(), "--out="+path)...)); err != nil {
		return plan, err
	}
	return plan, artifact.Read(path, &plan)
}

func (b *bisector) resume(saved artifact.Bisection) {
	// What failed last may have failed with the machine, and is tried again.
	for n := len(saved.Comparisons); n > 0 && saved.Comparisons[n-1].Failure != ""; n-- {
		saved.Comparisons = saved.Comparisons[:n-1]
	}
	b.record, b.record.Reason = saved, ""
	for b.used < len(saved.Comparisons) && saved.Comparisons[b.used].Purpose == string(purposeEnds) {
		b.used++
	}
	b.progress.Infof("Resuming after %s.", wording.Counted(len(saved.Comparisons), "comparison"))
}

// recall returns the answer that was saved for the search's next question, if there is one.
func (b *bisector) recall(q bisection.Question) (artifact.BisectComparison, bool) {
	if saved := b.record.Comparisons[b.used:]; len(saved) > 0 && b.matches(saved[0], q.Base, q.Head, q.Kind) {
		b.used++
		return saved[0], true
	}
	b.record.Comparisons = b.record.Comparisons[:b.used]
	return artifact.BisectComparison{}, false
}

func (b *bisector) add(c artifact.BisectComparison) error {
	b.record.Comparisons, b.used = append(b.record.Comparisons, c), b.used+1
	return b.save()
}

func (b *bisector) save() error {
	return artifact.Write(filepath.Join(b.flags.Out, artifact.BisectFile), &b.record)
}

func (b *bisector) matches(c artifact.BisectComparison, base, head int, purposes ...bisection.Kind) bool {
	return c.Base == b.line[base].SHA && c.Head == b.line[head].SHA && slices.Contains(purposes, bisection.Kind(c.Purpose))
}

// latest returns the last comparison of two commits for one of the purposes.
func (b *bisector) latest(base, head int, purposes ...bisection.Kind) (found artifact.BisectComparison) {
	for _, c := range b.record.Comparisons {
		if b.matches(c, base, head, purposes...) {
			found = c
		}
	}
	return found
}

// timeFor estimates how long so many more comparisons take. It goes by the median, as the
// first has cold caches. The last, a confirmation, counts twice.
func (b *bisector) timeFor(comparisons int) time.Duration {
	var seconds []float64
	for _, c := range b.record.Comparisons {
		if c.Failure == "" {
			seconds = append(seconds, c.WallS)
		}
	}
	slices.Sort(seconds)
	return (time.Duration(seconds[(len(seconds)-1)/2]*float64(comparisons+1)) * time.Second).Round(5 * time.Second)
}
