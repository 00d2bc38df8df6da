package gitlabtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// The kinds of runner.
const (
	InstanceRunner = "instance_type"
	GroupRunner    = "group_type"
	ProjectRunner  = "project_type"
)

// Runner is a registered runner.
type Runner struct {
	ID          int      `json:"id"`
	Kind        string   `json:"runner_type"`
	Project     int      `json:"project_id"`
	Description string   `json:"description"`
	Tags        []string `json:"tag_list"`
	RunUntagged bool     `json:"run_untagged"`
	Locked      bool     `json:"locked"`

	// token is empty for the runners that would do real work.
	token string
}

// AddRunner adds a runner that would do real work. It takes no job, but see
// [Server.Offers]. A new server has one for the instance and one for the group,
// and both run untagged jobs.
func (s *Server) AddRunner(runner Runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	runner.ID = s.nextID()
	s.runners = append(s.runners, runner)
}

// Offers describes every job so far that was queued where a real runner could take it.
func (s *Server) Offers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.offers)
}

// Registered returns the runners that were made through the API and not removed.
func (s *Server) Registered() []Runner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.runners), func(r Runner) bool { return r.token == "" })
}

func (p *Project) offer(job *Job) {
	for _, runner := range p.server.runners {
		if runner.token == "" && runner.matches(p, job) {
			p.server.offers = append(p.server.offers, fmt.Sprintf("job %q of %s to %s runner %d", job.Name, p.Path, runner.Kind, runner.ID))
		}
	}
}

func (r Runner) serves(p *Project) bool {
	return r.Kind == InstanceRunner && p.settings.SharedRunners || r.Kind == GroupRunner && p.settings.GroupRunners || r.Project == p.ID
}

func (r Runner) matches(p *Project, job *Job) bool {
	lacksTag := slices.ContainsFunc(job.Tags, func(tag string) bool { return !slices.Contains(r.Tags, tag) })
	return r.serves(p) && !lacksTag && (len(job.Tags) > 0 || r.RunUntagged)
}

func (s *Server) runnerRoutes() {
	s.route(http.MethodPost, "/user/runners", accessTokenOnly, s.createRunner)
	s.route(http.MethodGet, "/projects/{project}/runners", accessTokenOnly, s.inProject(s.listRunners))
	s.route(http.MethodDelete, "/runners/{runner}", accessTokenOnly, s.deleteRunner)
}

func (s *Server) maintains(user *User, project int) bool {
	return slices.ContainsFunc(s.projects, func(p *Project) bool { return p.ID == project && p.roles[user] >= Maintainer })
}

func (s *Server) createRunner(c call) reply {
	runner := Runner{RunUntagged: true}
	switch {
	case json.NewDecoder(c.Body).Decode(&runner) != nil, !runner.RunUntagged && len(runner.Tags) == 0:
		return refuse(http.StatusBadRequest, "Bad request - tags list can not be empty when runner is not allowed to pick untagged jobs")
	case runner.Kind != ProjectRunner || !s.maintains(c.user, runner.Project):
		return refuse(http.StatusForbidden, "Forbidden")
	}
	runner.ID = s.nextID()
	runner.token = fmt.Sprintf("fake-runner-token-%d", runner.ID)
	s.runners = append(s.runners, runner)
	return reply{http.StatusCreated, map[string]any{"id": runner.ID, "token": runner.token}}
}

func (s *Server) listRunners(c call, project *Project) reply {
	if project.roles[c.user] < Maintainer {
		return refuse(http.StatusForbidden, "Forbidden")
	}
	found := []map[string]any{}
	for _, runner := range s.runners {
		if kind := c.FormValue("type"); runner.serves(project) && (kind == "" || kind == runner.Kind) {
			found = append(found, map[string]any{"id": runner.ID, "description": runner.Description, "runner_type": runner.Kind})
		}
	}
	return reply{http.StatusOK, page(c, found)}
}

func (s *Server) deleteRunner(c call) reply {
	i := slices.IndexFunc(s.runners, func(r Runner) bool { return r.ID == positive(c.PathValue("runner"), 0) })
	if i < 0 {
		return refuse(http.StatusNotFound, "Runner Not Found")
	} else if !s.maintains(c.user, s.runners[i].Project) {
		return refuse(http.StatusForbidden, "Forbidden")
	}
	s.runners = slices.Delete(s.runners, i, i+1)
	return reply{status: http.StatusNoContent}
}
