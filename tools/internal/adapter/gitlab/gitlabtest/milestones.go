package gitlabtest

import (
	"net/http"
	"slices"
)

// Milestone is one that a project's issues can join.
type Milestone struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	// Start and Due are days, as in 2026-01-31.
	Start  string `json:"start_date,omitempty"`
	Due    string `json:"due_date,omitempty"`
	Closed bool   `json:"-"`
	// OfGroup says that it belongs to a group above the project.
	OfGroup bool `json:"-"`
}

// AddMilestones stores milestones under new ids.
func (p *Project) AddMilestones(milestones ...Milestone) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	for _, milestone := range milestones {
		milestone.ID = p.server.nextID()
		p.milestones = append(p.milestones, milestone)
	}
}

// milestone is nil for an unknown id, which GitLab passes over in silence.
func (p *Project) milestone(id int) *Milestone {
	if i := slices.IndexFunc(p.milestones, func(m Milestone) bool { return m.ID == id }); i >= 0 {
		return new(p.milestones[i])
	}
	return nil
}

func (s *Server) milestoneRoutes() {
	s.route(http.MethodGet, "/projects/{project}/milestones", accessTokenOnly, s.inProject(listMilestones))
}

func listMilestones(c call, project *Project) reply {
	query := c.URL.Query()
	found := slices.DeleteFunc(append([]Milestone{}, project.milestones...), func(m Milestone) bool {
		return m.Closed && query.Get("state") == "active" || m.OfGroup && query.Get("include_ancestors") != "true"
	})
	return reply{http.StatusOK, page(c, found)}
}
