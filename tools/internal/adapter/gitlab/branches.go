package gitlab

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	api "github.com/xanzy/go-gitlab"
)

// ConfigFile is where a project keeps its CI configuration, unless it says otherwise.
const ConfigFile = ".gitlab-ci.yml"

// BranchOff makes a new branch from another with one commit. Its files must be
// new, but for ConfigFile. After an error the branch may exist all the same.
func (c *Client) BranchOff(ctx context.Context, project int, from, branch, message string, files map[string]string) error {
	_, err := c.File(ctx, project, from, ConfigFile)
	if err != nil && !IsNotFound(err) {
		return err
	}
	var actions []map[string]string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		action := "create"
		if name == ConfigFile && err == nil {
			action = "update"
		}
		actions = append(actions, map[string]string{"action": action, "file_path": name, "content": files[name]})
	}
	return needsRole(c.order(ctx, "create the branch "+branch, http.MethodPost, fmt.Sprintf("projects/%d/repository/commits", project),
		map[string]any{"branch": branch, "start_branch": from, "commit_message": message, "actions": actions}), "Developer")
}

// DeleteBranch removes a branch, unless it is gone already.
func (c *Client) DeleteBranch(ctx context.Context, project int, branch string) error {
	err := Retry(ctx, func() error {
		return c.order(ctx, "delete the branch "+branch, http.MethodDelete, fmt.Sprintf("projects/%d/repository/branches/%s", project, api.PathEscape(branch)), nil)
	})
	if IsNotFound(err) {
		return nil
	}
	return needsRole(err, "Developer")
}
