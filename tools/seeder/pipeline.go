package seeder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	maxLosses = 3
	// pollTimeout bounds the wait for GitLab to allow a pipeline, or to queue a job.
	pollTimeout = 3 * time.Minute
	firstPoll   = 100 * time.Millisecond
	lastPoll    = 10 * time.Second
)

var errLostJob = errors.New("a job was started or ended, but not by this run")

// takeStock records the seeder's finished pipelines and deletes its other ones,
// whose job tokens are gone. It fails if anybody else's is under way, since a
// runner cannot choose among the jobs that bear its tag.
func (s *seeding) takeStock(ctx context.Context) error {
	pipelines, err := s.client.Pipelines(ctx, s.record.ProjectID, gitlab.PipelineFilter{})
	if err != nil {
		return err
	}
	known := map[int]bool{}
	for _, pipeline := range s.record.Pipelines {
		known[pipeline.ID] = true
	}
	for _, pipeline := range slices.Backward(pipelines) {
		if known[pipeline.ID] {
			continue
		}
		if err := s.settle(ctx, pipeline); err != nil {
			return err
		}
	}
	return nil
}

func (s *seeding) settle(ctx context.Context, pipeline gitlab.Pipeline) (err error) {
	ours := pipeline.Source == "api" && pipeline.SHA == s.sha
	if ours && pipeline.Status == "success" {
		jobs, err := s.client.PipelineJobs(ctx, s.record.ProjectID, pipeline.ID)
		if err == nil {
			s.adopt(pipeline.ID, jobs)
		}
		return err
	}
	if ours {
		if pipeline, err = s.client.Pipeline(ctx, s.record.ProjectID, pipeline.ID); err != nil {
			return err
		}
	}
	switch {
	case ours && pipeline.User.ID == s.user:
		return s.discard(ctx, pipeline.ID)
	case slices.Contains([]string{"success", "failed", "canceled", "skipped"}, pipeline.Status):
		return nil
	}
	return fmt.Errorf("pipeline %d of %s is under way, and is not the seeder's; cancel it, and seed again", pipeline.ID, s.record.ProjectPath)
}

func (s *seeding) adopt(id int, jobs []gitlab.Job) {
	pipeline := artifact.SeededPipeline{ID: id}
	for _, job := range jobs {
		pipeline.Jobs = append(pipeline.Jobs, job.ID)
	}
	slices.Sort(pipeline.Jobs)
	s.record.Pipelines = append(s.record.Pipelines, pipeline)
}

func (s *seeding) discard(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := s.client.CancelPipeline(ctx, s.record.ProjectID, id); err != nil {
		return err
	}
	return s.client.DeletePipeline(ctx, s.record.ProjectID, id)
}

// addPipeline makes one whole pipeline, or takes back what it began.
func (s *seeding) addPipeline(ctx context.Context) (err error) {
	pipeline, err := s.create(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.discard(ctx, pipeline.ID))
		}
	}()
	if pipeline.SHA != s.sha {
		return s.changed()
	}
	jobs, err := s.client.PipelineJobs(ctx, s.record.ProjectID, pipeline.ID)
	if err != nil {
		return err
	}
	if len(jobs) != s.mark.jobs || slices.ContainsFunc(jobs, func(job gitlab.Job) bool { return !strings.HasPrefix(job.Name, jobPrefix) }) {
		return fmt.Errorf("GitLab made other jobs than the %d that were asked for; seed in a group to which no pipeline policy applies", s.mark.jobs)
	}
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(s.flags.Workers)
	err = s.takeJobs(working, workers, pipeline.ID, jobs)
	if err = cmp.Or(workers.Wait(), err); err == nil {
		s.adopt(pipeline.ID, jobs)
	}
	return err
}

// create waits out the limit on creating pipelines.
func (s *seeding) create(ctx context.Context) (pipeline gitlab.Pipeline, err error) {
	err = poll(ctx, "allow another pipeline", func() (bool, error) {
		err := gitlab.Retry(ctx, func() (err error) {
			if err = s.takeStock(ctx); err == nil {
				err = s.checkHead(ctx)
			}
			if err == nil {
				pipeline, err = s.client.CreatePipeline(ctx, s.record.ProjectID, branch, nil)
			}
			return err
		})
		if gitlab.IsCreationLimited(err) {
			s.progress.Statusf("waiting for GitLab's limit on creating pipelines")
			return false, nil
		}
		return true, err
	})
	return pipeline, err
}

// checkHead keeps a commit that started no pipeline of its own from getting one.
func (s *seeding) checkHead(ctx context.Context) error {
	commits, err := s.client.FirstParents(ctx, s.record.ProjectID, branch)
	if err == nil && (len(commits) == 0 || commits[0].SHA != s.sha) {
		return s.changed()
	}
	return err
}

// takeJobs asks for no more jobs than the pipeline has, and hands each to a worker.
func (s *seeding) takeJobs(ctx context.Context, workers *errgroup.Group, pipeline int, jobs []gitlab.Job) error {
	waiting := map[int]bool{}
	for _, job := range jobs {
		waiting[job.ID] = true
	}
	for len(waiting) > 0 {
		job, err := s.nextJob(ctx, pipeline, waiting)
		if err != nil {
			return err
		}
		if !waiting[job.ID] {
			return errors.Join(fmt.Errorf("GitLab handed over job %d, which is not the seeder's, so it was failed unrun; keep others out of %s, and seed again",
				job.ID, s.record.ProjectPath), job.Decline(ctx))
		}
		delete(waiting, job.ID)
		workers.Go(func() error { return s.complete(ctx, job) })
		s.progress.Statusf("job %d of %d", (len(s.record.Pipelines)+1)*len(jobs)-len(waiting), s.flags.Pipelines*len(jobs))
	}
	return nil
}

// nextJob waits, because GitLab queues jobs some time after it has made them.
func (s *seeding) nextJob(ctx context.Context, pipeline int, waiting map[int]bool) (job *gitlab.Assignment, err error) {
	err = poll(ctx, "queue the seeded jobs", func() (_ bool, err error) {
		if job, err = s.runner.NextJob(ctx); job != nil || err != nil {
			return true, err
		}
		jobs, err := s.client.PipelineJobs(ctx, s.record.ProjectID, pipeline)
		if slices.ContainsFunc(jobs, func(j gitlab.Job) bool { return waiting[j.ID] && j.Status != "created" && j.Status != "pending" }) {
			err = errLostJob
		}
		return false, err
	})
	return job, err
}

func (s *seeding) complete(ctx context.Context, job *gitlab.Assignment) error {
	if err := job.SendTrace(ctx, s.trace); err != nil {
		return err
	}
	if err := job.SendArtifacts(ctx, s.archive); err != nil {
		return err
	}
	return job.Succeed(ctx)
}

// poll calls try at growing intervals until it is done or fails.
func poll(ctx context.Context, awaited string, try func() (done bool, err error)) error {
	return retry.Policy{First: firstPoll, Longest: lastPoll, Within: pollTimeout}.Do(ctx, func() error {
		if done, err := try(); done || err != nil {
			return err
		}
		return retry.Again(fmt.Errorf("GitLab did not %s within %s; run the same command to go on", awaited, pollTimeout))
	})
}
