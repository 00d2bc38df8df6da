package gitlab

import (
	"context"
	"fmt"
	"path"
	"strings"

	api "github.com/xanzy/go-gitlab"
)

// The access levels of two roles.
const (
	ReporterLevel  = 20
	DeveloperLevel = 30
)

// Token is what GitLab says of an access token.
type Token struct {
	UserID int      `json:"user_id"`
	Scopes []string `json:"scopes"`
	// Expires is the first day on which it no longer works, as 2006-01-02, or empty.
	Expires string `json:"expires_at"`
}

// Protection says who may change a branch, and so run a pipeline on it.
type Protection struct {
	// Protected is nil if GitLab did not say.
	Protected       *bool `json:"protected"`
	DevelopersPush  bool  `json:"developers_can_push"`
	DevelopersMerge bool  `json:"developers_can_merge"`
}

// OwnToken describes the client's token, be it a personal, a project's or a group's.
func (c *Client) OwnToken(ctx context.Context) (Token, error) {
	return get[Token](ctx, c, "look up the token", "personal_access_tokens/self", nil)
}

// AccessLevel returns a user's highest role in a project, inherited or not, or 0 if they have none.
func (c *Client) AccessLevel(ctx context.Context, project, user int) (int, error) {
	member, err := get[struct {
		Level int `json:"access_level"`
	}](ctx, c, "look up the token's role", fmt.Sprintf("projects/%d/members/all/%d", project, user), nil)
	if IsNotFound(err) {
		return 0, nil
	}
	return member.Level, err
}

// Protection returns the outcome of all the rules that match a branch.
func (c *Client) Protection(ctx context.Context, project int, branch string) (Protection, error) {
	return get[Protection](ctx, c, "read the branch "+branch, fmt.Sprintf("projects/%d/repository/branches/%s", project, api.PathEscape(branch)), nil)
}

// AdmitsJobToken reports whether a project's allowlist is off, or holds another project or a group above that.
func (c *Client) AdmitsJobToken(ctx context.Context, project int, other Project) (bool, error) {
	const action = "read the job token allowlist"
	address := fmt.Sprintf("projects/%d/job_token_scope", project)
	scope, err := get[struct {
		Enabled *bool `json:"inbound_enabled"`
	}](ctx, c, action, address, nil)
	if err != nil || scope.Enabled != nil && !*scope.Enabled {
		return err == nil, needsRole(err, "Maintainer")
	}
	projects, err := c.allowlist(ctx, action, address+"/allowlist")
	if err != nil {
		return false, err
	}
	for _, entry := range projects {
		if entry.ID == other.ID {
			return true, nil
		}
	}
	groups, err := c.allowlist(ctx, action, address+"/groups_allowlist")
	for _, entry := range groups {
		// Of a group, the list gives no path but within its address.
		for group := path.Dir(other.Path); group != "." && group != "/"; group = path.Dir(group) {
			if strings.HasSuffix(entry.URL, "/groups/"+group) {
				return true, nil
			}
		}
	}
	return false, err
}

type allowed struct {
	ID  int    `json:"id"`
	URL string `json:"web_url"`
}

func (c *Client) allowlist(ctx context.Context, action, address string) ([]allowed, error) {
	entries, err := getAll[allowed](ctx, c, action, address, func(page api.ListOptions) any { return page })
	return entries, needsRole(err, "Maintainer")
}
