// Package validator checks a test folder with the variables that the run will
// use, and writes plan.json. It reports every problem at once, starts nothing
// but k6 inspect, and leaves either a valid plan or none.
package validator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/ciconfig"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

var command = cli.Command{
	Name:    "validator",
	Summary: "Check a test folder, and write the plan that load-runner follows.",
	Example: "  validator --set TAG=v2 --base-set TAG=v1 --secret API_TOKEN performance-test",
}

// Main is the validator command.
func Main(ctx context.Context, p entry.Process) error {
	var flags struct {
		Out          string `default:"plan.json" placeholder:"plan.json" help:"Where to write the plan."`
		config.Flags `embed:""`
	}
	if invocation, err := command.Parse(p, &flags); err != nil || invocation.Done {
		return err
	}
	if err := removeStalePlan(flags.Out); err != nil {
		return err
	}
	v := &validation{process: p, flags: flags.Flags}
	err := v.run(ctx)
	if v.scratch != "" {
		err = errors.Join(err, os.RemoveAll(v.scratch))
	}
	progress := cli.NewProgress(p)
	for _, warning := range v.plan.Warnings {
		progress.Warnf("%s", warning)
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("validation was interrupted: %w", ctx.Err())
	case err != nil || len(v.problems) > 0:
		slices.SortStableFunc(v.problems, func(a, b cli.Problem) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
		})
		return errors.Join(v.problems.Err(), err)
	}
	if err := artifact.Write(flags.Out, &v.plan); err != nil {
		return err
	}
	progress.Infof("%s is valid: %s", v.plan.Folder, v.describe())
	return nil
}

// removeStalePlan comes first, so that no failure leaves an earlier plan to be run.
func removeStalePlan(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil // if it matters, writing will say so
	case !info.Mode().IsRegular():
		return cli.Problem{File: path, Cause: "--out is not a file", Remedy: "give a file's name, such as plan.json"}.Err()
	case filepath.Ext(path) != ".json" && info.Size() > 0 && artifact.Read(path, &artifact.Plan{}) != nil:
		return cli.Problem{File: path, Cause: "--out would replace a file that is not a plan", Remedy: "give another name, such as plan.json"}.Err()
	}
	return os.Remove(path)
}

func (v *validation) describe() string {
	plan := &v.plan
	text := fmt.Sprintf("%d tests", len(plan.Tests))
	if len(plan.Tests) == 1 {
		text = "1 test"
	}
	text += " of " + compose.DescribeMain(cmp.Or(plan.Target.Service, plan.Component), v.entry)
	if plan.Shard != nil {
		text += fmt.Sprintf(" in %s", plan.Shard)
	}
	switch base := plan.Variants[0]; {
	case base.Ref != "":
		return text + fmt.Sprintf(", compared with commit %.8s", base.Ref)
	case base.Name == artifact.Base:
		return text + ", compared with base's variables"
	}
	return text
}

// validation builds a plan, and goes on after a problem wherever it can.
type validation struct {
	process entry.Process
	flags   config.Flags

	folder  *config.Folder
	file    *config.File
	secrets *secret.Set
	// contract is nil without a performance contract.
	contract *artifact.Contract
	// files is where the repository is read: its root, or an unlocked copy in scratch.
	files, scratch string
	// tracked holds the files that git knows, once a test has asked.
	tracked map[string]bool
	// keyLater is set when encrypted files are for a later job to check.
	keyLater bool
	// baseURL and host are the address that the scripts will be given.
	baseURL, host string
	// entry is the Compose service at that address.
	entry string
	// noBase says why the merge base was not found. That is no fault of the input.
	noBase error

	plan     artifact.Plan
	problems cli.Problems
}

func (v *validation) run(ctx context.Context) error {
	var problems cli.Problems
	v.secrets, _ = secret.Check(nil, v.process.LookupEnv) // GitLab's tokens, until the names are known
	if v.folder, problems = config.FindFolder(ctx, v.process, v.flags.Folder); v.folder == nil {
		v.checkFlags()
		v.report(problems...)
		return nil
	}
	v.file, problems = config.Read(v.folder)
	v.readSecrets()
	v.checkFlags()
	v.report(problems...)

	v.plan.Subject = config.SubjectAt(ctx, v.process, v.folder.Root, cmp.Or(v.flags.Component, v.file.Component))
	v.plan.Root, v.plan.Folder = v.folder.Root, v.folder.Dir
	if usable, err := v.unlock(ctx); !usable {
		return err
	}
	v.chooseTarget()
	v.planVariants(ctx)
	v.checkTarget(ctx)
	v.readContract()
	err := v.planTests(ctx)
	v.plan.Gate = artifact.Gate{
		FalseAlarmRate: artifact.DefaultFalseAlarmRate / float64(v.flags.JudgingJobs),
		Tests:          len(v.plan.Tests),
		AcceptLabel:    v.file.AcceptLabel,
	}
	v.keepShard()
	v.checkPipeline()
	return cmp.Or(err, v.noBase)
}

// checkPipeline has the job itself warn of rules under which a test does not decide the merge.
func (v *validation) checkPipeline() {
	if v.process.Getenv("GITLAB_CI") == "" {
		return
	}
	if pipeline, err := ciconfig.Read(v.plan.Root, v.process.Getenv); err == nil && pipeline.HasCperf {
		if problem, found := pipeline.Problem(); found {
			v.warn(problem.String())
		}
	}
}

func (v *validation) report(problems ...cli.Problem) {
	for _, problem := range problems {
		problem.Cause, problem.Remedy = v.secrets.Mask(problem.Cause), v.secrets.Mask(problem.Remedy)
		if !slices.Contains(v.problems, problem) {
			v.problems = append(v.problems, problem)
		}
	}
}

func (v *validation) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning = v.secrets.Mask(warning); !slices.Contains(v.plan.Warnings, warning) {
			v.plan.Warnings = append(v.plan.Warnings, warning)
		}
	}
}
