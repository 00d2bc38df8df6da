package gitlabtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Group is a group in which every user may create projects.
const Group = "team"

const groupID = 9

// settings are those of a project that decide what runs in it. GitLab turns all three on.
type settings struct {
	Description   string `json:"description"`
	Visibility    string `json:"visibility"`
	AutoDevOps    bool   `json:"auto_devops_enabled"`
	SharedRunners bool   `json:"shared_runners_enabled"`
	GroupRunners  bool   `json:"group_runners_enabled"`
}

func (s *Server) addProject(id int, path string) *Project {
	project := &Project{
		ID: id, Path: path, server: s, roles: map[*User]Role{}, creations: map[string][]time.Time{},
		settings: settings{AutoDevOps: true, SharedRunners: true, GroupRunners: true},
	}
	s.projects = append(s.projects, project)
	return project
}

// Projects returns all projects, oldest first, with those that await deletion.
func (s *Server) Projects() []*Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.projects)
}

// RetainProjects makes the server refuse to delete a project before its time.
func (s *Server) RetainProjects() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retains = true
}

func (s *Server) lifecycleRoutes() {
	s.route(http.MethodGet, "/namespaces/{path}", accessTokenOnly, func(c call) reply {
		if c.PathValue("path") != Group {
			return refuse(http.StatusNotFound, "Namespace Not Found")
		}
		return reply{http.StatusOK, map[string]any{"id": groupID, "full_path": Group}}
	})
	s.route(http.MethodPost, "/projects", accessTokenOnly, s.createProject)
	s.route(http.MethodDelete, "/projects/{project}", accessTokenOnly, s.inProject(s.deleteProject))
}

func (s *Server) createProject(c call) reply {
	body := struct {
		settings
		Path      string
		Namespace int `json:"namespace_id"`
	}{settings: settings{AutoDevOps: true, SharedRunners: true, GroupRunners: true}}
	if json.NewDecoder(c.Body).Decode(&body) != nil || body.Path == "" || body.Namespace != groupID {
		return refuse(http.StatusBadRequest, "Bad request - path or namespace is not valid")
	}
	path := Group + "/" + body.Path
	if slices.ContainsFunc(s.projects, func(p *Project) bool { return p.Path == path }) {
		return reply{http.StatusBadRequest, map[string]any{"message": map[string][]string{"path": {"has already been taken"}}}}
	}
	project := s.addProject(s.nextID(), path)
	project.settings, project.members, project.roles[c.user] = body.settings, append([]*User{c.user}, s.groupMembers...), Owner
	return reply{http.StatusCreated, project.describe()}
}

// JoinGroup makes a user a Reporter of the projects that are created from now on.
func (s *Server) JoinGroup(user *User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groupMembers = append(s.groupMembers, user)
}

// deleteProject first only schedules the deletion, and renames the project.
func (s *Server) deleteProject(c call, project *Project) reply {
	switch {
	case project.roles[c.user] < Owner:
		return refuse(http.StatusForbidden, "Forbidden")
	case project.deletionDate == "":
		project.deletionDate = time.Now().Format(time.DateOnly)
		project.Path += fmt.Sprintf("-deletion_scheduled-%d", project.ID)
	case c.FormValue("permanently_remove") != "true" || c.FormValue("full_path") != project.Path || s.retains:
		return refuse(http.StatusBadRequest, "Project has been already marked for deletion")
	default:
		s.projects = slices.DeleteFunc(s.projects, func(other *Project) bool { return other == project })
	}
	return reply{http.StatusAccepted, map[string]string{"message": "202 Accepted"}}
}
