package gitlab

import (
	"context"
	"fmt"

	api "github.com/xanzy/go-gitlab"
)

// MergeRequest names a merge request.
type MergeRequest struct {
	Project string
	IID     int
}

func (m MergeRequest) String() string {
	return fmt.Sprintf("merge request !%d of project %s", m.IID, m.Project)
}

// Note is a comment on a merge request or an issue.
type Note struct {
	ID, AuthorID int
	// Body is as GitLab stores it: without carriage returns or trailing space.
	Body string
}

// Notes returns all comments on a merge request, oldest first. It leaves out
// system notes, which bear a user's name but are not that user's text.
func (c *Client) Notes(ctx context.Context, mr MergeRequest) ([]Note, error) {
	// In this order, a note that arrives between two pages shifts no other.
	all, err := readAll(ctx, c, "list the notes of "+mr.String(),
		func(page api.ListOptions, option api.RequestOptionFunc) ([]*api.Note, *api.Response, error) {
			query := &api.ListMergeRequestNotesOptions{ListOptions: page, OrderBy: new("created_at"), Sort: new("asc")}
			return c.api.Notes.ListMergeRequestNotes(mr.Project, mr.IID, query, option)
		})
	return comments(all), err
}

func comments(all []*api.Note) []Note {
	var notes []Note
	for _, note := range all {
		if note != nil && !note.System {
			notes = append(notes, Note{ID: note.ID, AuthorID: note.Author.ID, Body: note.Body})
		}
	}
	return notes
}

// CreateNote adds a comment. After an error the comment may exist all the same.
func (c *Client) CreateNote(ctx context.Context, mr MergeRequest, body string) error {
	_, err := write(ctx, c, "add a note to "+mr.String(), func(option api.RequestOptionFunc) (*api.Note, *api.Response, error) {
		return c.api.Notes.CreateMergeRequestNote(mr.Project, mr.IID, &api.CreateMergeRequestNoteOptions{Body: &body}, option)
	})
	return err
}

// UpdateNote replaces a comment's text.
func (c *Client) UpdateNote(ctx context.Context, mr MergeRequest, id int, body string) error {
	action := fmt.Sprintf("edit note %d of %s", id, mr)
	_, err := write(ctx, c, action, func(option api.RequestOptionFunc) (*api.Note, *api.Response, error) {
		return c.api.Notes.UpdateMergeRequestNote(mr.Project, mr.IID, id, &api.UpdateMergeRequestNoteOptions{Body: &body}, option)
	})
	return err
}

// DeleteNote removes a comment.
func (c *Client) DeleteNote(ctx context.Context, mr MergeRequest, id int) error {
	action := fmt.Sprintf("delete note %d of %s", id, mr)
	_, err := write(ctx, c, action, func(option api.RequestOptionFunc) (any, *api.Response, error) {
		response, err := c.api.Notes.DeleteMergeRequestNote(mr.Project, mr.IID, id, option)
		return nil, response, err
	})
	return err
}
