package gitlabtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The states of an issue.
const (
	Opened = "opened"
	Closed = "closed"
)

const (
	maxTitleCharacters       = 255
	maxDescriptionCharacters = 1 << 20
)

// Issue is an issue of a project.
type Issue struct {
	ID          int      `json:"id"`
	IID         int      `json:"iid"`
	Author      *User    `json:"author"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	State       string   `json:"state"`
	Labels      []string `json:"labels"`
	WebURL      string   `json:"web_url"`
	Notes       []Note   `json:"-"`

	Milestone *Milestone `json:"milestone"`
	ClosedAt  *time.Time `json:"closed_at"`
}

// AddIssue stores an issue as it is given, open unless it says otherwise, and
// returns its number.
func (p *Project) AddIssue(issue Issue) int {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return p.addIssue(issue).IID
}

// EditIssue changes an issue, as a person would in the browser.
func (p *Project) EditIssue(iid int, edit func(*Issue)) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	edit(p.issues[iid-1])
}

// Issues returns copies of all issues, oldest first.
func (p *Project) Issues() []Issue {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	issues := make([]Issue, len(p.issues))
	for i, issue := range p.issues {
		issues[i] = *issue
		issues[i].Labels, issues[i].Notes = slices.Clone(issue.Labels), slices.Clone(issue.Notes)
	}
	return issues
}

func (p *Project) addIssue(issue Issue) *Issue {
	issue.ID, issue.IID = p.server.nextID(), len(p.issues)+1
	issue.WebURL = fmt.Sprintf("%s/%s/-/issues/%d", p.server.URL, p.Path, issue.IID)
	if issue.State == "" {
		issue.State = Opened
	}
	p.issues = append(p.issues, &issue)
	return &issue
}

func (s *Server) issueRoutes() {
	const issues = "/projects/{project}/issues"
	s.route(http.MethodGet, issues, accessTokenOnly, s.inProject(listIssues))
	s.route(http.MethodPost, issues, accessTokenOnly, s.inProject(s.createIssue))
	s.route(http.MethodPut, issues+"/{iid}", accessTokenOnly, s.inIssue(s.updateIssue))
	s.route(http.MethodGet, issues+"/{iid}/notes", accessTokenOnly, s.inIssue(listIssueNotes))
	s.route(http.MethodPost, issues+"/{iid}/notes", accessTokenOnly, s.inIssue(s.createIssueNote))
}

// inIssue resolves a route's {project} and {iid}.
func (s *Server) inIssue(next func(call, *Issue) reply) handler {
	return s.inProject(func(c call, project *Project) reply {
		iid := positive(c.PathValue("iid"), 0)
		if iid == 0 || iid > len(project.issues) {
			return refuse(http.StatusNotFound, "Not found")
		}
		return next(c, project.issues[iid-1])
	})
}

func listIssues(c call, project *Project) reply {
	query := c.URL.Query()
	state, author := query.Get("state"), query.Get("author_id")
	if !slices.Contains([]string{"", "all", Opened, Closed}, state) {
		return refuse(http.StatusBadRequest, "Bad request - state does not have a valid value")
	}
	found := []*Issue{}
	for _, issue := range project.issues {
		if (state == "" || state == "all" || state == issue.State) &&
			(author == "" || author == strconv.Itoa(issue.Author.ID)) &&
			issue.hasLabels(query.Get("labels")) && issue.resembles(query.Get("search")) {
			found = append(found, issue)
		}
	}
	if query.Get("sort") != "asc" {
		slices.Reverse(found)
	}
	return reply{http.StatusOK, page(c, found)}
}

func (i *Issue) hasLabels(list string) bool {
	return !slices.ContainsFunc(splitLabels(list), func(label string) bool { return !slices.Contains(i.Labels, label) })
}

// resembles is loose, as a search may be: the words can stand anywhere, in any
// case and order, and inside other words.
func (i *Issue) resembles(search string) bool {
	text := strings.ToLower(i.Title + " " + i.Description)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}

func splitLabels(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

type issueFields struct {
	Title, Description, Labels *string
	AddLabels                  string `json:"add_labels"`
	RemoveLabels               string `json:"remove_labels"`
	StateEvent                 string `json:"state_event"`
	MilestoneID                int    `json:"milestone_id"`
}

func (f *issueFields) read(c call) (fault string) {
	switch err := json.NewDecoder(c.Body).Decode(f); {
	case err != nil:
		return "the body is not valid"
	case f.Title == nil && c.Method == http.MethodPost, f.Title != nil && strings.TrimSpace(*f.Title) == "":
		return "title is missing"
	case f.Title != nil && utf8.RuneCountInString(*f.Title) > maxTitleCharacters:
		return "title is too long (maximum is 255 characters)"
	case f.Description != nil && utf8.RuneCountInString(*f.Description) > maxDescriptionCharacters:
		return "description is too long (maximum is 1048576 characters)"
	case !slices.Contains([]string{"", "close", "reopen"}, f.StateEvent):
		return "state_event does not have a valid value"
	}
	return ""
}

func (s *Server) createIssue(c call, project *Project) reply {
	var fields issueFields
	if fault := fields.read(c); fault != "" {
		return refuse(http.StatusBadRequest, "Bad request - "+fault)
	}
	issue := project.addIssue(Issue{Author: c.user, Milestone: project.milestone(fields.MilestoneID)})
	s.apply(fields, issue)
	return reply{http.StatusCreated, issue}
}

func (s *Server) updateIssue(c call, issue *Issue) reply {
	var fields issueFields
	if fault := fields.read(c); fault != "" {
		return refuse(http.StatusBadRequest, "Bad request - "+fault)
	}
	s.apply(fields, issue)
	return reply{http.StatusOK, issue}
}

func (s *Server) apply(fields issueFields, issue *Issue) {
	if fields.Title != nil {
		issue.Title = *fields.Title
		// A title is not Markdown, so backticks hide no reference in it.
		for _, match := range reference.FindAllStringSubmatch(issue.Title, -1) {
			s.effects = append(s.effects, match[1])
		}
	}
	if fields.Description != nil {
		issue.Description = s.interpret(*fields.Description)
	}
	if fields.Labels != nil {
		issue.Labels = splitLabels(*fields.Labels)
	}
	labels := slices.DeleteFunc(append(issue.Labels, splitLabels(fields.AddLabels)...),
		func(label string) bool { return slices.Contains(splitLabels(fields.RemoveLabels), label) })
	issue.Labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	switch fields.StateEvent {
	case "close":
		issue.State = Closed
	case "reopen":
		issue.State = Opened
	}
}

func listIssueNotes(c call, issue *Issue) reply {
	notes := append([]Note{}, issue.Notes...)
	if c.URL.Query().Get("sort") != "asc" {
		slices.Reverse(notes)
	}
	return reply{http.StatusOK, slices.DeleteFunc(page(c, notes), func(note Note) bool { return note.Hidden })}
}

func (s *Server) createIssueNote(c call, issue *Issue) reply {
	body, refusal := noteBody(c)
	if refusal != nil {
		return *refusal
	}
	if body = s.interpret(body); body == "" {
		return reply{http.StatusAccepted, map[string]any{"commands_changes": struct{}{}}}
	}
	note := Note{ID: s.nextID(), Author: c.user, Body: body}
	issue.Notes = append(issue.Notes, note)
	return reply{http.StatusCreated, note}
}
