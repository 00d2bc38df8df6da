package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// MergeRequest is a merge request, which is open until Merge is called.
type MergeRequest struct {
	IID int

	server *Server
	notes  []*Note
	source Source
	// merged holds the commits that it brought into the branch mergedInto.
	merged     []string
	mergedInto string
}

// Source is what a merge request proposes to merge into main.
type Source struct {
	// Project is the merge request's own unless it is set.
	Project     *Project
	Branch, SHA string
	Labels      []string
}

// Propose sets a merge request's source.
func (m *MergeRequest) Propose(source Source) {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	m.source = source
}

// Merge records that the merge request brought commits into a branch.
func (m *MergeRequest) Merge(branch string, commits ...string) {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	m.mergedInto, m.merged = branch, commits
}

func (m *MergeRequest) describe(target *Project) map[string]any {
	state := "opened"
	if m.mergedInto != "" {
		state = "merged"
	}
	return map[string]any{
		"iid": m.IID, "project_id": target.ID, "source_project_id": cmp.Or(m.source.Project, target).ID, "state": state,
		"web_url":       fmt.Sprintf("%s/%s/-/merge_requests/%d", m.server.URL, target.Path, m.IID),
		"source_branch": m.source.Branch, "target_branch": cmp.Or(m.mergedInto, "main"), "sha": m.source.SHA, "labels": m.source.Labels,
	}
}

func (s *Server) mergeRequestRoutes() {
	s.route(http.MethodGet, "/projects/{project}/repository/commits/{sha}/merge_requests", accessTokenOnly, s.inProject(mergeRequestsOfCommit))
	s.route(http.MethodGet, "/projects/{project}/merge_requests", accessTokenOnly, s.inProject(listMergeRequests))
	s.route(http.MethodGet, "/projects/{project}/merge_requests/{iid}", accessTokenOnly, s.inProject(func(c call, project *Project) reply {
		return s.inMergeRequest(func(mr *MergeRequest, _ call) reply { return reply{http.StatusOK, mr.describe(project)} })(c)
	}))
}

func listMergeRequests(c call, project *Project) reply {
	found := []map[string]any{}
	for _, mr := range project.mergeRequests {
		if branch := c.FormValue("source_branch"); branch == "" || branch == mr.source.Branch {
			found = append(found, mr.describe(project))
		}
	}
	return reply{http.StatusOK, found}
}

// mergeRequestsOfCommit ignores the filter by state, as older releases of GitLab do.
func mergeRequestsOfCommit(c call, project *Project) reply {
	found := []map[string]any{}
	for _, mr := range project.mergeRequests {
		if sha := c.PathValue("sha"); sha == mr.source.SHA || slices.Contains(mr.merged, sha) {
			found = append(found, mr.describe(project))
		}
	}
	return reply{http.StatusOK, found}
}

// AddMergeRequest opens a merge request.
func (p *Project) AddMergeRequest(iid int) *MergeRequest {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	mr := &MergeRequest{IID: iid, server: p.server}
	p.mergeRequests = append(p.mergeRequests, mr)
	return mr
}

// inMergeRequest resolves a route's {project} and {iid}.
func (s *Server) inMergeRequest(next func(*MergeRequest, call) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		for _, mr := range project.mergeRequests {
			if c.PathValue("iid") == strconv.Itoa(mr.IID) {
				return next(mr, c)
			}
		}
		return refuse(http.StatusNotFound, "Not found")
	})
}
