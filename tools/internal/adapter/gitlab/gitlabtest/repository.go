package gitlabtest

import (
	"net/http"
	"slices"
	"time"
)

// Commit is one commit of a project.
type Commit struct {
	SHA     string    `json:"id"`
	Time    time.Time `json:"committed_date"`
	Parents []string  `json:"parent_ids"`
}

type repository struct {
	// commits holds parents before their children.
	commits  []Commit
	branches map[string]string
	// files holds the tree of each commit that has one.
	files map[string]map[string]string
}

// Push adds a commit, whose parents must be there, and moves a branch to it.
func (p *Project) Push(branch string, commit Commit) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if p.repository.branches == nil {
		p.repository.branches = map[string]string{}
	}
	p.repository.commits, p.repository.branches[branch] = append(p.repository.commits, commit), commit.SHA
}

func (r *repository) find(ref string) (Commit, bool) {
	for _, commit := range r.commits {
		if commit.SHA == ref || commit.SHA == r.branches[ref] {
			return commit, true
		}
	}
	return Commit{}, false
}

func (r *repository) reaches(from Commit, sha string) bool {
	return from.SHA == sha || slices.ContainsFunc(from.Parents, func(name string) bool {
		parent, _ := r.find(name)
		return r.reaches(parent, sha)
	})
}

func (s *Server) repositoryRoutes() {
	s.route(http.MethodGet, "/projects/{project}/repository/merge_base", accessTokenOnly, s.inProject(mergeBase))
	s.route(http.MethodGet, "/projects/{project}/repository/commits", accessTokenOnly, s.inProject(firstParents))
}

func mergeBase(c call, project *Project) reply {
	r, refs := &project.repository, c.URL.Query()["refs[]"]
	if len(refs) != 2 {
		return refuse(http.StatusBadRequest, "Provide at least 2 refs")
	}
	a, knowsA := r.find(refs[0])
	b, knowsB := r.find(refs[1])
	if !knowsA || !knowsB {
		return refuse(http.StatusBadRequest, "Could not find ref")
	}
	for _, commit := range slices.Backward(r.commits) {
		if r.reaches(a, commit.SHA) && r.reaches(b, commit.SHA) {
			return reply{http.StatusOK, commit}
		}
	}
	return refuse(http.StatusNotFound, "Merge Base Not Found")
}

// firstParents is the list of commits with first_parent, the one form that is modelled.
func firstParents(c call, project *Project) reply {
	if c.FormValue("first_parent") != "true" {
		return refuse(http.StatusNotImplemented, "only first_parent is modelled")
	}
	line := []Commit{}
	for commit, ok := project.repository.find(c.FormValue("ref_name")); ok; commit, ok = project.repository.find(commit.Parents[0]) {
		if line = append(line, commit); len(commit.Parents) == 0 {
			break
		}
	}
	return reply{http.StatusOK, line}
}
