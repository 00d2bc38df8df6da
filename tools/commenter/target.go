package commenter

import (
	"cmp"
	"context"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/branch"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

// mergeRequests returns where the note belongs. In a branch pipeline, that is on the branch's open ones.
func mergeRequests(ctx context.Context, p entry.Process, f flags) (open []gitlab.MergeRequest) {
	if f.MergeRequest != 0 {
		return []gitlab.MergeRequest{{Project: f.Project, IID: f.MergeRequest}}
	}
	listed, _, _ := strings.Cut(strings.TrimSpace(p.Getenv("CI_OPEN_MERGE_REQUESTS")), "!")
	for _, iid := range branch.Find(ctx, p.Getenv).Open {
		open = append(open, gitlab.MergeRequest{Project: cmp.Or(f.Project, p.Getenv("CI_PROJECT_PATH"), listed), IID: iid})
	}
	return open
}
