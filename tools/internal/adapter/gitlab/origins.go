package gitlab

import (
	"context"
	"fmt"

	api "github.com/xanzy/go-gitlab"
)

// NewestPipelines returns the newest 100 pipelines that pass a filter.
func (c *Client) NewestPipelines(ctx context.Context, project int, filter PipelineFilter) ([]Pipeline, error) {
	return get[[]Pipeline](ctx, c, fmt.Sprintf("list the pipelines of project %d", project), fmt.Sprintf("projects/%d/pipelines", project), struct {
		api.ListOptions
		PipelineFilter
	}{api.ListOptions{PerPage: pageSize}, filter})
}

// PipelineVariable returns the value that a pipeline was given for a key, or "".
func (c *Client) PipelineVariable(ctx context.Context, project, id int, key string) (string, error) {
	variables, err := get[[]struct{ Key, Value string }](ctx, c, fmt.Sprintf("read the variables of pipeline %d", id), pipelinePath(project, id)+"/variables", nil)
	for _, variable := range variables {
		if variable.Key == key {
			return variable.Value, nil
		}
	}
	return "", needsRole(err, "Maintainer")
}
