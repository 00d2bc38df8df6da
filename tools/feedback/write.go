package feedback

import (
	"context"
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/feedback/internal/issuetext"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
)

// open sets labels and milestone in the request that creates the issue, so none
// is ever half made. In a dry run the issue has no number.
func (s *syncer) open(ctx context.Context, m slack.Message) (gitlab.Issue, error) {
	said, err := s.said(ctx, m)
	if err != nil {
		return gitlab.Issue{}, err
	}
	milestone, err := s.milestoneToJoin(ctx)
	if err != nil {
		return gitlab.Issue{}, err
	}
	text := issuetext.Description(said, s.Team, milestone.ID == 0 && s.Milestone != noMilestone)
	issue := gitlab.Issue{
		Project: s.Project, Title: issuetext.Title(said), Description: markerOf(m).on(text), Labels: s.Labels, MilestoneID: milestone.ID,
	}
	where := "no milestone"
	if milestone.ID != 0 {
		where = fmt.Sprintf("the milestone %q", milestone.Title)
	}
	if s.DryRun {
		_, err = fmt.Fprintf(s.stdout, "Would open an issue in %s, labelled %s: %s\n\n%s\n", where, strings.Join(s.Labels, ", "), issue.Title, text)
	} else if issue, err = s.create(ctx, issue, m.Thread); err == nil {
		s.progress.Infof("Opened %s in %s: %s", issue.URL, where, issue.Title)
	}
	if err == nil {
		s.opened++
	}
	return issue, err
}

// create looks for the issue before each further attempt, as only the reply may have been lost.
func (s *syncer) create(ctx context.Context, draft gitlab.Issue, thread slack.Stamp) (issue gitlab.Issue, err error) {
	tried := false
	err = gitlab.Retry(ctx, func() (err error) {
		if tried {
			err = s.readIssues(ctx)
			if issue = s.issues[thread]; err != nil || issue.IID != 0 {
				return err
			}
		}
		tried = true
		issue, err = s.gitlab.CreateIssue(ctx, draft)
		return err
	})
	return issue, err
}

// copyReplies stops at a passing fault, which keeps the comments in order.
func (s *syncer) copyReplies(ctx context.Context, issue gitlab.Issue, replies []slack.Message) error {
	if len(replies) == 0 {
		return nil
	}
	copied, err := s.copiedTo(ctx, issue)
	for _, reply := range replies {
		if err == nil && !copied[markerOf(reply)] {
			err = s.unlessRefused(s.comment(ctx, issue, reply), reply)
		}
	}
	return err
}

func (s *syncer) copiedTo(ctx context.Context, issue gitlab.Issue) (map[marker]bool, error) {
	if issue.IID == 0 {
		return nil, nil
	}
	notes, err := s.gitlab.IssueNotes(ctx, issue)
	copied := map[marker]bool{}
	for _, note := range notes {
		if note.AuthorID == s.author {
			copied[markerIn(note.Body)] = true
		}
	}
	return copied, err
}

func (s *syncer) comment(ctx context.Context, issue gitlab.Issue, reply slack.Message) error {
	said, err := s.said(ctx, reply)
	if err != nil {
		return err
	}
	if text := issuetext.Note(said); s.DryRun {
		_, err = fmt.Fprintf(s.stdout, "Would comment on %q:\n\n%s\n", issue.Title, text)
	} else if err = s.post(ctx, issue, markerOf(reply), text); err == nil {
		s.progress.Infof("Commented on %s", issue.URL)
	}
	if err == nil {
		s.commented++
	}
	return err
}

// post looks for the comment before each further attempt.
func (s *syncer) post(ctx context.Context, issue gitlab.Issue, mark marker, text string) error {
	tried := false
	return gitlab.Retry(ctx, func() error {
		if tried {
			if copied, err := s.copiedTo(ctx, issue); err != nil || copied[mark] {
				return err
			}
		}
		tried = true
		return s.gitlab.CreateIssueNote(ctx, issue, mark.on(text))
	})
}

func (s *syncer) said(ctx context.Context, m slack.Message) (said issuetext.Message, err error) {
	said.Sent, said.URL = m.Stamp.Time(), s.slack.Link(m)
	if said.Author, err = s.slack.Author(ctx, m); err == nil {
		said.Text, err = s.slack.Text(ctx, m)
	}
	return said, err
}
