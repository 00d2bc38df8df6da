package cperf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/lock"
	"gitlab.com/cperf/cperf/tools/judge"
	"gitlab.com/cperf/cperf/tools/runner"
	"gitlab.com/cperf/cperf/tools/summarizer"
	"gitlab.com/cperf/cperf/tools/validator"
)

type runFlags struct {
	Out          string   `default:"cperf-out" placeholder:"DIR" help:"Folder for every step's artifacts."`
	Store        []string `sep:"none" placeholder:"DIR-OR-URL" help:"The history to read, as for baseline-keeper. It gives the trend, and judges tests that have no base. ($CPERF_STORE)"`
	measureFlags `embed:""`
}

// measureFlags say what to measure, and where.
type measureFlags struct {
	K6Out        string `name:"k6-out" from:"CPERF_K6_OUT" placeholder:"influxdb=URL" help:"Also stream k6's raw samples, unmasked, to influxdb=URL/DATABASE or xk6-influxdb=URL."`
	Hosts        string `from:"CPERF_HOSTS" placeholder:"FILE" help:"A hosts.json: run the component and k6 on its machines, over SSH."`
	K6Image      string `name:"k6-image" from:"CPERF_K6_IMAGE" placeholder:"IMAGE" help:"Run k6 in a container of this image. With --hosts, the default is the official one."`
	config.Flags `embed:""`
}

// Help shows under cperf run --help.
func (runFlags) Help() string {
	return "Example:\n\n  cperf run --set TAG=2.0 --base-set TAG=1.9 performance-test"
}

// run always leaves a verdict on disk, so that the note can say what happened.
// adjust, if set, changes the plan before it is run.
func run(ctx context.Context, p entry.Process, f runFlags, adjust func(*artifact.Plan) error) error {
	out, err := filepath.Abs(f.Out)
	if err != nil {
		return cli.BadInputf("--out %s: %w", f.Out, err)
	}
	release, err := lock.Folder(cmp.Or(f.Out, out))
	if err != nil {
		return err
	}
	defer release()
	// A stopped run is reported too, and that takes only a moment.
	reporting := context.WithoutCancel(ctx)
	o := output{dir: out, subject: config.Subject(reporting, p, f.Flags), began: time.Now().UTC()}
	o.shard, _ = f.ParseShard() // the validator reports the problems
	if err := o.reset(reporting, p); err != nil {
		return cli.BadInputf("%s cannot hold the artifacts: %w; choose another --out", f.Out, err)
	}

	plan, runDir := o.path(artifact.PlanFile), o.path(artifact.RunDir)
	failure := validate(ctx, p.WithArgs(append(f.Args(), "--out="+plan)...))
	if failure == nil && adjust != nil {
		failure = adjustPlan(plan, adjust)
	}
	if failure == nil {
		o.history, failure = o.fetchHistory(ctx, p, f.Store)
	}
	if failure == nil {
		failure = runner.Main(ctx, p.WithArgs("--out="+runDir, "--k6="+f.K6, "--k6-out="+f.K6Out, "--hosts="+f.Hosts, "--k6-image="+f.K6Image, plan))
	}
	if o.holdsRun() {
		failure = cmp.Or(failure, summarizer.Main(reporting, p.WithArgs("--out="+out, runDir)))
	}
	if failure == nil {
		defer cli.NewProgress(p).Infof("Report: %s", filepath.Join(f.Out, artifact.ReportFile))
		return o.judge(reporting, p)
	}
	// The failure is printed once, as this command's error.
	if err := o.judgeFailure(reporting, p, failure.Error()); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// validate shows the validator's warnings only if it fails. Otherwise they travel
// with the results and are printed beneath the table.
func validate(ctx context.Context, p entry.Process) error {
	var warnings bytes.Buffer
	stderr := p.Stderr
	p.Stderr = &warnings
	err := validator.Main(ctx, p)
	if err != nil {
		_, _ = warnings.WriteTo(stderr) // the error matters more
	}
	return err
}

func adjustPlan(path string, adjust func(*artifact.Plan) error) error {
	var plan artifact.Plan
	if err := artifact.Read(path, &plan); err != nil {
		return err
	}
	if err := adjust(&plan); err != nil {
		return err
	}
	return artifact.Write(path, &plan)
}

// output is the folder of one run's artifacts.
type output struct {
	dir     string
	subject artifact.Subject
	shard   *artifact.Shard
	began   time.Time
	// history holds perf-judge's flags for the baseline, or for why there is none.
	history []string
}

func (o output) path(name string) string { return filepath.Join(o.dir, name) }

// reset replaces all of an earlier run by the verdict that is true if this one is killed.
func (o output) reset(ctx context.Context, p entry.Process) error {
	if err := o.removeRun(); err != nil {
		return err
	}
	for _, name := range []string{artifact.ResultsFile, artifact.ResultsCSV, artifact.BaselineFile} {
		if err := os.Remove(o.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := o.judgeFailure(ctx, p, "cperf was killed before it finished"); err != nil {
		return err
	}
	return os.Remove(o.path(artifact.ResultsFile))
}

// removeRun leaves a folder that a load-runner of another job is writing to.
func (o output) removeRun() error {
	if !o.holdsRun() {
		return nil
	}
	release, err := lock.Folder(o.path(artifact.RunDir))
	if err != nil {
		return errors.New("a load-runner is writing to it")
	}
	defer release()
	return os.RemoveAll(o.path(artifact.RunDir))
}

func (o output) holdsRun() bool {
	return artifact.Read(filepath.Join(o.path(artifact.RunDir), artifact.RunFile), &artifact.Run{}) == nil
}

func (o output) judge(ctx context.Context, p entry.Process) error {
	return judge.Main(ctx, p.WithArgs(append([]string{"--out=" + o.dir, "--partial", o.path(artifact.ResultsFile)}, o.history...)...))
}

// judgeFailure silently writes the verdict of a run that failed. Results that
// the summarizer wrote hold their own reason.
func (o output) judgeFailure(ctx context.Context, p entry.Process, reason string) error {
	results := o.path(artifact.ResultsFile)
	if _, err := os.Stat(results); err != nil {
		nothing := artifact.Results{Subject: o.subject, Time: o.began, Shard: o.shard, Tests: []artifact.Test{}, Failure: reason}
		if err := artifact.Write(results, &nothing); err != nil {
			return err
		}
	}
	p.Stdout, p.Stderr = io.Discard, io.Discard
	_ = o.judge(ctx, p) // it would repeat the failure
	return nil
}
