// Package matrix is the version-matrix step: it compares the releases that
// versions.yml lists, and publishes what changed.
//
// Every pair is one `cperf run` in a folder of its own, so both versions share a
// machine and no change is ever worked out from the levels of two. All that is
// published follows from those folders alone. A version is a gap only if a run
// says that it could not start; a run that was lost is measured again.
package matrix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "version-matrix",
	Summary: "Compare the releases that versions.yml lists, and publish what changed.",
	Example: "  version-matrix run performance-test\n  version-matrix run --budget 2m --dry-run performance-test",
}

type flags struct {
	Run      finishFlags   `cmd:"" help:"Measure every pair on this machine, merge and publish."`
	Pipeline pipelineFlags `cmd:"" help:"Write the child pipeline that measures the pairs in parallel jobs."`
	Measure  jobFlags      `cmd:"" help:"Measure the pairs of one job of that pipeline."`
	Finish   finishFlags   `cmd:"" help:"Measure the pairs that --out still lacks, merge and publish."`
}

type listFlags struct {
	Folder string `arg:"" optional:"" default:"." help:"The test folder, or the repository that holds it."`
	File   string `from:"CPERF_VERSIONS_FILE" placeholder:"FILE" help:"The list of versions. By default versions.yml in the test folder, else at the repository's root."`
	Out    string `default:"cperf-versions" placeholder:"DIR" help:"Folder for each pair's run, the CSV files and the site."`
}

type measureFlags struct {
	List       listFlags      `embed:""`
	Component  string         `from:"CPERF_COMPONENT" placeholder:"NAME" help:"The component's name, if it is not the repository's."`
	Set        []string       `sep:"none" placeholder:"K=V" help:"A variable for the Compose file and the scripts. Repeatable."`
	Variables  string         `from:"CPERF_VARIABLES" placeholder:"LINES" help:"Like --set, with one NAME=value on each line."`
	Unexpanded string         `hidden:"" from:"CPERF_UNEXPANDED_VARIABLES" help:"Like --variables, with $NAME still to be replaced."`
	Secret     []string       `from:"CPERF_SECRETS" placeholder:"NAME" help:"Variables to read from the environment, pass on and mask."`
	Budget     *time.Duration `from:"CPERF_BUDGET" placeholder:"60s" help:"The wall time for each test of each pair. Wins over cperf.yml."`
	Allow      []string       `from:"CPERF_ALLOW" placeholder:"WHAT" help:"Let the Compose file use privileged, host-network or docker-socket."`
	Test       []string       `sep:"none" placeholder:"NAME" help:"Run only this test. Repeatable."`
	K6         string         `name:"k6" from:"CPERF_K6" default:"k6" placeholder:"PROGRAM" help:"The k6 program."`
	Cperf      string         `placeholder:"PROGRAM" help:"The cperf program. By default the one beside this one, else on PATH."`
}

type jobFlags struct {
	Job     int          `required:"" placeholder:"N" help:"The job's number, from 1."`
	Measure measureFlags `embed:""`
}

type finishFlags struct {
	Measure measureFlags `embed:""`
	Publish publishFlags `embed:""`
}

// Main runs the step.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "pipeline":
		return writePipeline(ctx, p, f.Pipeline)
	case "measure":
		return measureJob(ctx, p, f.Measure)
	case "finish":
		return finish(ctx, p, f.Finish, keepRuns)
	}
	return finish(ctx, p, f.Run, discardRuns)
}

// read finds the test folder and its list of versions.
func (f listFlags) read(ctx context.Context, p entry.Process) (*config.Folder, *config.Versions, error) {
	folder, problems := config.FindFolder(ctx, p, f.Folder)
	if len(problems) > 0 {
		return nil, nil, problems.Err()
	}
	path, err := f.findFile(folder)
	if err != nil {
		return nil, nil, err
	}
	list, problems := config.ReadVersions(folder.Root, path)
	if len(problems) > 0 {
		return nil, nil, problems.Err()
	}
	for _, warning := range list.Warnings {
		cli.NewProgress(p).Warnf("%s", warning)
	}
	return folder, list, nil
}

func (f listFlags) findFile(folder *config.Folder) (string, error) {
	if f.File != "" {
		return f.File, nil
	}
	for _, dir := range []string{folder.Dir, "."} {
		for _, name := range []string{"versions.yml", "versions.yaml"} {
			path := filepath.Join(folder.Root, dir, name)
			if _, err := os.Lstat(path); err == nil {
				return fromHere(path), nil
			}
		}
	}
	return "", cli.Problem{
		File: folder.Dir, Cause: "holds no versions.yml", Remedy: `create one with "variable: IMAGE_TAG" and "versions: [1.9, 1.10]", or name it with --file`,
	}.Err()
}

// fromHere shortens a path below the working directory, for messages.
func fromHere(path string) string {
	here, _ := os.Getwd() // without it the path stays absolute
	if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// measureJob measures one job's pairs. A version that cannot start does not fail it.
func measureJob(ctx context.Context, p entry.Process, f jobFlags) error {
	m, err := newMeasurer(ctx, p, f.Measure)
	if err != nil {
		return err
	}
	jobs := planJobs(m.list)
	if f.Job < 1 || f.Job > len(jobs) {
		return cli.BadInputf("--job cannot be %d: the versions make %d jobs; generate the pipeline again", f.Job, len(jobs))
	}
	var failures []error
	for _, pair := range jobs[f.Job-1].pairs {
		r, err := m.measure(ctx, pair)
		if err != nil {
			return err
		}
		if reason := r.failure(); reason != "" && r.startFailure(pair.Old)+r.startFailure(pair.New) == "" {
			failures = append(failures, fmt.Errorf("%s was not measured: %s", title(pair), firstLine(reason)))
		}
	}
	return errors.Join(failures...)
}
