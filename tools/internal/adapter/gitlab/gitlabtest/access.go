package gitlabtest

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
)

// Access is who may trigger a project's pipelines, and whose job tokens it admits.
// The zero value is a new project's on GitLab.com.
type Access struct {
	// VariableRole is the least role that may set pipeline variables; empty means no_one_allowed.
	VariableRole string
	// These three concern the default branch.
	Unprotected, DevelopersMerge, DevelopersPush bool
	AllowlistOff                                 bool
	AllowedProjects                              []int
	AllowedGroups                                []string
}

// ConfigureAccess replaces the project's Access.
func (p *Project) ConfigureAccess(access Access) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	p.access = access
}

// ExpireToken gives a user's token an expiry date, as 2006-01-02.
func (s *Server) ExpireToken(user *User, date string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user.expires = &date
}

func (s *Server) accessRoutes() {
	s.route(http.MethodGet, "/personal_access_tokens/self", accessTokenOnly, func(c call) reply {
		return reply{http.StatusOK, map[string]any{"user_id": c.user.ID, "scopes": []string{c.user.scope}, "active": true, "expires_at": c.user.expires}}
	})
	s.route(http.MethodGet, "/projects/{project}/members/all/{user}", accessTokenOnly, s.inProject(describeMember))
	s.route(http.MethodGet, "/projects/{project}/repository/branches/{branch}", accessTokenOnly, s.inProject(describeBranch))
	for suffix, handle := range map[string]func(call, *Project) reply{"": describeScope, "/allowlist": allowedProjects, "/groups_allowlist": allowedGroups} {
		s.route(http.MethodGet, "/projects/{project}/job_token_scope"+suffix, accessTokenOnly, s.inProject(func(c call, p *Project) reply {
			if p.roles[c.user] < Maintainer {
				return refuse(http.StatusForbidden, "Forbidden")
			}
			return handle(c, p)
		}))
	}
}

// describeTo adds the settings that only a Maintainer is shown.
func (p *Project) describeTo(user *User) map[string]any {
	fields := p.describe()
	if p.roles[user] >= Maintainer {
		fields["ci_pipeline_variables_minimum_override_role"] = cmp.Or(p.access.VariableRole, "no_one_allowed")
	}
	return fields
}

func describeMember(c call, p *Project) reply {
	for _, user := range p.members {
		if strconv.Itoa(user.ID) == c.PathValue("user") {
			return reply{http.StatusOK, map[string]any{"id": user.ID, "username": user.Username, "access_level": 20 + 10*int(p.roles[user])}}
		}
	}
	return refuse(http.StatusNotFound, "Not found")
}

func describeBranch(c call, p *Project) reply {
	name := c.PathValue("branch")
	if _, known := p.repository.branches[name]; !known {
		return refuse(http.StatusNotFound, "Branch Not Found")
	}
	protected := name == "main" && !p.access.Unprotected
	return reply{http.StatusOK, map[string]any{
		"name": name, "protected": protected,
		"developers_can_push": protected && p.access.DevelopersPush, "developers_can_merge": protected && p.access.DevelopersMerge,
	}}
}

func describeScope(_ call, p *Project) reply {
	return reply{http.StatusOK, map[string]bool{"inbound_enabled": !p.access.AllowlistOff, "outbound_enabled": false}}
}

func allowedProjects(c call, p *Project) reply {
	entries := []map[string]any{{"id": p.ID}}
	for _, id := range p.access.AllowedProjects {
		entries = append(entries, map[string]any{"id": id})
	}
	return reply{http.StatusOK, page(c, entries)}
}

func allowedGroups(c call, p *Project) reply {
	entries := []map[string]any{}
	for i, group := range p.access.AllowedGroups {
		entries = append(entries, map[string]any{"id": i + 1, "name": path.Base(group), "web_url": p.server.URL + "/groups/" + group})
	}
	return reply{http.StatusOK, page(c, entries)}
}
