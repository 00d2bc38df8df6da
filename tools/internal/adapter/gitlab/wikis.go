package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	api "github.com/xanzy/go-gitlab"
)

// SaveWikiPage creates a Markdown page or replaces its content, and reports
// whether it had to write. A slash in the title makes a folder.
func (c *Client) SaveWikiPage(ctx context.Context, project, title, content string) (written bool, err error) {
	slug := strings.ReplaceAll(title, " ", "-")
	subject := fmt.Sprintf("the wiki page %q of project %s", title, project)
	err = Retry(ctx, func() error {
		page, err := read(ctx, c, "read "+subject, func(option api.RequestOptionFunc) (*api.Wiki, *api.Response, error) {
			return c.api.Wikis.GetWikiPage(project, slug, nil, option)
		})
		missing := IsNotFound(err)
		if !missing && (err != nil || strings.TrimSpace(page.Content) == strings.TrimSpace(content)) {
			return err
		}
		written = true
		_, err = write(ctx, c, "write "+subject, func(option api.RequestOptionFunc) (*api.Wiki, *api.Response, error) {
			if missing {
				return c.api.Wikis.CreateWikiPage(project, &api.CreateWikiPageOptions{Title: &title, Content: &content}, option)
			}
			return c.api.Wikis.EditWikiPage(project, slug, &api.EditWikiPageOptions{Title: &title, Content: &content}, option)
		})
		return err
	})
	if failure, ok := errors.AsType[*Error](err); ok && failure.Status == http.StatusForbidden {
		failure.remedy = "enable the project's wiki, and give the token in " + TokenVariable + " the api scope and the Developer role"
	}
	return written && err == nil, err
}
