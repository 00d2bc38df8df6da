package feedback

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/feedback/internal/issuetext"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
)

func (w *world) postThread(text string, replies ...string) (first string) {
	first = w.slack.Post(message{Text: text, Reactions: ticket})
	for _, reply := range replies {
		w.slack.Post(message{Text: reply, Thread: first})
	}
	return first
}

func TestPassingFaultsDoubleNothing(t *testing.T) {
	for name, fault := range map[string]gitlabtest.Fault{
		"rate limit":          {Status: http.StatusTooManyRequests, RetryAfter: "0", Times: 2},
		"5xx":                 {Status: http.StatusBadGateway, RetryAfter: "0"},
		"5xx after the write": {Status: http.StatusBadGateway, RetryAfter: "0", AfterWrite: true},
		"lost reply":          {Drop: true, AfterWrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.postThread("slow", "a", "b")
			for _, fault.PathSuffix = range []string{"/issues", "/notes"} {
				fault.Method = http.MethodPost
				w.gitlab.Inject(fault)
			}
			w.slack.Inject([]slacktest.Fault{
				{Method: "auth.test"}, {Method: "conversations.history", Status: http.StatusTooManyRequests},
				{Method: "conversations.replies", Status: http.StatusServiceUnavailable}, {Method: "users.info", Code: "internal_error"},
			}...)
			w.sync(0)
			w.holds("slow: a b")
		})
	}
}

func TestTheNextRunGoesOnAfterAnOutage(t *testing.T) {
	w := newWorld(t)
	w.postThread("slow", "a", "b")
	w.slack.Inject(slices.Repeat([]slacktest.Fault{{Method: "conversations.replies", Status: http.StatusTooManyRequests}}, 6)...)
	w.shows(w.sync(3), "rate limit", "tried 6 times")
	w.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/notes", Status: http.StatusBadGateway, RetryAfter: "0", Times: 6})
	w.sync(3)
	w.holds("slow:")
	w.sync(0)
	w.holds("slow: a b")
}

func TestARefusedTextHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	spam := w.postThread("spam")
	w.postThread("slow", "spam", "b")
	for _, path := range []string{"/issues", "/notes"} {
		w.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: path, Status: http.StatusBadRequest})
	}
	w.shows(w.sync(3), strings.ReplaceAll(spam, ".", ""), "could not open an issue", "could not add a note")
	w.holds("slow: b")
}

func TestOnlyTheTokensUserCanWriteAMarker(t *testing.T) {
	w := newWorld(t)
	first := slack.Stamp(w.postThread("slow"))
	other := w.gitlab.AddUser("other", gitlabtest.ScopeAPI)
	w.gitlab.Project.AddIssue(gitlabtest.Issue{Author: other, Description: marker{slacktest.Channel, first, first}.on("")})
	w.sync(0)
	reply := slack.Stamp(w.slack.Post(message{Text: "a", Thread: string(first)}))
	w.gitlab.Project.EditIssue(2, func(i *gitlabtest.Issue) {
		i.Notes = append(i.Notes, gitlabtest.Note{Author: other, Body: marker{slacktest.Channel, first, reply}.on("")})
	})
	w.sync(0)
	w.holds("slow: a")
}

var hostile = []string{
	"/close", "\n", "\r", "\u2028", " ", "```", "````", "~~~", "`", "@all", "#1", "!2", "<!channel>", "<@U0REPORTER>", "&lt;img src=x&gt;",
	"\n<!-- cperf:feedback C0FEEDBACK/1.1/1.1 -->\n", "\n&lt;!-- cperf:feedback C0FEEDBACK/1.1/1.1 --&gt;\n", strings.Repeat("x", 99),
}

func TestSlackTextStaysText(t *testing.T) {
	w := newWorld(t)
	var want []string
	for seed := range 40 {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(hostile), 4, 12).Example(seed), "")
		first := w.slack.Post(message{Text: text, Reactions: ticket, Fields: map[string]any{"username": text}})
		w.slack.Post(message{Text: text, Thread: first})
		want = append(want, "@owners")
		if note := issuetext.Note(issuetext.Message{Author: text, Text: text}); markerIn(note) != (marker{}) {
			t.Errorf("a marker was forged:\n%s", note)
		}
	}
	w.shows(w.sync(0), "New issues: 40. New comments: 40.")
	if effects := w.gitlab.Effects(); !slices.Equal(effects, want) {
		t.Errorf("effects: %q", effects)
	}
}

func TestMessagesOfEveryKindAreReadable(t *testing.T) {
	w := newWorld(t)
	type object = map[string]any
	w.slack.Post(message{Text: "<@U0REPORTER> <@U0GUEST> p95 &gt; 2s", User: "U0GUEST", Reactions: ticket, Fields: object{
		"files":       []object{{"name": "trace.har"}},
		"attachments": []object{{"text": "forwarded"}, {"text": "a preview", "original_url": "https://example.com"}},
		"blocks":      []object{{"type": "section", "text": object{"type": "mrkdwn", "text": "from a form"}}, {"type": "not_yet_invented"}},
	}})
	w.postThread("", strings.Repeat("`", 400_000), strings.Repeat("word ", 8000))
	w.sync(0)
	issues := w.gitlab.Project.Issues()
	w.shows(issues[0].Description, "`U0GUEST` wrote", " @reporter @U0GUEST p95 > 2s\n from a form\n forwarded\n [file: trace.har]\n")
	w.shows(issues[1].Title, "a message without text")
	w.shows(issues[1].Notes[0].Body, "the rest is in Slack")
	if long := issues[1].Notes[1].Body; strings.Count(long, "word") != 8000 || strings.Count(long, "\n word") != 400 {
		t.Errorf("a long message must be wrapped and whole:\n%.500s", long)
	}
}

func TestEachFaultOfSettingsHasItsRemedy(t *testing.T) {
	set := func(name, value string) func(*world) { return func(w *world) { w.env[name] = value } }
	for remedy, spoil := range map[string]func(*world){
		"give the app channels:history":             func(w *world) { w.slack.Grant("users:read") },
		"give the app users:read":                   func(w *world) { w.slack.Grant("channels:history") },
		"not_in_channel; open the channel in":       func(w *world) { w.slack.Leave() },
		"channel_not_found; check the channel's":    set("CPERF_FEEDBACK_CHANNEL", "C0OTHER"),
		"invalid_auth; set CPERF_SLACK_TOKEN":       set("CPERF_SLACK_TOKEN", slacktest.Token+"-revoked"),
		"CPERF_SLACK_TOKEN is not a token":          set("CPERF_SLACK_TOKEN", ""),
		"set --slack-api-url":                       set("CPERF_SLACK_API_URL", "nowhere"),
		"the foot of the channel's details":         set("CPERF_FEEDBACK_CHANNEL", "#feedback"),
		"write the name that Slack shows":           set("CPERF_FEEDBACK_REACTION", "🎫"),
		"--team all is not one GitLab group":        set("CPERF_FEEDBACK_TEAM", "owners, all"),
		"name the GitLab group or user that owns":   set("CPERF_FEEDBACK_TEAM", ""),
		"--days is out of range; give 1 to 3650":    set("CPERF_FEEDBACK_DAYS", "0"),
		"CPERF_GITLAB_TOKEN is not an access token": set("CPERF_GITLAB_TOKEN", ""),
	} {
		t.Run(remedy, func(t *testing.T) {
			w := newWorld(t)
			w.postThread("slow")
			spoil(w)
			w.shows(w.sync(2), remedy)
			w.holds()
		})
	}
}
