// Package handover carries a test from a component's pipeline to the central
// project, and has one subcommand for each job there.
//
// Whoever triggers the central pipeline can set any of its variables. So the
// subcommands there take their settings from a committed file and the facts
// from GitLab's API, have no flag that defaults to a variable, and start the
// other steps with an environment that is built from nothing.
package handover

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "handover",
	Summary: "Hand a test from a component's pipeline to the central project (pack), and run that project's jobs (all others).",
	Example: "  handover pack performance-test\n  PROJECT_ID=42 JOB_WITH_ARTIFACTS_ID=9001 handover fetch",
}

type centralFlags struct {
	Policy string `default:"cperf-central.yml" placeholder:"FILE" help:"The central project's policy. Default: cperf-central.yml."`
	Out    string `default:"cperf-out" placeholder:"DIR" help:"Holds one folder for each job's artifacts. Default: cperf-out."`
}

type flags struct {
	Pack      packFlags    `cmd:"" help:"Pack a test folder with all that it refers to, and validate what was packed."`
	Fetch     centralFlags `cmd:"" help:"Verify the job that $PROJECT_ID and $JOB_WITH_ARTIFACTS_ID name, and download its artifact."`
	Validate  centralFlags `cmd:"" help:"Check the test against the policy, and write its plan."`
	Provision centralFlags `cmd:"" help:"Create the machines."`
	Run       centralFlags `cmd:"" help:"Load the component on them, and summarize."`
	Destroy   centralFlags `cmd:"" help:"Delete the machines."`
	Report    centralFlags `cmd:"" help:"Judge, comment and store. Exits with 4 if only the note failed, and with 5 for a gate that blocks."`
	Sweep     centralFlags `cmd:"" help:"Delete the machines of all runs that have expired."`
}

// The jobs whose artifacts later ones read. Each has a folder of its name.
const (
	fetchJob     = "fetch"
	validateJob  = "validate"
	provisionJob = "provision"
	runJob       = "run"
	reportJob    = "report"
)

// failureFile holds the error of the job in whose folder it is, for the note.
const failureFile = "failure.txt"

// Main runs handover.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "pack":
		return pack(ctx, p, f.Pack)
	case fetchJob:
		return f.Fetch.do(ctx, p, fetchJob, (*job).fetch)
	case validateJob:
		return f.Validate.do(ctx, p, validateJob, (*job).validate)
	case provisionJob:
		return f.Provision.do(ctx, p, provisionJob, (*job).provision)
	case runJob:
		return f.Run.do(ctx, p, runJob, (*job).run)
	case reportJob:
		return f.Report.do(ctx, p, reportJob, (*job).report)
	case "destroy":
		return f.Destroy.do(ctx, p, call.Subcommand, (*job).destroy)
	}
	return f.Sweep.do(ctx, p, call.Subcommand, (*job).sweep)
}

// job is one job of the central pipeline.
type job struct {
	entry.Process
	policy *policy
	// out and scratch are absolute.
	out, scratch string
}

func (f centralFlags) do(ctx context.Context, p entry.Process, name string, work func(*job, context.Context) error) (err error) {
	j := &job{Process: p}
	if j.policy, err = readPolicy(f.Policy); err != nil {
		return err
	}
	if j.out, err = filepath.Abs(f.Out); err != nil {
		return err
	}
	if err := os.RemoveAll(j.path(name)); err != nil {
		return err
	}
	if j.scratch, err = newScratch(); err != nil {
		return err
	}
	defer os.RemoveAll(j.scratch)
	failure := work(j, ctx)
	if failure == nil || name == reportJob {
		return failure
	}
	return errors.Join(failure, artifact.WriteText(j.path(name, failureFile), failure.Error()))
}

func (j *job) path(names ...string) string { return filepath.Join(j.out, filepath.Join(names...)) }

// newScratch returns a temporary folder by a path without links.
func newScratch() (string, error) {
	dir, err := os.MkdirTemp("", "cperf-handover-")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
