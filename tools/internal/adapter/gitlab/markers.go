package gitlab

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Marker is the hidden line by which cperf knows its issues and comments again.
// It counts only in what the token's own user wrote.
type Marker struct {
	Kind string
	url.Values
}

// The kinds of issue. Each has the values component, good and bad, and those of test and metric that got worse.
const (
	// MarkDegradation is between two releases, which good and bad name.
	MarkDegradation = "degradation"
	// MarkChangePoint is on the default branch, between the commits good and bad.
	MarkChangePoint = "changepoint"
)

// LabelRecovered is on an issue that cperf has closed. If a person reopens it, it stays open.
const LabelRecovered = "cperf-recovered"

// A marker has a line to itself, which users' text never has.
var markerLine = regexp.MustCompile(`(?m)^<!-- cperf:([a-z]+) (\S*) -->\s*$`)

// On puts the marker before a text.
func (m Marker) On(text string) string {
	// Two hyphens in a row are not allowed in a comment.
	return "<!-- cperf:" + m.Kind + " " + strings.ReplaceAll(m.Encode(), "--", "%2D%2D") + " -->\n\n" + text
}

// MarkerIn returns the zero value for a text without a marker.
func MarkerIn(text string) Marker {
	match := markerLine.FindStringSubmatch(text)
	if match == nil {
		return Marker{}
	}
	values, err := url.ParseQuery(match[2])
	if err != nil {
		return Marker{}
	}
	return Marker{match[1], values}
}

func (m Marker) marks(text string) bool { return MarkerIn(text).On("") == m.On("") }

// Among reports whether a user wrote one of the notes under this marker.
func (m Marker) Among(notes []Note, author int) bool {
	return slices.ContainsFunc(notes, func(note Note) bool { return note.AuthorID == author && m.marks(note.Body) })
}

// OpenIssueOnce opens an issue whose description has a marker. It looks for that
// before each further attempt, as only the reply may have been lost.
func (c *Client) OpenIssueOnce(ctx context.Context, draft Issue, author int) (opened Issue, err error) {
	marker, tried := MarkerIn(draft.Description), false
	err = Retry(ctx, func() (err error) {
		if tried {
			existing, err := c.IssuesBy(ctx, draft.Project, author)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(existing, func(issue Issue) bool { return marker.marks(issue.Description) }); i >= 0 {
				opened = existing[i]
				return nil
			}
		}
		tried = true
		opened, err = c.CreateIssue(ctx, draft)
		return err
	})
	return opened, err
}

// IssueNoteOnce adds a comment to an issue, unless the user has written one with the same marker.
func (c *Client) IssueNoteOnce(ctx context.Context, issue Issue, author int, marker Marker, text string) error {
	return Retry(ctx, func() error {
		if notes, err := c.IssueNotes(ctx, issue); err != nil || marker.Among(notes, author) {
			return err
		}
		return c.CreateIssueNote(ctx, issue, marker.On(text))
	})
}

// NoteOnce is IssueNoteOnce for a merge request.
func (c *Client) NoteOnce(ctx context.Context, mr MergeRequest, author int, marker Marker, text string) error {
	return Retry(ctx, func() error {
		if notes, err := c.Notes(ctx, mr); err != nil || marker.Among(notes, author) {
			return err
		}
		return c.CreateNote(ctx, mr, marker.On(text))
	})
}
