package gitlab

import (
	"context"
	"fmt"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// Issue is an issue as it was when it was read.
type Issue struct {
	Project                 string
	IID                     int
	URL, Title, Description string
	Labels                  []string
	Closed                  bool
	// ClosedAt is nil for an open issue, and for some that were imported.
	ClosedAt *time.Time
	// MilestoneID is read only from a draft; 0 means none.
	MilestoneID int
}

func (i Issue) String() string { return fmt.Sprintf("issue #%d of project %s", i.IID, i.Project) }

func issueOf(project string, issue *api.Issue) Issue {
	return Issue{
		Project: project, IID: issue.IID, URL: issue.WebURL, Title: issue.Title, Description: issue.Description,
		Labels: issue.Labels, Closed: issue.State == "closed", ClosedAt: issue.ClosedAt,
	}
}

// IssuesBy returns all issues that a user opened in a project, open or closed,
// oldest first. It does not use GitLab's search, which matches loosely and has
// a rate limit of its own.
func (c *Client) IssuesBy(ctx context.Context, project string, author int) ([]Issue, error) {
	all, err := readAll(ctx, c, "list the issues of project "+project,
		func(page api.ListOptions, option api.RequestOptionFunc) ([]*api.Issue, *api.Response, error) {
			query := &api.ListProjectIssuesOptions{ListOptions: page, AuthorID: &author, OrderBy: new("created_at"), Sort: new("asc")}
			return c.api.Issues.ListProjectIssues(project, query, option)
		})
	if err != nil {
		return nil, err
	}
	var issues []Issue
	for _, issue := range all {
		if issue != nil && issue.Author != nil && issue.Author.ID == author {
			issues = append(issues, issueOf(project, issue))
		}
	}
	return issues, nil
}

// CreateIssue opens an issue with the draft's project, title, description, labels
// and milestone. After an error the issue may exist all the same.
func (c *Client) CreateIssue(ctx context.Context, draft Issue) (Issue, error) {
	action := "open an issue in project " + draft.Project
	issue, err := write(ctx, c, action, func(option api.RequestOptionFunc) (*api.Issue, *api.Response, error) {
		fields := &api.CreateIssueOptions{Title: &draft.Title, Description: &draft.Description, Labels: labelList(draft.Labels)}
		if draft.MilestoneID != 0 {
			fields.MilestoneID = &draft.MilestoneID
		}
		return c.api.Issues.CreateIssue(draft.Project, fields, option)
	})
	if err != nil {
		return Issue{}, err
	}
	return issueOf(draft.Project, issue), nil
}

// IssueChange is made as a whole or not at all, and can be repeated safely.
type IssueChange struct {
	Close                   bool
	AddLabels, RemoveLabels []string
}

// ChangeIssue returns the issue as it is after the change.
func (c *Client) ChangeIssue(ctx context.Context, issue Issue, change IssueChange) (Issue, error) {
	fields := &api.UpdateIssueOptions{AddLabels: labelList(change.AddLabels), RemoveLabels: labelList(change.RemoveLabels)}
	if change.Close {
		fields.StateEvent = new("close")
	}
	changed, err := write(ctx, c, "update "+issue.String(), func(option api.RequestOptionFunc) (*api.Issue, *api.Response, error) {
		return c.api.Issues.UpdateIssue(issue.Project, issue.IID, fields, option)
	})
	if err != nil {
		return issue, err
	}
	return issueOf(issue.Project, changed), nil
}

func labelList(labels []string) *api.LabelOptions {
	if len(labels) == 0 {
		return nil
	}
	return new(api.LabelOptions(labels))
}

// IssueNotes returns all comments on an issue, oldest first, without system notes.
func (c *Client) IssueNotes(ctx context.Context, issue Issue) ([]Note, error) {
	all, err := readAll(ctx, c, "list the notes of "+issue.String(),
		func(page api.ListOptions, option api.RequestOptionFunc) ([]*api.Note, *api.Response, error) {
			query := &api.ListIssueNotesOptions{ListOptions: page, OrderBy: new("created_at"), Sort: new("asc")}
			return c.api.Notes.ListIssueNotes(issue.Project, issue.IID, query, option)
		})
	return comments(all), err
}

// CreateIssueNote adds a comment. After an error the comment may exist all the same.
func (c *Client) CreateIssueNote(ctx context.Context, issue Issue, body string) error {
	_, err := write(ctx, c, "add a note to "+issue.String(), func(option api.RequestOptionFunc) (*api.Note, *api.Response, error) {
		return c.api.Notes.CreateIssueNote(issue.Project, issue.IID, &api.CreateIssueNoteOptions{Body: &body}, option)
	})
	return err
}
