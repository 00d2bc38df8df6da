package gitlabtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// Branches returns the names of the branches, in order.
func (p *Project) Branches() []string {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return slices.Sorted(maps.Keys(p.repository.branches))
}

// SetConfigPath moves the CI configuration away from .gitlab-ci.yml, in the settings only.
func (p *Project) SetConfigPath(path string) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.configPath = path
}

func (s *Server) lintRoutes() {
	s.route(http.MethodGet, "/projects/{project}/ci/lint", accessTokenOnly, s.inProject(lint))
	s.route(http.MethodPost, "/projects/{project}/ci/lint", accessTokenOnly, s.inProject(lint))
	s.route(http.MethodDelete, "/projects/{project}/repository/branches/{branch}", accessTokenOnly, s.inProject(deleteBranch))
	s.route(http.MethodGet, "/projects/{project}/pipelines/{pipeline}/variables", accessTokenOnly, s.inPipeline(Developer, pipelineVariables))
}

type lintRequest struct {
	Content, Ref string
	DryRun       bool `json:"dry_run"`
}

// lint answers 200 to a configuration that is not valid, and to the creation limit.
func lint(c call, project *Project) reply {
	request := lintRequest{Ref: c.URL.Query().Get("dry_run_ref"), DryRun: c.URL.Query().Get("dry_run") == "true"}
	if project.roles[c.user] < Developer {
		return refuse(http.StatusForbidden, "Forbidden")
	}
	if c.Method == http.MethodPost {
		if json.NewDecoder(c.Body).Decode(&request) != nil || request.Content == "" {
			return refuse(http.StatusBadRequest, "Bad request - content is missing")
		}
	} else if sha, known := project.repository.branches[cmp.Or(c.URL.Query().Get("content_ref"), "main")]; known {
		request.Content = project.repository.files[sha][configFile]
	} else {
		return refuse(http.StatusNotFound, "Commit Not Found")
	}
	faults := []string{}
	if err := project.simulate(c.user, request); err != nil {
		faults = append(faults, err.Error())
	}
	return reply{http.StatusOK, map[string]any{"valid": len(faults) == 0, "errors": faults, "warnings": []string{}}}
}

func (p *Project) simulate(user *User, request lintRequest) error {
	sha, known := p.repository.branches[cmp.Or(request.Ref, "main")]
	config, err := parseConfig(request.Content, p.repository.files[sha])
	switch {
	case !request.DryRun:
		return err
	case !known:
		return errors.New("reference not found")
	case p.overLimit(user, sha):
		return errors.New("Too many pipelines created in the last minute. Try again later.") //nolint:staticcheck // GitLab's own words
	}
	if p.dawdle(); err == nil && !config.admits("push") {
		return errFiltered
	}
	return err
}

func deleteBranch(c call, project *Project) reply {
	name := c.PathValue("branch")
	switch _, known := project.repository.branches[name]; {
	case !known:
		return refuse(http.StatusNotFound, "Branch Not Found")
	case project.roles[c.user] < Developer, name == "main":
		return refuse(http.StatusForbidden, "Forbidden")
	}
	delete(project.repository.branches, name)
	return reply{status: http.StatusNoContent}
}

func pipelineVariables(_ call, _ *Project, pipeline *Pipeline) reply {
	entries := []map[string]string{}
	for key, value := range pipeline.Variables {
		entries = append(entries, map[string]string{"key": key, "value": value, "variable_type": "env_var"})
	}
	return reply{http.StatusOK, entries}
}
