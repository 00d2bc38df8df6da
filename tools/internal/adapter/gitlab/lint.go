package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// DryRun has GitLab simulate a push to ref, in one request, without saving a
// pipeline. Empty content means the project's own configuration at ref. What
// creation would have refused comes back as it would have: as a 400.
func (c *Client) DryRun(ctx context.Context, project int, ref, content string) error {
	method, body := http.MethodPost, any(map[string]any{"content": content, "ref": ref, "dry_run": true})
	if content == "" {
		method, body = http.MethodGet, struct {
			ContentRef string `url:"content_ref"`
			DryRunRef  string `url:"dry_run_ref"`
			DryRun     bool   `url:"dry_run"`
		}{ref, ref, true}
	}
	action := fmt.Sprintf("simulate a pipeline in project %d", project)
	lint, err := submit[struct {
		Valid  bool
		Errors []string
	}](ctx, c, action, method, fmt.Sprintf("projects/%d/ci/lint", project), body)
	if err != nil || lint.Valid {
		return needsRole(err, "Developer")
	}
	cause := strings.ReplaceAll(strings.Join(lint.Errors, "; "), c.token, "[masked]")
	return &Error{Status: http.StatusBadRequest, action: action, cause: fmt.Sprintf("GitLab says %.400q", cause), remedy: "the same request would be refused again"}
}
