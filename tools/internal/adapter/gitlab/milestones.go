package gitlab

import (
	"context"

	api "github.com/xanzy/go-gitlab"
)

// Milestone belongs to a project or to one of its groups.
type Milestone struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	// Start and Due are days, as in 2026-01-31, or empty.
	Start string `json:"start_date"`
	Due   string `json:"due_date"`
}

// Milestones returns those that are not closed, of a project and of all groups above it.
func (c *Client) Milestones(ctx context.Context, project string) ([]Milestone, error) {
	return getAll[Milestone](ctx, c, "list the milestones of project "+project, "projects/"+api.PathEscape(project)+"/milestones", func(page api.ListOptions) any {
		// go-gitlab knows only the deprecated name of include_ancestors.
		return struct {
			api.ListOptions
			State     string `url:"state"`
			Ancestors bool   `url:"include_ancestors"`
		}{page, "active", true}
	})
}
