package timer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	// markVariable proves a pipeline to be the probe's where the branch is shared.
	markVariable   = "CPERF_TIMER_MARK"
	cleanUpTimeout = 2 * time.Minute
	firstLook      = 100 * time.Millisecond
	longestLook    = 2 * time.Second
)

var errNoReply = errors.New("no reply within the timeout")

// attempt is one request for a pipeline.
type attempt struct {
	start    time.Time
	length   time.Duration
	pipeline int
	err      error
}

// refused reports whether GitLab said no, so that no pipeline can exist.
func refused(err error) bool {
	status := gitlab.Status(err)
	return status >= http.StatusMultipleChoices && status < http.StatusInternalServerError && status != http.StatusRequestTimeout
}

func explainRefusal(err error) error {
	if strings.Contains(err.Error(), "to set pipeline variables") {
		return cli.BadInputf("%w\nThe probe knows its pipelines by a variable: allow the token's role to use pipeline variables in the project's CI/CD settings, or use --generate or --lint", err)
	}
	if gitlab.Status(err) == http.StatusBadRequest {
		return entry.WithExitCode(entry.ExitBadInput, err)
	}
	return err
}

// attempt times one request and removes its pipeline. The error is the removal's.
//
// GitLab goes on creating when a client hangs up, so neither the timeout nor a
// signal ends the request: they start a search for the pipeline beside it.
func (r *probe) attempt(ctx context.Context) (attempt, error) {
	request, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	a, replies := attempt{start: time.Now(), err: errNoReply}, make(chan attempt, 1)
	go func() { replies <- r.send(request) }()
	select {
	case a = <-replies:
	case <-time.After(r.Timeout):
	case <-ctx.Done():
	}
	if r.Lint {
		return a, nil
	}
	cleanUp, done := context.WithTimeout(context.WithoutCancel(ctx), r.Grace+cleanUpTimeout)
	defer done()
	if a.err != nil && !refused(a.err) {
		a = r.search(cleanUp, a, replies)
	}
	if a.err != nil {
		return a, nil
	}
	return a, r.remove(cleanUp, a.pipeline)
}

func (r *probe) send(ctx context.Context) attempt {
	variables := map[string]string{}
	maps.Copy(variables, r.Variable)
	if !r.ownsBranch() {
		variables[markVariable] = r.name
	}
	a := attempt{start: time.Now()}
	if r.Lint {
		a.err = r.timed.DryRun(ctx, r.project, r.ref, r.content)
	} else {
		var pipeline gitlab.Pipeline
		pipeline, a.err = r.timed.CreatePipeline(ctx, r.project, r.ref, variables)
		a.pipeline = pipeline.ID
	}
	a.length = time.Since(a.start)
	return a
}

// search waits until a request is accounted for, by a clear reply or by a
// pipeline that was found and removed, or until the grace is over.
func (r *probe) search(ctx context.Context, a attempt, replies <-chan attempt) attempt {
	r.progress.Infof("Looking for the pipeline of an unanswered request, for up to %s", r.Grace)
	r.unanswered++
	deadline := time.Now().Add(r.Grace)
	for wait := firstLook; ; wait = min(2*wait, longestLook) {
		select {
		case a = <-replies:
			if a.err == nil {
				r.recovered[a.pipeline] = true
				return a
			} else if refused(a.err) {
				r.unanswered--
				return a
			}
		case <-time.After(min(wait, time.Until(deadline))):
		}
		if errors.Is(a.err, errNoReply) {
			a.length = time.Since(a.start)
		}
		// cleanUp sweeps once more, and reports a fault that lasts.
		if _ = r.sweep(ctx); r.unaccounted() <= 0 || !time.Now().Before(deadline) {
			return a
		}
	}
}

func (r *probe) candidates(ctx context.Context) ([]gitlab.Pipeline, error) {
	return r.client.NewestPipelines(ctx, r.project, gitlab.PipelineFilter{Ref: r.ref, Source: "api"})
}

// sweep removes the probe's pipelines that no reply has named.
func (r *probe) sweep(ctx context.Context) error {
	pipelines, err := r.candidates(ctx)
	for _, pipeline := range pipelines {
		own, fault := r.owns(ctx, pipeline.ID)
		if own {
			if fault = r.remove(ctx, pipeline.ID); fault == nil {
				r.recovered[pipeline.ID] = true
			}
		}
		err = errors.Join(err, fault)
	}
	return err
}

func (r *probe) owns(ctx context.Context, id int) (bool, error) {
	if r.ownsBranch() || r.foreign[id] {
		return r.ownsBranch(), nil
	}
	mark, err := r.client.PipelineVariable(ctx, r.project, id, markVariable)
	if err != nil && !gitlab.IsNotFound(err) {
		return false, err
	}
	r.foreign[id] = mark != r.name
	return mark == r.name, nil
}

func (r *probe) remove(ctx context.Context, id int) error {
	// Deleting is what counts, and stops the jobs too. Cancelling does so sooner, and takes a lesser role.
	cancelErr := r.client.CancelPipeline(ctx, r.project, id)
	if err := r.client.DeletePipeline(ctx, r.project, id); err != nil {
		return fmt.Errorf("pipeline %d is left in project %s: %w", id, r.Project, errors.Join(cancelErr, err))
	}
	return nil
}

func (r *probe) cleanUp(ctx context.Context) error {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer done()
	var err error
	if r.unaccounted() > 0 {
		if err = r.sweep(ctx); err != nil {
			err = fmt.Errorf("%s: %w", r.leftBehind(), err)
		}
	}
	if r.ownsBranch() {
		err = errors.Join(err, r.client.DeleteBranch(ctx, r.project, r.name))
	}
	return err
}

func (r *probe) leftBehind() string {
	sign := "has the variable " + markVariable + "=" + r.name
	if r.ownsBranch() {
		sign = "is for the branch " + r.name
	}
	return fmt.Sprintf("no pipeline was found for %d of the unanswered requests; one that appears later %s, and can be deleted", r.unaccounted(), sign)
}
