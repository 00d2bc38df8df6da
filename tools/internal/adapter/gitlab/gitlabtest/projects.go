package gitlabtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Project is a private project: to anyone but its members it does not exist.
type Project struct {
	ID   int
	Path string

	server        *Server
	members       []*User
	mergeRequests []*MergeRequest
	issues        []*Issue
	milestones    []Milestone
	wiki          []WikiPage
	registry      registry
	configPath    string
	forkOf        *Project
	repository    repository
	jobs          []Job
	jobTokens     JobTokenAccess
	access        Access
	roles         map[*User]Role
	settings      settings
	deletionDate  string
	pipelines     []*Pipeline
	creation      Creation
	creations     map[string][]time.Time
}

// AddProject creates a project without members.
func (s *Server) AddProject(id int, path string) *Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addProject(id, path)
}

// AddMember makes a user a Reporter.
func (p *Project) AddMember(user *User) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.members = append(p.members, user)
}

// inProject resolves a route's {project}, an id or a path.
func (s *Server) inProject(next func(call, *Project) reply) handler {
	return func(c call) reply {
		name := c.PathValue("project")
		for _, project := range s.projects {
			if (name == project.Path || name == strconv.Itoa(project.ID)) && slices.Contains(project.members, c.user) {
				return next(c, project)
			}
		}
		return refuse(http.StatusNotFound, "Project Not Found")
	}
}

// Fork creates a fork without members. It shares the commits so far.
func (p *Project) Fork(id int, path string) *Project {
	fork := p.server.AddProject(id, path)
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	fork.settings.Description = p.settings.Description
	fork.forkOf, fork.repository.commits = p, slices.Clone(p.repository.commits)
	return fork
}

func (s *Server) projectRoutes() {
	s.route(http.MethodGet, "/projects/{project}", accessTokenOnly, s.inProject(func(c call, project *Project) reply {
		return reply{http.StatusOK, project.describeTo(c.user)}
	}))
}

func (p *Project) describe() map[string]any {
	fields := map[string]any{
		"id": p.ID, "path_with_namespace": p.Path, "default_branch": "main",
		"ci_config_path":                  p.configPath,
		"container_registry_image_prefix": "registry.invalid/" + p.Path,
		"description":                     p.settings.Description, "visibility": cmp.Or(p.settings.Visibility, "private"),
	}
	if p.deletionDate != "" {
		fields["marked_for_deletion_on"] = p.deletionDate
	}
	if p.forkOf != nil {
		fields["forked_from_project"] = p.forkOf.describe()
	}
	return fields
}
