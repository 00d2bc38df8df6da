package doctor

import (
	"context"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

const asMaintainer = "GitLab shows this only to a Maintainer: run doctor once with a Maintainer's token"

func (g *instance) central(ctx context.Context) (gitlab.Project, *Finding) {
	if g.flags.Central == "" {
		return gitlab.Project{}, new(found(Skipped, "no central project is named (--central)"))
	}
	return g.project(ctx, g.flags.Central)
}

// variableRole checks that an author's trigger may forward its variables.
func (g *instance) variableRole(ctx context.Context) Finding {
	central, failure := g.central(ctx)
	switch {
	case failure != nil:
		return *failure
	case central.VariableRole == "":
		return found(Unknown, "%s does not show who may set pipeline variables", central.Path).fix(asMaintainer)
	case central.VariableRole != "developer":
		return found(Failed, "the least role that may set pipeline variables in %s is %s, so a Developer's trigger is refused", central.Path, central.VariableRole).
			fix(`in %s, under Settings > CI/CD > Variables, set "Minimum role to use pipeline variables" to Developer`, central.Path)
	}
	return found(OK, "Developers may set pipeline variables in %s", central.Path)
}

// branch checks that an author may run a pipeline on the central default branch.
func (g *instance) branch(ctx context.Context) Finding {
	const where = "in %s, under Settings > Repository > Protected branches, "
	central, failure := g.central(ctx)
	if failure != nil {
		return *failure
	}
	name := central.DefaultBranch
	protection, err := g.client.Protection(ctx, central.ID, name)
	switch {
	case name == "" || gitlab.IsNotFound(err):
		return found(Failed, "the token sees no default branch in %s", central.Path).fix("commit .gitlab-ci.yml and cperf-central.yml to it, and make the token's user a Reporter")
	case err != nil:
		return unseen(err)
	case protection.Protected == nil:
		return found(Unknown, "GitLab does not say whether %s is protected", name).fix(asMaintainer)
	case !*protection.Protected:
		return found(Failed, "%s of %s is not protected, so its jobs get no protected variable", name, central.Path).
			fix(where+"protect %s and allow Developers to merge", central.Path, name)
	case protection.DevelopersPush:
		return found(Warning, "Developers can trigger %s of %s, but also push to it unreviewed", name, central.Path).
			fix(where+"allow Developers to merge, but not to push", central.Path)
	case !protection.DevelopersMerge:
		return found(Failed, "Developers may not merge to %s of %s, so their triggers are refused", name, central.Path).
			fix(where+`add Developers to "Allowed to merge"`, central.Path)
	}
	return found(OK, "Developers may merge to %s of %s, and so trigger it", name, central.Path)
}

// allowlist checks that the component's project admits the central jobs' token.
func (g *instance) allowlist(ctx context.Context) Finding {
	central, failure := g.central(ctx)
	if failure != nil {
		return *failure
	} else if g.flags.Project == "" {
		return found(Unknown, "the list is the component's project's, and none is named").fix("give --project GROUP/NAME")
	}
	project, failure := g.project(ctx, g.flags.Project)
	if failure != nil {
		return *failure
	}
	admitted, err := g.client.AdmitsJobToken(ctx, project.ID, central)
	if err != nil {
		return unseen(err)
	} else if admitted {
		return found(OK, "%s admits the job token of %s", project.Path, central.Path)
	}
	state, loss := Warning, "pull its private images"
	if g.fetchesWithJobToken(ctx, central) {
		state, loss = Failed, "fetch its tests with fetch_with: job-token"
	}
	return found(state, "%s does not list %s, which therefore cannot %s", project.Path, central.Path, loss).
		fix("in %s, under Settings > CI/CD > Job token permissions, add %s", project.Path, central.Path)
}

func (g *instance) fetchesWithJobToken(ctx context.Context, central gitlab.Project) bool {
	var policy struct {
		FetchWith string `yaml:"fetch_with"`
	}
	content, err := g.client.File(ctx, central.ID, central.DefaultBranch, "cperf-central.yml")
	var document yaml.Node
	return err == nil && yaml.Unmarshal(content, &document) == nil && yamlfile.Check(&document) == nil &&
		document.Decode(&policy) == nil && policy.FetchWith == "job-token"
}
