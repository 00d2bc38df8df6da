package gitlabtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"time"
)

var skipCI = regexp.MustCompile(`(?i)\[(ci[ _-]skip|skip[ _-]ci)\]`)

// PutFiles commits files to a branch without starting a pipeline, and returns the SHA.
func (p *Project) PutFiles(branch string, files map[string]string) string {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return p.commit(branch, p.repository.branches[branch], files).SHA
}

func (p *Project) commit(branch, parent string, changed map[string]string) Commit {
	r := &p.repository
	if r.branches == nil {
		r.branches = map[string]string{}
	}
	if r.files == nil {
		r.files = map[string]map[string]string{}
	}
	commit, tree := Commit{SHA: fmt.Sprintf("%040x", p.server.nextID()), Time: time.Now()}, map[string]string{}
	if parent != "" {
		commit.Parents = []string{parent}
	}
	maps.Copy(tree, r.files[parent])
	maps.Copy(tree, changed)
	r.commits, r.branches[branch], r.files[commit.SHA] = append(r.commits, commit), commit.SHA, tree
	return commit
}

func (s *Server) commitRoutes() {
	s.route(http.MethodPost, "/projects/{project}/repository/commits", accessTokenOnly, s.inProject(createCommit))
	s.route(http.MethodGet, "/projects/{project}/repository/files/{file}/raw", accessTokenOnly, s.inProject(rawFile))
}

// createCommit starts a pipeline, as any push does: by Auto DevOps if there is no configuration.
func createCommit(c call, project *Project) reply {
	var body struct {
		Branch  string
		Start   string `json:"start_branch"`
		Message string `json:"commit_message"`
		Actions []struct {
			Action, Content string
			Path            string `json:"file_path"`
		}
	}
	if json.NewDecoder(c.Body).Decode(&body) != nil || body.Branch == "" || body.Message == "" || len(body.Actions) == 0 {
		return refuse(http.StatusBadRequest, "Bad request - branch, commit_message or actions is missing")
	}
	parent, known := project.repository.branches[cmp.Or(body.Start, body.Branch)]
	if project.roles[c.user] < Developer {
		return refuse(http.StatusForbidden, "Forbidden")
	} else if !known && len(project.repository.commits) > 0 {
		return refuse(http.StatusBadRequest, "You can only create or edit files when you are on a branch")
	}
	files := map[string]string{}
	for _, action := range body.Actions {
		if _, exists := project.repository.files[parent][action.Path]; exists && action.Action == "create" {
			return refuse(http.StatusBadRequest, "A file with this name already exists")
		} else if !exists && action.Action != "create" {
			return refuse(http.StatusBadRequest, "A file with this name doesn't exist")
		}
		files[action.Path] = action.Content
	}
	commit := project.commit(body.Branch, parent, files)
	push := Pipeline{Source: "push", Ref: body.Branch, SHA: commit.SHA, User: c.user, Status: "skipped"}
	if !skipCI.MatchString(body.Message) {
		_, _ = project.start(push) // a commit stands without a pipeline
	} else if config, err := project.config(commit.SHA); err == nil && config.admits("push") {
		project.addPipeline(push)
	}
	return reply{http.StatusCreated, commit}
}

func rawFile(c call, project *Project) reply {
	commit, _ := project.repository.find(c.FormValue("ref"))
	text, ok := project.repository.files[commit.SHA][c.PathValue("file")]
	if !ok {
		return refuse(http.StatusNotFound, "File Not Found")
	}
	return reply{http.StatusOK, []byte(text)}
}
