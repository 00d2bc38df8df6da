package feedback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// syncer is one run.
type syncer struct {
	flags
	gitlab   *gitlab.Client
	slack    *slack.Client
	stdout   io.Writer
	progress *cli.Progress
	now      time.Time

	// author is the token's user, and issues are theirs for this channel, by thread.
	author    int
	issues    map[slack.Stamp]gitlab.Issue
	milestone *gitlab.Milestone

	opened, commented int
	// refused holds what GitLab would not take, which must not hold up the rest.
	refused error
}

func (s *syncer) run(ctx context.Context) (err error) {
	if s.author, err = s.gitlab.CurrentUserID(ctx); err != nil {
		return err
	}
	if err := s.readIssues(ctx); err != nil {
		return err
	}
	since := s.now.AddDate(0, 0, -s.Days)
	history, err := s.slack.History(ctx, s.Channel, since)
	if err != nil {
		return err
	}
	threads := s.threadsToRead(history, since)
	for i, first := range slices.Sorted(maps.Keys(threads)) {
		s.progress.Statusf("thread %d of %d", i+1, len(threads))
		if err := s.follow(ctx, first, threads[first]); err != nil {
			return errors.Join(s.refused, err)
		}
	}
	outcome := "New issues: %d. New comments: %d."
	if s.DryRun {
		outcome = "A real run would add issues: %d, comments: %d."
	}
	_, err = fmt.Fprintf(s.stdout, "Messages read: %d. "+outcome+"\n", len(history), s.opened, s.commented)
	return errors.Join(s.refused, err)
}

// readIssues keeps the oldest issue of a thread, as a clone has the same marker.
func (s *syncer) readIssues(ctx context.Context) error {
	all, err := s.gitlab.IssuesBy(ctx, s.Project, s.author)
	if err != nil {
		return err
	}
	s.issues = map[slack.Stamp]gitlab.Issue{}
	for _, issue := range slices.Backward(all) {
		if mark := markerIn(issue.Description); mark.channel == s.Channel {
			s.issues[mark.thread] = issue
		}
	}
	return nil
}

// threadsToRead gives the one message of a thread without replies, and nil for any other.
func (s *syncer) threadsToRead(history []slack.Message, since time.Time) map[slack.Stamp][]slack.Message {
	threads := map[slack.Stamp][]slack.Message{}
	for first, issue := range s.issues {
		if !issue.Closed || issue.ClosedAt == nil || issue.ClosedAt.After(since) {
			threads[first] = nil
		}
	}
	for _, message := range history {
		if threads[message.Thread] = nil; !message.Threaded {
			threads[message.Thread] = []slack.Message{message}
		}
	}
	return threads
}

// follow gives a thread its issue, if a message is marked, and the issue its comments.
func (s *syncer) follow(ctx context.Context, first slack.Stamp, messages []slack.Message) (err error) {
	if messages == nil {
		if messages, err = s.slack.Thread(ctx, s.Channel, first); err != nil {
			return err
		}
	}
	issue, known := s.issues[first]
	if !known {
		marked := slices.IndexFunc(messages, func(m slack.Message) bool { return m.Has(s.Reaction) })
		if marked < 0 {
			return nil
		}
		if issue, err = s.open(ctx, messages[marked]); err != nil {
			return s.unlessRefused(err, messages[marked])
		}
	}
	start := markerIn(issue.Description).stamp
	return s.copyReplies(ctx, issue, slices.DeleteFunc(messages, func(m slack.Message) bool { return m.Stamp <= start }))
}

// unlessRefused sets aside a failure that is about one text, such as the spam filter's.
func (s *syncer) unlessRefused(err error, m slack.Message) error {
	if !slices.Contains([]int{http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity}, gitlab.Status(err)) {
		return err
	}
	s.refused = errors.Join(s.refused, fmt.Errorf("%s: %w, so edit the message in Slack", s.slack.Link(m), err))
	return nil
}
