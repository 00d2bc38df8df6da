package gitlab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// Pipeline is what GitLab says of a pipeline.
type Pipeline struct {
	ID      int       `json:"id"`
	Status  string    `json:"status"`
	Source  string    `json:"source"`
	Ref     string    `json:"ref"`
	SHA     string    `json:"sha"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`

	// A list leaves out the rest.
	DurationSeconds *float64 `json:"duration"`
	User            struct {
		ID int `json:"id"`
	} `json:"user"`
}

// PipelineFilter narrows a list of pipelines. What is empty does not count.
type PipelineFilter struct {
	Source       string    `url:"source,omitempty"`
	Ref          string    `url:"ref,omitempty"`
	UpdatedAfter time.Time `url:"updated_after,omitempty"`
}

// CreatePipeline sends one request, and returns when GitLab has made the
// pipeline. After an error the pipeline may exist all the same.
func (c *Client) CreatePipeline(ctx context.Context, project int, ref string, variables map[string]string) (Pipeline, error) {
	type variable struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	}
	body := struct {
		Ref       string     `json:"ref"`
		Variables []variable `json:"variables,omitempty"`
	}{Ref: ref}
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		body.Variables = append(body.Variables, variable{key, variables[key]})
	}
	pipeline, err := submit[Pipeline](ctx, c, fmt.Sprintf("create a pipeline in project %d", project), http.MethodPost,
		fmt.Sprintf("projects/%d/pipeline", project), body)
	if failure, ok := errors.AsType[*Error](err); ok && IsCreationLimited(err) {
		failure.remedy = "create fewer pipelines a minute"
	}
	return pipeline, needsRole(err, "Developer")
}

// IsCreationLimited reports whether a rate limit refused a pipeline. The limit
// on creating them arrives as a 400.
func IsCreationLimited(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Status == http.StatusTooManyRequests ||
		failure.Status == http.StatusBadRequest && strings.Contains(failure.cause, "Too many pipelines created"))
}

// Pipelines returns every pipeline that passes a filter, newest first.
func (c *Client) Pipelines(ctx context.Context, project int, filter PipelineFilter) ([]Pipeline, error) {
	all, err := getAll[Pipeline](ctx, c, fmt.Sprintf("list the pipelines of project %d", project), fmt.Sprintf("projects/%d/pipelines", project),
		func(page api.ListOptions) any {
			return struct {
				api.ListOptions
				PipelineFilter
			}{page, filter}
		})
	// A pipeline that arrives between two pages pushes another onto both.
	slices.SortFunc(all, func(a, b Pipeline) int { return b.ID - a.ID })
	return slices.CompactFunc(all, func(a, b Pipeline) bool { return a.ID == b.ID }), err
}

// Pipeline returns one pipeline in full.
func (c *Client) Pipeline(ctx context.Context, project, id int) (Pipeline, error) {
	return get[Pipeline](ctx, c, fmt.Sprintf("read pipeline %d", id), pipelinePath(project, id), nil)
}

// PipelineJobs returns a pipeline's jobs, without trigger jobs and retried ones.
func (c *Client) PipelineJobs(ctx context.Context, project, id int) ([]Job, error) {
	return getAll[Job](ctx, c, fmt.Sprintf("list the jobs of pipeline %d", id), pipelinePath(project, id)+"/jobs",
		func(page api.ListOptions) any { return page })
}

// CancelPipeline cancels the jobs that have not finished.
func (c *Client) CancelPipeline(ctx context.Context, project, id int) error {
	return needsRole(Retry(ctx, func() error {
		return c.order(ctx, fmt.Sprintf("cancel pipeline %d", id), http.MethodPost, pipelinePath(project, id)+"/cancel", nil)
	}), "Developer")
}

// DeletePipeline removes a pipeline with its jobs, unless it is gone already.
func (c *Client) DeletePipeline(ctx context.Context, project, id int) error {
	err := Retry(ctx, func() error {
		return c.order(ctx, fmt.Sprintf("delete pipeline %d", id), http.MethodDelete, pipelinePath(project, id), nil)
	})
	if IsNotFound(err) {
		return nil
	}
	return needsRole(err, "Owner")
}

func pipelinePath(project, id int) string {
	return fmt.Sprintf("projects/%d/pipelines/%d", project, id)
}

// getAll is get for every page of a list.
func getAll[T any](ctx context.Context, c *Client, action, path string, query func(api.ListOptions) any) ([]T, error) {
	return readAll(ctx, c, action, func(page api.ListOptions, option api.RequestOptionFunc) (entries []T, response *api.Response, err error) {
		request, err := c.api.NewRequest(http.MethodGet, path, query(page), []api.RequestOptionFunc{option})
		if err == nil {
			response, err = c.api.Do(request, &entries)
		}
		return entries, response, err
	})
}
