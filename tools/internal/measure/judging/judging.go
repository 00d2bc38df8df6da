// Package judging is the one judge: it turns results into verdict.json, the HTML
// report, GitLab's report files, the terminal's summary and the exit code.
//
// The verdict depends only on the results and the options, so every step that
// judges agrees with perf-judge. Every artifact is written before the error
// that carries the exit code is returned.
package judging

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/measure/evidence"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/terminal"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Options are perf-judge's flags. Only Out is required.
type Options struct {
	Out                     string
	Labels                  []string
	ReportURL, DashboardURL string
	Baseline, BaselineError string
	Partial                 bool
}

// File judges a saved results.json. One that cannot be read still leaves a verdict that says why.
func File(p entry.Process, path string, o Options) error {
	if err := errors.Join(refuseToOverwrite(path, o.Out), refuseToOverwrite(o.Baseline, o.Out)); err != nil {
		return err
	}
	results := &artifact.Results{}
	if err := artifact.Read(path, results); err != nil {
		return Failure(p, err, o)
	}
	return conclude(p, results, nil, o)
}

// Results writes results.json into o.Out, and judges that file.
func Results(p entry.Process, results *artifact.Results, o Options) error {
	path := filepath.Join(o.Out, artifact.ResultsFile)
	if err := artifact.Write(path, results); err != nil {
		return err
	}
	return File(p, path, o)
}

// Failure writes a not_measured verdict that gives cause as its reason, and returns cause.
func Failure(p entry.Process, cause error, o Options) error {
	return conclude(p, &artifact.Results{Subject: JobSubject(p), Failure: cause.Error()}, cause, o)
}

func conclude(p entry.Process, results *artifact.Results, readErr error, o Options) error {
	past, historyErr := readHistory(o)
	if historyErr != nil {
		results.Failure = strings.TrimSpace(results.Failure + "\n" + historyErr.Error())
	}
	markPartial(results, o.Partial)
	applyResourceLimits(results)
	verdict := decide(results, past, o.Labels)
	excuseIdleShard(results, verdict)
	verdict.Green, verdict.Headline = compare.Green(verdict), wording.Headline(verdict)
	verdict.DashboardURL = withoutCredentials(o.DashboardURL)
	verdict.ReportURL = cmp.Or(o.ReportURL, artifact.JobFileURL(p.Getenv, filepath.Join(o.Out, artifact.ReportFile)))

	if err := errors.Join(readErr, historyErr, writeArtifacts(o.Out, results, verdict, past.baseline)); err != nil {
		return err
	}
	progress := cli.NewProgress(p)
	// A reader that leaves early, as "| head -1" does, must not change the exit code.
	if err := terminal.Verdict(p.Stdout, verdict, cli.Colour(p, p.Stdout)); err != nil && !errors.Is(err, syscall.EPIPE) {
		progress.Warnf("print the verdict: %v", err)
	}
	// The run's own warnings come first, and earlier steps have printed them.
	for _, warning := range verdict.Warnings[len(runWarnings(results)):] {
		progress.Warnf("%s", warning)
	}
	if o.Partial && results.Shard != nil && results.Partial() != "" {
		progress.Warnf("%s", partialWarning(results))
	}
	printNewWarnings(progress, results, verdict)
	return outcomeError(results, verdict)
}

// printNewWarnings leaves out the warnings that earlier steps have printed.
func printNewWarnings(progress *cli.Progress, results *artifact.Results, verdict *artifact.Verdict) {
	for _, test := range verdict.Tests {
		for _, warning := range test.Warnings {
			if head := results.Find(test.Name, artifact.Head); head == nil || !slices.Contains(head.Warnings, warning) {
				progress.Warnf("%s: %s", test.Name, warning)
			}
		}
	}
}

// outcomeError carries the exit code. A run that broke off is never a mere gate,
// which a pipeline may be set to tolerate.
func outcomeError(results *artifact.Results, verdict *artifact.Verdict) error {
	switch {
	case verdict.Passed:
		return nil
	case results.Failure != "":
	case verdict.Verdict == artifact.Regressed && !verdict.Accepted:
		return cli.Gatef("the gate failed: a regression was found")
	case slices.ContainsFunc(verdict.BrokenLimits, func(limit artifact.BrokenLimit) bool { return limit.Source == evidence.Source }):
		return cli.Gatef("the gate failed: a check fails on head and not on base")
	case len(verdict.BrokenLimits) > 0:
		return cli.Gatef("the gate failed: a limit was not kept")
	}
	return errors.New("not measured: " + wording.Reason(verdict))
}
