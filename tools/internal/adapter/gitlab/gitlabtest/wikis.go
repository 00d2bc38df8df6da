package gitlabtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// WikiPage is a page of a project's wiki.
type WikiPage struct {
	Slug    string `json:"slug"`
	Title   string `json:"title"`
	Content string `json:"content"`
	Edits   int    `json:"-"`
}

// WikiPages returns copies of all pages, oldest first.
func (p *Project) WikiPages() []WikiPage {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return slices.Clone(p.wiki)
}

func (s *Server) wikiRoutes() {
	const wikis = "/projects/{project}/wikis"
	s.route(http.MethodPost, wikis, accessTokenOnly, s.inProject(s.createWikiPage))
	s.route(http.MethodGet, wikis+"/{slug}", accessTokenOnly, s.inWikiPage(func(_ call, page *WikiPage) reply { return reply{http.StatusOK, page} }))
	s.route(http.MethodPut, wikis+"/{slug}", accessTokenOnly, s.inWikiPage(s.updateWikiPage))
}

func (p *Project) wikiPage(slug string) *WikiPage {
	if i := slices.IndexFunc(p.wiki, func(page WikiPage) bool { return page.Slug == slug }); i >= 0 {
		return &p.wiki[i]
	}
	return nil
}

// inWikiPage resolves a route's {project} and {slug}.
func (s *Server) inWikiPage(next func(call, *WikiPage) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		if page := project.wikiPage(c.PathValue("slug")); page != nil {
			return next(c, page)
		}
		return refuse(http.StatusNotFound, "Wiki Page Not Found")
	})
}

// readWikiPage fills a page from a request. A wiki runs no quick actions.
func (s *Server) readWikiPage(c call, page *WikiPage) bool {
	if json.NewDecoder(c.Body).Decode(page) != nil || page.Title == "" || page.Content == "" {
		return false
	}
	page.Slug = strings.ReplaceAll(page.Title, " ", "-")
	for line := range strings.SplitSeq(page.Content, "\n") {
		s.effects = append(s.effects, references(line)...)
	}
	return true
}

func (s *Server) createWikiPage(c call, project *Project) reply {
	var page WikiPage
	if !s.readWikiPage(c, &page) {
		return refuse(http.StatusBadRequest, "Bad request - title or content is missing")
	}
	if project.wikiPage(page.Slug) != nil {
		return refuse(http.StatusBadRequest, "Duplicate page: A page with that title already exists")
	}
	project.wiki = append(project.wiki, page)
	return reply{http.StatusCreated, page}
}

func (s *Server) updateWikiPage(c call, page *WikiPage) reply {
	edited := *page
	if !s.readWikiPage(c, &edited) {
		return refuse(http.StatusBadRequest, "Bad request - title or content is empty")
	}
	edited.Edits++
	*page = edited
	return reply{http.StatusOK, page}
}
