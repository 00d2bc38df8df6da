// Package timer is pipeline-timer: it measures how long GitLab takes to create a
// pipeline, by asking for pipelines or by reading GitLab's log.
//
// Both ways end in a results.json that the common judge turns into the verdict.
// The probe removes every pipeline that it creates, also when the reply was lost
// or a signal came, and touches no pipeline that it cannot prove to be its own.
package timer

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/judging"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/terminal"
)

var command = cli.Command{
	Name: "pipeline-timer",
	Summary: "Measure how long GitLab takes to create a pipeline. Writes results.json, verdict.json and report.html. " +
		"Exits with 1 for a missed target or a regression, and with 3 if nothing was measured.",
	Example: "  pipeline-timer probe --project team/sandbox --generate large\n  pipeline-timer logs application_json.log application_json.log.1.gz",
}

type flags struct {
	Out       string  `placeholder:"DIR" default:"cperf-out" help:"Where to write. Default: cperf-out."`
	Component string  `placeholder:"NAME" default:"pipeline-timer" from:"CPERF_COMPONENT" help:"The name that keys the note and the history."`
	Gain      float64 `placeholder:"PERCENT" help:"In a comparison, say whether the mean fell by this much. 50 is half."`

	Probe probeFlags `cmd:"" help:"Create one pipeline again and again through the API, and cancel and delete each. The token is $CPERF_GITLAB_TOKEN."`
	Logs  logsFlags  `cmd:"" help:"Read GitLab's pipeline-creation log, application_json.log."`
}

// Main runs pipeline-timer.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	invocation, err := command.Parse(p, &f)
	if err != nil || invocation.Done {
		return err
	}
	measure, check := f.Logs.measure, f.Logs.check
	if invocation.Subcommand == "probe" {
		measure, check = f.Probe.measure, f.Probe.check
	}
	if err := refuseToOverwrite(slices.Concat(f.Logs.paths(), []string{f.Probe.Base}), f.Out); err != nil {
		return err
	}
	results := &artifact.Results{Subject: judging.JobSubject(p), Time: time.Now().UTC(), Tests: []artifact.Test{}}
	results.Component, results.Branch = f.Component, p.Getenv("CI_COMMIT_BRANCH")
	results.Gate = artifact.Gate{FalseAlarmRate: artifact.DefaultFalseAlarmRate, Tests: 1}
	failure := check(f)
	if failure == nil {
		failure = measure(ctx, p, results)
	}
	if failure != nil {
		results.Failure = failure.Error()
	} else if f.Gain > 0 {
		results.Criteria = []artifact.Criterion{gainCriterion(f.Gain)}
	}
	return conclude(p, results, failure, f.Out)
}

// conclude writes the artifacts after a failure too, so that an earlier run's cannot pass for this one's.
func conclude(p entry.Process, results *artifact.Results, failure error, out string) error {
	progress := cli.NewProgress(p)
	if err := terminal.Durations(p.Stdout, results); err != nil {
		progress.Warnf("print the figures: %v", err)
	}
	for _, warning := range results.Warnings {
		progress.Warnf("%s", warning)
	}
	return cmp.Or(failure, judging.Results(p, results, judging.Options{Out: out}))
}

func (f flags) checkGain(compared bool, how string) error {
	switch {
	case !(f.Gain >= 0 && f.Gain < 100):
		return cli.BadInputf("--gain must be a percentage from 0 to under 100")
	case f.Gain > 0 && !compared:
		return cli.BadInputf("--gain needs something to compare with; add %s", how)
	}
	return nil
}

var errInterrupted = errors.New("interrupted")

// pause waits, unless ctx ends first.
func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}

func refuseToOverwrite(inputs []string, out string) error {
	for _, input := range inputs {
		for _, name := range []string{artifact.ResultsFile, artifact.VerdictFile, artifact.ReportFile} {
			if artifact.SameFile(input, filepath.Join(out, name)) {
				return cli.Problem{File: input, Cause: "this run would overwrite it", Remedy: "choose another --out"}.Err()
			}
		}
	}
	return nil
}
