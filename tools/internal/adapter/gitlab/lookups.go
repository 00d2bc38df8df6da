package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// Project is what GitLab says of a project.
type Project struct {
	ID            int    `json:"id"`
	Path          string `json:"path_with_namespace"`
	DefaultBranch string `json:"default_branch"`
	// ConfigPath is empty where the CI configuration is .gitlab-ci.yml.
	ConfigPath string `json:"ci_config_path"`
	// RegistryImage is the project's CI_REGISTRY_IMAGE.
	RegistryImage string   `json:"container_registry_image_prefix"`
	ForkOf        *Project `json:"forked_from_project"`
	Description   string   `json:"description"`
	Visibility    string   `json:"visibility"`
	// DeletionDate is empty unless the project awaits its deletion.
	DeletionDate string `json:"marked_for_deletion_on"`
	// VariableRole is the least role that may set pipeline variables. Only a Maintainer is told.
	VariableRole string `json:"ci_pipeline_variables_minimum_override_role"`
}

// Commit is what GitLab says of a commit.
type Commit struct {
	SHA     string    `json:"id"`
	Time    time.Time `json:"committed_date"`
	Parents []string  `json:"parent_ids"`
}

// Proposal is what GitLab says of a merge request.
type Proposal struct {
	IID             int      `json:"iid"`
	SourceProjectID int      `json:"source_project_id"`
	SourceBranch    string   `json:"source_branch"`
	TargetBranch    string   `json:"target_branch"`
	SHA             string   `json:"sha"`
	Labels          []string `json:"labels"`
}

// get reads one JSON reply into a type of this package, as go-gitlab's own lack fields.
func get[T any](ctx context.Context, c *Client, action, path string, query any) (T, error) {
	return read(ctx, c, action, func(option api.RequestOptionFunc) (value T, response *api.Response, err error) {
		request, err := c.api.NewRequest(http.MethodGet, path, query, []api.RequestOptionFunc{option})
		if err == nil {
			response, err = c.api.Do(request, &value)
		}
		return value, response, err
	})
}

// Project returns a project by its id.
func (c *Client) Project(ctx context.Context, id int) (Project, error) {
	return get[Project](ctx, c, fmt.Sprintf("read project %d", id), fmt.Sprintf("projects/%d", id), nil)
}

// Proposal returns one merge request.
func (c *Client) Proposal(ctx context.Context, project, iid int) (Proposal, error) {
	return get[Proposal](ctx, c, fmt.Sprintf("read merge request !%d of project %d", iid, project),
		fmt.Sprintf("projects/%d/merge_requests/%d", project, iid), nil)
}

// OpenProposals returns up to 100 open merge requests from branches of a name, in forks too.
func (c *Client) OpenProposals(ctx context.Context, project int, branch string) ([]Proposal, error) {
	query := &api.ListProjectMergeRequestsOptions{ListOptions: api.ListOptions{PerPage: pageSize}, State: new("opened"), SourceBranch: &branch}
	return get[[]Proposal](ctx, c, fmt.Sprintf("list the merge requests of project %d", project), fmt.Sprintf("projects/%d/merge_requests", project), query)
}

// MergeBase returns the common ancestor of two refs.
func (c *Client) MergeBase(ctx context.Context, project int, a, b string) (Commit, error) {
	return get[Commit](ctx, c, fmt.Sprintf("find the merge base of %s and %s", a, b),
		fmt.Sprintf("projects/%d/repository/merge_base", project), &api.MergeBaseOptions{Ref: &[]string{a, b}})
}

// FirstParents returns a commit and up to 99 of its first-parent ancestors, nearest first.
func (c *Client) FirstParents(ctx context.Context, project int, sha string) ([]Commit, error) {
	query := &api.ListCommitsOptions{ListOptions: api.ListOptions{PerPage: pageSize}, RefName: &sha, FirstParent: new(true)}
	return get[[]Commit](ctx, c, fmt.Sprintf("list the ancestors of %.8s", sha), fmt.Sprintf("projects/%d/repository/commits", project), query)
}
