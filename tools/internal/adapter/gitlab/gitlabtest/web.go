package gitlabtest

import (
	"net/http"
	"slices"
	"strings"
)

// webRoutes serves the pipeline list and a job's page. No access token signs a
// visitor in, so all but a public project's lead to the sign-in page.
func (s *Server) webRoutes() {
	s.open("GET /users/sign_in", func(c call) reply { return webPage(c, "Sign in") })
	s.open("GET /"+Group+"/{name}/-/pipelines", s.inPublicProject(func(c call, _ *Project) reply { return webPage(c, "Pipelines") }))
	s.open("GET /"+Group+"/{name}/-/jobs/{job}", s.inPublicProject(func(c call, project *Project) reply {
		if project.job(c) == nil {
			return refuse(http.StatusNotFound, "Not found")
		}
		return webPage(c, "Job")
	}))
}

func (s *Server) inPublicProject(next func(call, *Project) reply) handler {
	return func(c call) reply {
		i := slices.IndexFunc(s.projects, func(p *Project) bool { return strings.HasPrefix(c.URL.Path, "/"+p.Path+"/-/") })
		if i < 0 || s.projects[i].settings.Visibility != "public" {
			c.header.Set("Location", "/users/sign_in")
			return reply{status: http.StatusFound}
		}
		return next(c, s.projects[i])
	}
}

func webPage(c call, title string) reply {
	c.header.Set("Content-Type", "text/html")
	return reply{http.StatusOK, []byte("<!DOCTYPE html><title>" + title + "</title>")}
}
