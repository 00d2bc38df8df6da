package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// Merged is a merge request that was merged.
type Merged struct {
	MergeRequest
	URL string
}

// MergedWith returns the merge request that brought a commit in, or nil for one that was pushed
// directly. Of several, it is the first that was merged into the given branch, else into any.
func (c *Client) MergedWith(ctx context.Context, project, sha, branch string) (*Merged, error) {
	type listed struct {
		IID      int       `json:"iid"`
		State    string    `json:"state"`
		Target   string    `json:"target_branch"`
		URL      string    `json:"web_url"`
		MergedAt time.Time `json:"merged_at"`
	}
	path := fmt.Sprintf("projects/%s/repository/commits/%s/merge_requests", api.PathEscape(project), api.PathEscape(sha))
	all, err := get[[]listed](ctx, c, fmt.Sprintf("find the merge request of commit %.8s", sha), path, &api.ListOptions{PerPage: pageSize})
	if all = slices.DeleteFunc(all, func(mr listed) bool { return mr.State != "merged" }); err != nil || len(all) == 0 {
		return nil, err
	}
	slices.SortFunc(all, func(a, b listed) int { return cmp.Or(a.MergedAt.Compare(b.MergedAt), cmp.Compare(a.IID, b.IID)) })
	first := all[max(slices.IndexFunc(all, func(mr listed) bool { return mr.Target == branch }), 0)]
	return &Merged{MergeRequest{Project: project, IID: first.IID}, first.URL}, nil
}
