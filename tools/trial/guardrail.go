package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// The scopes of pipelines, each watched and reported apart.
const (
	defaultBranch = "default-branch pipelines"
	mergeRequests = "merge-request pipelines"
)

var scopes = []string{defaultBranch, mergeRequests}

const (
	// clockSlack covers a difference between GitLab's clock and this one.
	clockSlack = 5 * time.Minute
	// suddenDoubt is how unlikely a run of failures must be to count by itself.
	suddenDoubt = 0.001
	// timedPerWindow bounds the requests for durations, which lists leave out.
	timedPerWindow = 30
)

// watch follows a project's finished pipelines.
type watch struct {
	client  *gitlab.Client
	project gitlab.Project
	since   time.Time
	seen    map[int]gitlab.Pipeline
}

func (s *session) startWatch(ctx context.Context) (*watch, error) {
	start := time.Now()
	if len(s.Windows) > 0 {
		start = s.Windows[0].Start
	}
	project, err := s.client.Project(ctx, s.ProjectID)
	return &watch{s.client, project, start.Add(-s.Plan.Guardrail.Lookback), map[int]gitlab.Pipeline{}}, err
}

func (w *watch) refresh(ctx context.Context) error {
	asked := time.Now()
	changed, err := w.client.Pipelines(ctx, w.project.ID, gitlab.PipelineFilter{UpdatedAfter: w.since.UTC()})
	if err != nil {
		return err
	}
	for _, pipeline := range changed {
		// A failure stands, even if a retry mends it.
		if (pipeline.Status == "success" || pipeline.Status == "failed") && w.seen[pipeline.ID].Status != "failed" {
			w.seen[pipeline.ID] = pipeline
		}
	}
	w.since = asked.Add(-clockSlack)
	return nil
}

// in returns a scope's pipelines in the order that they finished.
func (w *watch) in(scope string) []gitlab.Pipeline {
	all := slices.SortedFunc(maps.Values(w.seen), func(a, b gitlab.Pipeline) int { return a.Updated.Compare(b.Updated) })
	return slices.DeleteFunc(all, func(p gitlab.Pipeline) bool {
		if p.Source == "merge_request_event" {
			return scope != mergeRequests
		}
		return scope != defaultBranch || p.Ref != w.project.DefaultBranch
	})
}

// breach says how the guardrail is broken, or returns "".
func (w *watch) breach(rail config.Guardrail, windows []window) string {
	for _, scope := range scopes {
		var exposed, others []gitlab.Pipeline
		for _, p := range w.in(scope) {
			if slices.ContainsFunc(windows, func(w window) bool { return w.exposes(p) }) {
				exposed = append(exposed, p)
			} else {
				others = append(others, p)
			}
		}
		if cause := fall(rail, exposed, figuresOf(others)); cause != "" {
			return scope + ": " + cause
		}
	}
	return ""
}

// exposes reports whether a pipeline ran at any moment at which the window had the flags on.
func (w window) exposes(p gitlab.Pipeline) bool {
	return w.Kind != offWindow && !p.Updated.Before(w.Start) && (w.End.IsZero() || p.Created.Before(w.End))
}

// fall tests all exposed pipelines once there are enough. It also tests the
// latest alone, as a sudden fall would hide among many earlier successes, and
// eight failures in eight need not wait for twenty.
func fall(rail config.Guardrail, exposed []gitlab.Pipeline, usual pipelineFigures) string {
	level := 1.0
	if usual.Finished > 0 {
		level = usual.rate()
	}
	limit := max(level-rail.MaxDropPoints/100, rail.MinSuccessRate)
	past := func(f pipelineFigures) bool { return f.Finished > 0 && f.rate() < limit-1e-9 }

	f := figuresOf(exposed)
	if f.Finished < rail.MinPipelines || !past(f) {
		f = figuresOf(exposed[max(len(exposed)-rail.MinPipelines, 0):])
		// One imagined failure keeps a spotless record from making any failure a surprise.
		expected := max(float64(usual.Succeeded+1)/float64(usual.Finished+2), limit)
		if !past(f) || (distuv.Binomial{N: float64(f.Finished), P: expected}).CDF(float64(f.Succeeded)) >= suddenDoubt {
			return ""
		}
	}
	return fmt.Sprintf("%d of %d succeeded with the flags on (%.0f%%), and the guardrail is at %.0f%%", f.Succeeded, f.Finished, 100*f.rate(), 100*limit)
}

type pipelineFigures struct {
	Finished  int `json:"finished"`
	Succeeded int `json:"succeeded"`
	// DurationS is a mean of those that succeeded.
	DurationS *float64 `json:"duration_s,omitempty"`
}

func (f pipelineFigures) rate() float64 { return float64(f.Succeeded) / float64(f.Finished) }

func figuresOf(pipelines []gitlab.Pipeline) pipelineFigures {
	f := pipelineFigures{Finished: len(pipelines)}
	for _, p := range pipelines {
		if p.Status == "success" {
			f.Succeeded++
		}
	}
	return f
}

// record gives each window the figures of the pipelines that were created in it.
func (w *watch) record(ctx context.Context, windows []window) (err error) {
	for _, scope := range scopes {
		all := w.in(scope)
		for i := range windows {
			span := &windows[i]
			created := slices.DeleteFunc(slices.Clone(all), func(p gitlab.Pipeline) bool { return !span.holds(p.Created) })
			if !span.compared() || len(created) == 0 {
				continue
			}
			f := figuresOf(created)
			if f.DurationS, err = w.meanDuration(ctx, created); err != nil {
				return err
			}
			if span.Pipelines == nil {
				span.Pipelines = map[string]pipelineFigures{}
			}
			span.Pipelines[scope] = f
		}
	}
	return nil
}

func (w *watch) meanDuration(ctx context.Context, pipelines []gitlab.Pipeline) (*float64, error) {
	var sum, count float64
	for i := 0; i < len(pipelines); i += 1 + (len(pipelines)-1)/timedPerWindow {
		if pipelines[i].Status != "success" {
			continue
		}
		full, err := w.client.Pipeline(ctx, w.project.ID, pipelines[i].ID)
		if err != nil && !gitlab.IsNotFound(err) {
			return nil, err
		}
		if full.DurationSeconds != nil {
			sum, count = sum+*full.DurationSeconds, count+1
		}
	}
	if count == 0 {
		return nil, nil
	}
	return new(sum / count), nil
}
