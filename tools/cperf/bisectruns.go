package cperf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/cperf/internal/bisection"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

const (
	// failingPoints is the difference in errors from which two commits do not do the same work.
	failingPoints = 5
	comparisonLog = "cperf.log"
)

// pairedRun is one cperf run on two commits.
type pairedRun struct {
	artifact.BisectComparison
	results artifact.Results
	verdict artifact.Verdict
}

// compareEnds sets the record's Ends if bad is worse than good.
func (b *bisector) compareEnds(ctx context.Context) error {
	focus, err := b.chosenFocus()
	if err != nil {
		return err
	}
	q := bisection.Question{Head: len(b.line) - 1, Kind: purposeEnds}
	b.progress.Infof("Comparing the ends.")
	ends, err := b.runPair(ctx, q, b.flags.Test, focus)
	if err != nil {
		return err
	}
	findings := slices.DeleteFunc(ends.verdict.AllFindings(), func(f artifact.Finding) bool { return focus != nil && f.Metric != focus.Metric })
	if len(findings) == 0 {
		return b.unmeasured(ends)
	}
	b.keepWarnings(ends)
	found, regressed := ends.clearest(findings, isRegression)
	if suspect, open := ends.clearest(findings, compare.Suspect); open && !regressed {
		b.progress.Infof("  %s is not proven yet; comparing the ends again on that alone.", wording.Change(suspect))
		if err := b.add(ends.about(suspect)); err != nil {
			return err
		}
		if ends, err = b.runPair(ctx, q, []string{suspect.Test}, new(focusOf(suspect))); err != nil {
			return err
		}
		found, regressed = ends.clearest(ends.findingsLike(suspect), isRegression)
	}
	if !regressed {
		b.record.Reason = ends.verdict.Headline
		return b.add(ends.BisectComparison)
	}
	b.record.Ends = &found
	for _, test := range b.tests {
		if other, ok := ends.clearest(findings, func(f artifact.Finding) bool { return isRegression(f) && f.Test == test.Name }); ok && test.Name != found.Test {
			b.record.Untraced = append(b.record.Untraced, other)
		}
	}
	b.progress.Infof("  %s in %s.", wording.Change(found), usertext.Bare(found.Test))
	return b.add(ends.about(found))
}

// chosenFocus is nil without --metric.
func (b *bisector) chosenFocus() (*artifact.Focus, error) {
	var known []string
	for _, def := range metric.All {
		if def.Value != nil {
			known = append(known, def.Name)
		}
	}
	for _, test := range b.tests {
		for _, custom := range test.Policy.Metrics {
			known = append(known, custom.Name)
		}
	}
	switch name := b.flags.Metric; {
	case name == "":
		return nil, nil
	case !slices.Contains(known, name):
		return nil, cli.Problem{Cause: fmt.Sprintf("--metric: there is no metric %q", name), Remedy: spelling.Remedy(name, known)}.Err()
	}
	return &artifact.Focus{Metric: b.flags.Metric}, nil
}

// keepWarnings keeps what may explain why the ends seem alike.
func (b *bisector) keepWarnings(ends *pairedRun) {
	b.record.Warnings = ends.verdict.Warnings
	for _, test := range ends.verdict.Tests {
		if test.Rounds == 0 {
			b.record.Warnings = append(b.record.Warnings, wording.JoinPresent(": ", test.Name+" was not compared", test.Reason))
		}
	}
}

func (b *bisector) answer(ctx context.Context, q bisection.Question) (bisection.Answer, error) {
	c, saved := b.recall(q)
	if !saved {
		var err error
		if c, err = b.measure(ctx, q); err != nil {
			return bisection.Answer{}, err
		}
	}
	return bisection.Answer{Step: c.Step, Proven: c.Finding != nil && isRegression(*c.Finding), Unmeasurable: c.Finding == nil}, nil
}

var actions = map[bisection.Kind]string{bisection.Probe: "Trying", bisection.Confirm: "Confirming", bisection.Remainder: "Looking for the rest up to"}

// measure skips a commit that fails when it is first tried. One that has run before gets a second chance.
func (b *bisector) measure(ctx context.Context, q bisection.Question) (artifact.BisectComparison, error) {
	b.progress.Infof("%s %.8s (%d of %d) against %.8s; %s left, about %s.", actions[q.Kind], b.line[q.Head].SHA, q.Head, b.record.Commits,
		b.line[q.Base].SHA, wording.Counted(q.Left, "comparison"), b.timeFor(q.Left))
	traced, focus := *b.record.Ends, focusOf(*b.record.Ends)
	focus.Step, focus.Probe = q.Step, q.Kind == bisection.Probe
	for try := 1; ; try++ {
		r, err := b.runPair(ctx, q, []string{traced.Test}, &focus)
		if err != nil {
			return artifact.BisectComparison{}, err
		}
		found := r.findingsLike(traced)
		switch {
		case len(found) > 0 && (r.Failure == "" || traced.Metric == artifact.MetricErrors):
			c := r.about(found[0])
			b.progress.Infof("  %s, in %.0f s.", wording.ChangeOf(found[0]).Phrase(usertext.Bare), r.WallS)
			return c, b.add(c)
		case focus.Probe && wording.BaseOf(&r.verdict).Failure == "":
			r.Failure = r.whyUnmeasured()
			b.progress.Infof("  Skipped: %s", firstLine(r.Failure))
			return r.BisectComparison, b.add(r.BisectComparison)
		case try > 1:
			return artifact.BisectComparison{}, b.unmeasured(r)
		}
		b.progress.Infof("  Trying again: %s", firstLine(r.whyUnmeasured()))
	}
}

func (b *bisector) unmeasured(r *pairedRun) error {
	return fmt.Errorf("%.8s (head) could not be compared with %.8s (base): %s\nThe log is %s",
		r.Head, r.Base, r.whyUnmeasured(), filepath.Join(b.flags.Out, r.Dir, comparisonLog))
}

// runPair returns an error only if no other commits would fare better.
func (b *bisector) runPair(ctx context.Context, q bisection.Question, tests []string, focus *artifact.Focus) (*pairedRun, error) {
	r := &pairedRun{BisectComparison: artifact.BisectComparison{Base: b.line[q.Base].SHA, Head: b.line[q.Head].SHA, Purpose: string(q.Kind)}}
	r.Dir = filepath.Join(comparisonsDir, fmt.Sprintf("%02d-%.8s", b.used+1, r.Head))
	f := runFlags{Out: filepath.Join(b.flags.Out, r.Dir), measureFlags: b.flags.measureFlags}
	f.BaseRef, f.Test = r.Base, tests
	if err := os.MkdirAll(f.Out, 0o755); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(f.Out, comparisonLog))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p, began := b.process, time.Now()
	p.Stdout, p.Stderr = log, log
	err = run(ctx, p, f, func(plan *artifact.Plan) error { return b.aim(plan, r.Head, q.Kind, focus) })
	if r.WallS = time.Since(began).Seconds(); ctx.Err() != nil || entry.ExitCode(err) == entry.ExitBadInput {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := errors.Join(artifact.Read(filepath.Join(f.Out, artifact.ResultsFile), &r.results), artifact.Read(filepath.Join(f.Out, artifact.VerdictFile), &r.verdict)); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(r.verdict.Findings, failsMore); i >= 0 && q.Kind != purposeEnds {
		r.Failure = wording.Change(r.verdict.Findings[i]) + ", so the two do not do the same work"
	}
	return r, nil
}

// aim turns a plan for base and the work tree into one for base and the commit head.
func (b *bisector) aim(plan *artifact.Plan, head string, kind bisection.Kind, focus *artifact.Focus) error {
	for i := range plan.Tests {
		test := &plan.Tests[i]
		if !slices.ContainsFunc(b.tests, func(first artifact.PlanTest) bool { return first.ScriptHash == test.ScriptHash }) {
			return cli.Problem{File: test.Script, Cause: "it has changed since the bisection began", Remedy: "change it back to resume, or run again to start over"}.Err()
		}
		test.Policy.Focus = focus
		test.Pacing.NoExplain = test.Pacing.NoExplain || kind != bisection.Confirm
	}
	base := &plan.Variants[0]
	variables := base.With()
	if tag := base.ImageTag; tag != nil {
		variables[tag.Variable] = tag.Of(head)
	}
	// Without its ImageTag, a commit that has no image fails, where it would have run as its ancestor.
	base.ImageTag = nil
	plan.Variants[1] = artifact.Variant{Name: artifact.Head, Ref: head, Variables: variables}
	plan.Commit, plan.CommitTime = head, time.Time{}
	return nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "; its last lines:")
}

func isRegression(f artifact.Finding) bool { return f.Verdict == artifact.Regressed }

func failsMore(f artifact.Finding) bool {
	return f.Metric == artifact.MetricErrors && f.ChangeAbs >= failingPoints
}

func focusOf(f artifact.Finding) artifact.Focus {
	return artifact.Focus{Metric: f.Metric, Request: f.Request}
}

func (r *pairedRun) findingsLike(f artifact.Finding) []artifact.Finding {
	return slices.DeleteFunc(r.verdict.AllFindings(), func(own artifact.Finding) bool { return own.Test != f.Test || focusOf(own) != focusOf(f) })
}

func (r *pairedRun) stepOf(f artifact.Finding) (step, stdErr float64) {
	step, stdErr, _ = compare.StepIn(r.results.Find(f.Test, artifact.Base), r.results.Find(f.Test, artifact.Head), focusOf(f))
	return step, stdErr
}

// clearest returns the finding that stands out most from its noise, as that is the quickest to
// trace. Failing requests come first, since they make the other metrics mean little.
func (r *pairedRun) clearest(findings []artifact.Finding, keep func(artifact.Finding) bool) (best artifact.Finding, found bool) {
	highest := math.Inf(-1)
	for _, f := range findings {
		if !keep(f) {
			continue
		}
		if failsMore(f) {
			return f, true
		}
		if step, stdErr := r.stepOf(f); step/stdErr > highest {
			best, found, highest = f, true, step/stdErr
		}
	}
	return best, found
}

// about returns the record of the run for one of its findings.
func (r *pairedRun) about(f artifact.Finding) artifact.BisectComparison {
	c := r.BisectComparison
	c.Finding, c.Failure, c.Causes, c.Notices = &f, "", r.verdict.Causes, r.verdict.Notices
	c.Step, _ = r.stepOf(f)
	return c
}

func (r *pairedRun) whyUnmeasured() string {
	reasons := []string{r.Failure}
	for _, variant := range r.verdict.Variants {
		if variant.Failure != "" {
			reasons = append(reasons, variant.Name+" did not start: "+variant.Failure)
		}
	}
	for _, test := range r.verdict.Tests {
		reasons = append(reasons, test.Reason)
	}
	return strings.TrimSpace(cmp.Or(append(reasons, r.verdict.Reason, "the metric was not measured on both sides")...))
}
