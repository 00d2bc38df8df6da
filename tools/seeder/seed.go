package seeder

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	maxJobsInPipeline = 2000
	maxWorkers        = 32
	// GitLab takes no larger trace or archive by default.
	maxBytes       = 100 << 20
	minBytes       = 256
	cleanupTimeout = time.Minute
)

type seedFlags struct {
	Place        place  `embed:""`
	Pipelines    int    `from:"CPERF_SEED_PIPELINES" default:"20" help:"How many pipelines the project is to hold."`
	Jobs         int    `from:"CPERF_SEED_JOBS" default:"50" help:"How many jobs each pipeline has."`
	TraceSize    string `from:"CPERF_SEED_TRACE_SIZE" default:"64KiB" help:"The size of each job's log."`
	ArtifactSize string `from:"CPERF_SEED_ARTIFACT_SIZE" default:"64KiB" help:"The size of each job's archive."`
	MaxJobs      int    `from:"CPERF_SEED_MAX_JOBS" default:"2000" help:"The cap: if pipelines times jobs is more, nothing is made."`
	Public       bool   `from:"CPERF_SEED_PUBLIC" help:"Make the project public, which the tests of web pages need."`
	Workers      int    `default:"4" help:"How many jobs are completed at once."`
	DryRun       bool   `help:"Print the totals, and contact nobody."`
	Out          string `default:"seed.json" placeholder:"FILE" help:"Where to write the ids. Default: seed.json."`
}

func (f seedFlags) shape() (shape, error) {
	var problems cli.Problems
	require := func(holds bool, remedy, cause string, args ...any) {
		if !holds {
			problems = append(problems, cli.Problem{Cause: fmt.Sprintf(cause, args...), Remedy: remedy})
		}
	}
	size := func(flag, text string) int {
		n, err := config.ParseBytes(text)
		require(err == nil && n >= minBytes && n <= maxBytes, "give a size from 256B to 100MiB with its whole unit, such as 64KiB", "%s is %q", flag, text)
		return int(n)
	}
	s := shape{f.Jobs, size("--trace-size", f.TraceSize), size("--artifact-size", f.ArtifactSize)}
	require(f.Pipelines > 0, "ask for at least one", "--pipelines is %d", f.Pipelines)
	require(f.Jobs > 0 && f.Jobs <= maxJobsInPipeline, fmt.Sprintf("ask for 1 to %d", maxJobsInPipeline), "--jobs is %d", f.Jobs)
	require(f.Workers > 0 && f.Workers <= maxWorkers, fmt.Sprintf("ask for 1 to %d", maxWorkers), "--workers is %d", f.Workers)
	// Dividing cannot overflow.
	require(f.Jobs <= 0 || f.Pipelines <= f.MaxJobs/f.Jobs, "ask for fewer, or raise --max-jobs",
		"%d pipelines of %d jobs pass the cap of %d jobs", f.Pipelines, f.Jobs, f.MaxJobs)
	return s, problems.Err()
}

func (s shape) totals(pipelines int) string {
	jobs := pipelines * s.jobs
	mebibytes := func(each int) float64 { return float64(jobs) * float64(each) / (1 << 20) }
	return fmt.Sprintf("%d pipelines, %d jobs, %.1f MiB of traces and %.1f MiB of artifacts", pipelines, jobs, mebibytes(s.traceBytes), mebibytes(s.artifactBytes))
}

// seeding is one run of seed.
type seeding struct {
	flags    seedFlags
	client   *gitlab.Client
	progress *cli.Progress

	mark           mark
	user           int
	sha            string
	runner         gitlab.Runner
	trace, archive []byte
	record         artifact.Seeded
}

func seed(ctx context.Context, p entry.Process, f seedFlags) error {
	wanted, err := f.shape()
	if err = errors.Join(f.Place.check(), err); err != nil {
		return err
	}
	if f.DryRun {
		fmt.Fprintf(p.Stdout, "%s would hold %s. Nothing was made.\n", f.Place.Project, wanted.totals(f.Pipelines))
		return nil
	}
	s := seeding{flags: f, progress: cli.NewProgress(p), trace: wanted.trace()}
	if s.client, err = f.Place.connect(p); err != nil {
		return err
	}
	if s.archive, err = wanted.archive(); err != nil {
		return err
	}
	if err = s.openProject(ctx, wanted); err == nil {
		err = s.fill(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped with %d of %d pipelines; run the same command to go on, or ci-seeder clean: %w", len(s.record.Pipelines), f.Pipelines, err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "%s holds %s. Their ids are in %s.\n", s.record.ProjectPath, wanted.totals(len(s.record.Pipelines)), f.Out)
	return nil
}

// fill adds pipelines one at a time, so that an interruption loses one at most.
func (s *seeding) fill(ctx context.Context) (err error) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		if failure := s.client.RemoveRunners(ctx, s.record.ProjectID, s.mark.tag); failure != nil {
			err = errors.Join(err, fmt.Errorf("the runner is still registered, until the next seed or clean: %w", failure))
		}
	}()
	if err := s.takeStock(ctx); err != nil {
		return err
	}
	s.progress.Infof("%s has %d of %d pipelines", s.record.ProjectPath, len(s.record.Pipelines), s.flags.Pipelines)
	if err := s.save(); err != nil || s.record.Complete {
		return err
	}
	if err := s.register(ctx); err != nil {
		return err
	}
	for losses := 0; !s.record.Complete; {
		err := s.addPipeline(ctx)
		if errors.Is(err, errLostJob) && losses < maxLosses {
			losses++
			s.progress.Warnf("%v; making its pipeline again", err)
			continue
		}
		if err = errors.Join(err, s.save()); err != nil {
			return err
		}
	}
	return nil
}

// register replaces any runner that a killed run or a lost reply has left.
func (s *seeding) register(ctx context.Context) error {
	return gitlab.Retry(ctx, func() (err error) {
		if err := s.client.RemoveRunners(ctx, s.record.ProjectID, s.mark.tag); err != nil {
			return err
		}
		// An abandoned request could make its runner after the clean-up has looked.
		s.runner, err = s.client.RegisterRunner(context.WithoutCancel(ctx), s.record.ProjectID, s.mark.tag)
		return err
	})
}

func (s *seeding) save() error {
	s.record.Complete = len(s.record.Pipelines) >= s.flags.Pipelines
	return artifact.Write(s.flags.Out, &s.record)
}

func instanceURL(apiURL string) string {
	return strings.TrimSuffix(strings.TrimRight(apiURL, "/"), "/api/v4")
}
