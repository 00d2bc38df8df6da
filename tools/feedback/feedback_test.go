package feedback

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const day = 24 * time.Hour

type message = slacktest.Message

var ticket = []string{"eyes", "ticket"}

type world struct {
	*testing.T
	gitlab *gitlabtest.Server
	slack  *slacktest.Workspace
	env    map[string]string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, gitlab: gitlabtest.New(t), slack: slacktest.NewWorkspace(t)}
	w.env = w.gitlab.Env()
	w.env["CPERF_SLACK_API_URL"], w.env["CPERF_SLACK_TOKEN"] = w.slack.APIURL, slacktest.Token
	w.env["CPERF_FEEDBACK_CHANNEL"], w.env["CPERF_FEEDBACK_TEAM"] = slacktest.Channel, "@owners"
	return w
}

// sync returns all that a run printed.
func (w *world) sync(code int, args ...string) string {
	w.Helper()
	result := testenv.Call(w, Main, w.env, args...)
	out := result.Stdout + result.Stderr
	if result.Code != code || strings.Contains(out, slacktest.Token) {
		w.Fatalf("want exit %d and no token, got %d:\n%s", code, result.Code, out)
	}
	return out
}

// holds checks each issue's title and the texts of the bot's comments, as "title: a b".
func (w *world) holds(want ...string) {
	w.Helper()
	var got []string
	for _, issue := range w.gitlab.Project.Issues() {
		line := strings.TrimPrefix(issue.Title, "Feedback: ") + ":"
		for _, note := range issue.Notes {
			if note.Author == w.gitlab.Bot {
				line += " " + strings.TrimSpace(strings.Split(note.Body, "```")[1])
			}
		}
		if issue.Author == w.gitlab.Bot {
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		w.Fatalf("GitLab holds %q, want %q", got, want)
	}
}

func (w *world) shows(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func inDays(n int) string { return time.Now().UTC().AddDate(0, 0, n).Format(time.DateOnly) }

func TestAMarkedMessageBecomesOneIssueAndEachReplyOneComment(t *testing.T) {
	w := newWorld(t)
	w.slack.Post(message{Text: "lunch?", Reactions: []string{"tickets"}})
	first := w.slack.Post(message{Text: "slow\nsince Monday", Reactions: []string{"ticket::skin-tone-2"}})
	w.slack.Post(message{Text: "same", Thread: first})
	w.shows(w.sync(0, "--reaction", ":ticket:", "--labels", "feedback, type::bug"), "Messages read: 2. New issues: 1. New comments: 1.")
	w.slack.Post(message{Text: "same", Thread: first, Broadcast: true, Reactions: ticket})
	w.slack.Edit(first, func(m *message) { m.Text, m.Reactions = "edited", nil })
	w.sync(0)
	w.shows(w.sync(0), "New issues: 0. New comments: 0.")
	w.holds("slow: same same")

	issue := w.gitlab.Project.Issues()[0]
	w.shows(issue.Description, "`reporter` wrote", " since Monday\n", "/archives/C0FEEDBACK/p"+strings.ReplaceAll(first, ".", ""))
	if effects := w.gitlab.Effects(); !slices.Equal(issue.Labels, []string{"feedback", "type::bug"}) || !slices.Equal(effects, []string{"@owners"}) {
		t.Errorf("labels %q, effects %q", issue.Labels, effects)
	}
}

func TestAMarkedReplyOpensItsThreadsOnlyIssue(t *testing.T) {
	w := newWorld(t)
	first := w.slack.Post(message{Text: "release day"})
	w.slack.Post(message{Text: "earlier", Thread: first})
	w.slack.Post(message{Text: "slow", Thread: first, Reactions: ticket})
	w.slack.Post(message{Text: "later", Thread: first})
	w.sync(0)
	w.slack.Edit(first, func(m *message) { m.Reactions = ticket })
	w.sync(0)
	w.holds("slow: later")
}

func TestEveryPageIsReadOnBothSides(t *testing.T) {
	w := newWorld(t)
	var want []string
	var last string
	for i := range 105 {
		last = w.slack.Post(message{Text: fmt.Sprint(i), Reactions: ticket})
		want = append(want, fmt.Sprint(i, ":"))
		w.gitlab.Project.AddMilestones(gitlabtest.Milestone{Title: fmt.Sprint(i), Due: inDays(200 - i)})
	}
	for i := range 105 {
		w.slack.Post(message{Text: fmt.Sprint(i), Thread: last})
		want[104] += fmt.Sprint(" ", i)
	}
	w.shows(w.sync(0), `in the milestone "104"`)
	w.sync(0)
	w.holds(want...)
	if calls := w.slack.Calls("users.info"); calls != 1 {
		t.Errorf("one user was looked up %d times", calls)
	}
}

func TestOldThreadsAreFollowedUntilLongAfterTheirIssuesClosed(t *testing.T) {
	w := newWorld(t)
	var threads []string
	for _, name := range []string{"open", "just closed", "long closed", "deleted"} {
		threads = append(threads, w.slack.Post(message{Text: name, Age: 90 * day, Reactions: ticket}))
	}
	w.sync(0)
	w.holds()
	w.sync(0, "--days", "100")
	for iid, ago := range map[int]time.Duration{2: day, 3: 40 * day} {
		w.gitlab.Project.EditIssue(iid, func(i *gitlabtest.Issue) { i.State, i.ClosedAt = gitlabtest.Closed, new(time.Now().Add(-ago)) })
	}
	w.gitlab.Project.EditIssue(1, func(i *gitlabtest.Issue) {
		i.Labels, i.Description = nil, "Triaged.\r\n\r\n"+strings.ReplaceAll(i.Description, "\n", "\r\n")
	})
	for _, first := range threads {
		w.slack.Post(message{Text: "news", Thread: first})
	}
	w.slack.Delete(threads[3])
	w.sync(0)
	w.holds("open: news", "just closed: news", "long closed:", "deleted:")
	w.sync(0, "--days", "100")
	w.holds("open: news", "just closed: news", "long closed: news", "deleted:")
	if state := w.gitlab.Project.Issues()[1].State; state != gitlabtest.Closed {
		t.Errorf("the closed issue is %s", state)
	}
}

func TestTheMilestoneIsTheNextOfProjectAndGroups(t *testing.T) {
	for choice, want := range map[string]string{"next": "running", "upcoming": "planned", "none": ""} {
		t.Run(choice, func(t *testing.T) {
			w := newWorld(t)
			w.gitlab.Project.AddMilestones([]gitlabtest.Milestone{
				{Title: "backlog"}, {Title: "overdue", Due: inDays(-1)}, {Title: "closed", Start: inDays(2), Due: inDays(2), Closed: true},
				{Title: "far", Start: inDays(40), Due: inDays(70)}, {Title: "planned", Start: inDays(6), Due: inDays(30)},
				{Title: "running", Start: inDays(-20), Due: inDays(5), OfGroup: true},
			}...)
			w.slack.Post(message{Text: "slow", Reactions: ticket})
			out := w.sync(0, "--milestone", choice)
			issue, got := w.gitlab.Project.Issues()[0], ""
			if issue.Milestone != nil {
				got = issue.Milestone.Title
			}
			if got != want || strings.Contains(out, "warning") || strings.Contains(issue.Description, "milestone") {
				t.Errorf("joined %q, want %q:\n%s%s", got, want, out, issue.Description)
			}
		})
	}
}

func TestAMissingMilestoneIsSaid(t *testing.T) {
	w := newWorld(t)
	w.gitlab.Project.AddMilestones(gitlabtest.Milestone{Title: "overdue", Due: inDays(-1)})
	w.slack.Post(message{Text: "slow", Reactions: ticket})
	w.shows(w.sync(0), "warning: no open milestone of project 42 or its groups is due today or later")
	w.shows(w.gitlab.Project.Issues()[0].Description, "no next milestone")
}

func TestADryRunShowsAllAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.slack.Post(message{Text: "same here", Thread: w.slack.Post(message{Text: "slow", Reactions: ticket})})
	w.shows(w.sync(0, "--dry-run"), "Would open an issue in no milestone, labelled feedback: Feedback: slow", "same here", "would add issues: 1, comments: 1")
	if requests := w.gitlab.Requests(); slices.ContainsFunc(requests, func(r string) bool { return !strings.HasPrefix(r, http.MethodGet) }) {
		t.Errorf("requests: %q", requests)
	}
}
