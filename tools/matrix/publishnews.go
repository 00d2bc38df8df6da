package matrix

import (
	"context"
	"errors"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/matrix/internal/publication"
)

// announce tells Slack, in one message, of the issues that still await it. What
// fails to arrive keeps its label, so the next run sends it.
func (l *issueLoop) announce(ctx context.Context) error {
	if l.webhookAddress() == "" {
		return nil
	}
	webhook, err := slack.NewWebhook(l.webhookAddress())
	waiting := slices.DeleteFunc(slices.Clone(l.issues), func(issue *trackedIssue) bool { return !slices.Contains(issue.Labels, labelUnannounced) })
	if err != nil || len(waiting) == 0 {
		return err
	}
	var news []publication.News
	for _, issue := range waiting {
		item := publication.News{Title: issue.Title, URL: issue.URL, Test: issue.mark.test, Recovered: issue.recovered(), Evidence: issue.onset}
		if item.Recovered {
			item.Evidence = issue.recovery
		}
		news = append(news, item)
	}
	message := publication.SlackMessage(l.report, news)
	if l.DryRun {
		return l.preview("post to Slack", message)
	}
	if err := webhook.Post(ctx, message); err != nil {
		return err
	}
	l.progress.Infof("Posted the news to Slack.")
	for _, issue := range waiting {
		err = errors.Join(err, l.change(ctx, issue, gitlab.IssueChange{RemoveLabels: []string{labelUnannounced}}))
	}
	return err
}
