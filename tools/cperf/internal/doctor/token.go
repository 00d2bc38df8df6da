package doctor

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
)

const (
	expiryNotice = 14 * 24 * time.Hour
	newToken     = "create a token with the api scope for a Reporter (a project access token, or on GitLab.com's Free tier a service account's), and set " + gitlab.TokenVariable + " to it"
)

// instance checks one GitLab. The token's check comes first, as the others use what it finds.
type instance struct {
	entry.Process
	flags Flags
	// client is nil unless GitLab has accepted the token.
	client *gitlab.Client
	user   int
}

func (g *instance) token(ctx context.Context) Finding {
	secret := g.Getenv(gitlab.TokenVariable)
	switch {
	case secret == "":
		return found(Skipped, "%s is not set, so no comment can be posted", gitlab.TokenVariable).
			fix("%s; as a CI/CD variable, it must not be protected", newToken)
	case g.flags.APIURL == "":
		return found(Unknown, "no GitLab is named to ask").fix("give --api-url https://HOST/api/v4")
	}
	client, err := gitlab.New(gitlab.BotConfig(g.flags.APIURL, g.Getenv))
	if err != nil {
		return explained(Failed, err)
	}
	token, err := client.OwnToken(ctx)
	switch {
	case gitlab.Status(err) == http.StatusUnauthorized, gitlab.Status(err) == http.StatusForbidden:
		return explained(Failed, err)
	case err != nil:
		return unseen(err)
	case token.UserID == 0:
		return found(Unknown, "the reply describes no token").fix("check that --api-url is GitLab's own address, ending in /api/v4")
	}
	g.client, g.user = client, token.UserID
	if !slices.Contains(token.Scopes, "api") {
		return found(Failed, "its scope is %s, which cannot post a comment", strings.Join(token.Scopes, ", ")).fix(newToken)
	}
	if expires, err := time.Parse(time.DateOnly, token.Expires); err == nil && time.Until(expires) < expiryNotice {
		return found(Warning, "it has the api scope, but expires on %s", token.Expires).fix("rotate it, and update %s", gitlab.TokenVariable)
	}
	return found(OK, "it has the api scope")
}

func (g *instance) kind(ctx context.Context) Finding {
	if g.client == nil {
		return found(Skipped, "there is no token that GitLab accepts")
	}
	switch bot, err := g.client.IsBot(ctx); {
	case err != nil:
		return unseen(err)
	case !bot:
		return found(Warning, "it is a person's, and whoever can push a branch can use all of their rights").
			fix("unless that account exists only for cperf, use a project access token or a service account")
	}
	return found(OK, "it is a bot's or a service account's")
}

func (g *instance) role(ctx context.Context) Finding {
	switch {
	case g.Getenv(gitlab.TokenVariable) == "":
		return found(Skipped, "there is no token")
	case g.flags.Project == "":
		return found(Skipped, "no project is named").fix("give --project GROUP/NAME")
	}
	project, failure := g.project(ctx, g.flags.Project)
	if failure != nil {
		return *failure
	}
	least, role, purpose := gitlab.ReporterLevel, "Reporter", "posting comments"
	if g.flags.Central != "" {
		least, role, purpose = gitlab.DeveloperLevel, "Developer", "the central project's bot"
	}
	switch level, err := g.client.AccessLevel(ctx, project.ID, g.user); {
	case err != nil:
		return unseen(err)
	case level < least:
		return found(Failed, "its user is not a %s of %s, as %s requires", role, project.Path, purpose).
			fix("in %s, under Manage > Members, make the token's user a %s", project.Path, role)
	}
	return found(OK, "at least %s of %s", role, project.Path)
}

// project returns a project, or the finding of a check that cannot do without it.
func (g *instance) project(ctx context.Context, name string) (gitlab.Project, *Finding) {
	if g.client == nil {
		return gitlab.Project{}, new(found(Unknown, "GitLab cannot be asked without a token that it accepts").fix("see the token, above"))
	}
	project, err := g.client.FindProject(ctx, name)
	switch {
	case gitlab.IsNotFound(err):
		return project, new(found(Failed, "the token sees no project %s", name).fix("correct its path, or make the token's user a member of it"))
	case err != nil:
		return project, new(unseen(err))
	}
	return project, nil
}

func unseen(err error) Finding {
	finding := explained(Unknown, err)
	if gitlab.Status(err) == http.StatusForbidden {
		return finding.fix(asMaintainer)
	} else if finding.Remedy == "" {
		return finding.fix("check that GitLab can be reached from here")
	}
	return finding
}
