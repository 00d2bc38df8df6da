package gitlab

import (
	"context"

	api "github.com/xanzy/go-gitlab"
)

// CurrentUserID returns the id of the user whom the token belongs to.
func (c *Client) CurrentUserID(ctx context.Context) (int, error) {
	user, err := read(ctx, c, "look up the token's user", func(option api.RequestOptionFunc) (*api.User, *api.Response, error) {
		return c.api.Users.CurrentUser(option)
	})
	if err != nil {
		return 0, err
	}
	if user == nil || user.ID == 0 {
		return 0, &Error{action: "look up the token's user", cause: "the reply names no user", remedy: urlRemedy}
	}
	return user.ID, nil
}

// IsBot reports whether the token is a project's, a group's or a service account's, and not a person's.
func (c *Client) IsBot(ctx context.Context) (bool, error) {
	user, err := get[struct{ Bot bool }](ctx, c, "look up the token's user", "user", nil)
	return user.Bot, err
}
