package gitlab

import (
	"context"
	"fmt"
	"net/http"

	api "github.com/xanzy/go-gitlab"
)

// Runner is a runner that takes jobs through this client.
type Runner struct {
	client *Client
	token  string
}

// RegisterRunner adds a runner that is locked to a project and takes only jobs
// with a tag. The tag is its description too, by which [Client.RemoveRunners]
// finds it. After an error the runner may exist all the same.
func (c *Client) RegisterRunner(ctx context.Context, project int, tag string) (Runner, error) {
	made, err := submit[struct{ Token string }](ctx, c, fmt.Sprintf("register a runner for project %d", project), http.MethodPost, "user/runners",
		map[string]any{
			"runner_type": "project_type", "project_id": project, "description": tag,
			"tag_list": []string{tag}, "run_untagged": false, "locked": true,
		})
	return Runner{c, made.Token}, needsRole(err, "Maintainer")
}

// RemoveRunners deletes a project's own runners that were registered with a tag.
func (c *Client) RemoveRunners(ctx context.Context, project int, tag string) error {
	runners, err := readAll(ctx, c, fmt.Sprintf("list the runners of project %d", project),
		func(page api.ListOptions, option api.RequestOptionFunc) ([]*api.Runner, *api.Response, error) {
			return c.api.Runners.ListProjectRunners(project, &api.ListProjectRunnersOptions{ListOptions: page, Type: new("project_type")}, option)
		})
	if err != nil {
		return needsRole(err, "Maintainer")
	}
	for _, runner := range runners {
		if runner == nil || runner.Description != tag {
			continue
		}
		err := Retry(ctx, func() error {
			return c.order(ctx, fmt.Sprintf("remove runner %d", runner.ID), http.MethodDelete, fmt.Sprintf("runners/%d", runner.ID), nil)
		})
		if err != nil && !IsNotFound(err) {
			return needsRole(err, "Maintainer")
		}
	}
	return nil
}
