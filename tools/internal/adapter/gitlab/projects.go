package gitlab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"

	api "github.com/xanzy/go-gitlab"
)

// FindProject returns a project by its id or its full path.
func (c *Client) FindProject(ctx context.Context, name string) (Project, error) {
	return get[Project](ctx, c, "read project "+name, "projects/"+api.PathEscape(name), nil)
}

// CreateIdleProject makes an empty project in which nothing runs unasked:
// Auto DevOps is off, and so are the runners of the instance and of its groups.
// After an error the project may exist all the same.
func (c *Client) CreateIdleProject(ctx context.Context, fullPath, description, visibility string) (Project, error) {
	parent, name := path.Dir(fullPath), path.Base(fullPath)
	namespace, err := get[struct{ ID int }](ctx, c, "find the namespace "+parent, "namespaces/"+api.PathEscape(parent), nil)
	if err != nil {
		return Project{}, needsRole(err, "Maintainer")
	}
	project, err := submit[Project](ctx, c, "create project "+fullPath, http.MethodPost, "projects", map[string]any{
		"path": name, "namespace_id": namespace.ID, "description": description, "visibility": visibility,
		"auto_devops_enabled": false, "shared_runners_enabled": false, "group_runners_enabled": false,
		"auto_cancel_pending_pipelines": "disabled", "emails_enabled": false,
	})
	return project, needsRole(err, "Maintainer")
}

// DeleteProject removes a project with all that it holds. It reports whether
// GitLab insists on keeping it for its retention period first.
func (c *Client) DeleteProject(ctx context.Context, id int) (retained bool, err error) {
	action, address := fmt.Sprintf("delete project %d", id), fmt.Sprintf("projects/%d", id)
	var project Project
	err = Retry(ctx, func() (err error) {
		if project, err = c.Project(ctx, id); err != nil || project.DeletionDate != "" {
			return err
		}
		if err := c.order(ctx, action, http.MethodDelete, address, nil); err != nil {
			return err
		}
		project, err = c.Project(ctx, id) // scheduling the deletion renames it
		return err
	})
	if err == nil && project.DeletionDate != "" {
		now := struct {
			Now  bool   `url:"permanently_remove"`
			Path string `url:"full_path"`
		}{true, project.Path}
		err = Retry(ctx, func() error { return c.order(ctx, action, http.MethodDelete, address, now) })
		if Status(err) == http.StatusBadRequest || Status(err) == http.StatusForbidden {
			return true, nil
		}
	}
	if IsNotFound(err) {
		return false, nil
	}
	return false, needsRole(err, "Owner")
}

// CommitFiles adds new files to a branch, which it creates in an empty
// repository. Unless the message holds "[skip ci]", the commit starts a pipeline.
func (c *Client) CommitFiles(ctx context.Context, project int, branch, message string, files map[string]string) (Commit, error) {
	var actions []map[string]string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		actions = append(actions, map[string]string{"action": "create", "file_path": name, "content": files[name]})
	}
	commit, err := submit[Commit](ctx, c, fmt.Sprintf("commit to project %d", project), http.MethodPost,
		fmt.Sprintf("projects/%d/repository/commits", project), map[string]any{"branch": branch, "commit_message": message, "actions": actions})
	return commit, needsRole(err, "Maintainer")
}

// File returns a file of the repository as it is at a ref.
func (c *Client) File(ctx context.Context, project int, ref, name string) ([]byte, error) {
	return read(ctx, c, fmt.Sprintf("read %s of project %d", name, project), func(option api.RequestOptionFunc) ([]byte, *api.Response, error) {
		return c.api.RepositoryFiles.GetRawFile(project, name, &api.GetRawFileOptions{Ref: &ref}, option)
	})
}

// submit sends one write, and reads its JSON reply into a type of this package.
func submit[T any](ctx context.Context, c *Client, action, method, path string, body any) (T, error) {
	return write(ctx, c, action, func(option api.RequestOptionFunc) (value T, response *api.Response, err error) {
		request, err := c.api.NewRequest(method, path, body, []api.RequestOptionFunc{option})
		if err == nil {
			response, err = c.api.Do(request, &value)
		}
		return value, response, err
	})
}

// order sends one write whose reply does not matter.
func (c *Client) order(ctx context.Context, action, method, path string, body any) error {
	_, err := write(ctx, c, action, func(option api.RequestOptionFunc) (_ any, response *api.Response, err error) {
		request, err := c.api.NewRequest(method, path, body, []api.RequestOptionFunc{option})
		if err == nil {
			response, err = c.api.Do(request, nil)
		}
		return nil, response, err
	})
	return err
}

// needsRole names the role that a refused call takes.
func needsRole(err error, role string) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Status == http.StatusForbidden {
		failure.remedy = "give the token in " + TokenVariable + " the api scope, and its user the " + role + " role"
	}
	return err
}
