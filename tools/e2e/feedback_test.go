package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
)

func TestTheScheduledFeedbackJobCopiesAThread(t *testing.T) {
	t.Parallel()
	p, slack := newCIProject(t, t.TempDir()), slacktest.NewWorkspace(t)
	p.gitlab.Project.AddMilestones(gitlabtest.Milestone{Title: "2.0", Start: "2999-01-01", OfGroup: true})
	first := slack.Post(slacktest.Message{Text: "Search is slow", Reactions: []string{"snail"}})
	slack.Post(slacktest.Message{Text: "Here too", Thread: first})
	slack.Post(slacktest.Message{Text: "Only shown", Reactions: []string{"ticket"}})

	common := "channel: " + slacktest.Channel + ", slack_api_url: '" + slack.APIURL + "', team: 'search, ops'"
	p.write(".gitlab-ci.yml", "include:\n"+
		p.include("feedback-sync", common+", reaction: snail, labels: 'feedback,needs triage', milestone: upcoming, days: 7")+
		p.include("feedback-sync", common+", name: preview, dry_run: true"))
	p.commit()
	if jobs := p.jobs(); len(jobs) != 0 {
		t.Errorf("a merge request's pipeline has %v", jobs)
	}
	p.variables["CI_PIPELINE_SOURCE"], p.variables["CPERF_SLACK_TOKEN"] = "schedule", slacktest.Token
	p.variables["PATH"] = binDir(t) + string(os.PathListSeparator) + os.Getenv("PATH")
	_, log, code := p.ciLocal()
	issues := p.gitlab.Project.Issues()
	if code != 0 || len(issues) != 1 || !strings.Contains(log, "Only shown") {
		t.Fatalf("exit %d, issues %+v:\n%s", code, issues, log)
	}
	issue := issues[0]
	if issue.Title != "Feedback: Search is slow" || issue.Milestone == nil || len(issue.Notes) != 1 ||
		!slices.Equal(issue.Labels, []string{"feedback", "needs triage"}) || !slices.Equal(p.gitlab.Effects(), []string{"@search", "@ops"}) {
		t.Errorf("issue %+v, effects %q", issue, p.gitlab.Effects())
	}
}
