// Package feedback is feedback-sync. It gives each Slack thread with a marked
// message one issue, and each later reply one comment.
//
// It keeps no state of its own. What has been copied is read from markers in
// GitLab, and every write follows a read that shows it to be needed, so a run
// goes on where any earlier one stopped.
package feedback

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
)

var command = cli.Command{
	Name: "feedback-sync",
	Summary: "Open an issue for each Slack message that bears a reaction, and copy its replies as comments. The tokens are $" +
		slack.TokenVariable + " and $" + gitlab.TokenVariable + ".",
	Example: "  feedback-sync --channel C0123456789 --reaction ticket --team shop/performance --project shop/feedback --dry-run",
}

type flags struct {
	Channel     string   `from:"CPERF_FEEDBACK_CHANNEL" placeholder:"ID" help:"The Slack channel's ID."`
	Reaction    string   `from:"CPERF_FEEDBACK_REACTION" default:"ticket" help:"The name of the emoji that marks a message."`
	Team        []string `from:"CPERF_FEEDBACK_TEAM" placeholder:"NAME" help:"The GitLab groups or users that each issue mentions."`
	Labels      []string `from:"CPERF_FEEDBACK_LABELS" default:"feedback" help:"Each issue's labels."`
	Milestone   string   `from:"CPERF_FEEDBACK_MILESTONE" default:"next" enum:"next,upcoming,none" help:"The milestone to join: next (due soonest), upcoming (first to start after today) or none."`
	Days        int      `from:"CPERF_FEEDBACK_DAYS" default:"30" help:"How far back messages are read, and how long a closed issue still gets replies."`
	Project     string   `from:"CPERF_FEEDBACK_PROJECT,CI_PROJECT_ID" placeholder:"ID" help:"The project of the issues, by id or path."`
	APIURL      string   `name:"api-url" from:"CI_API_V4_URL" placeholder:"URL" help:"GitLab's API, as in https://gitlab.example.com/api/v4."`
	SlackAPIURL string   `name:"slack-api-url" from:"CPERF_SLACK_API_URL" default:"https://slack.com/api" help:"Slack's Web API."`
	DryRun      bool     `help:"Read both sides, print what would be written, and write nothing."`
}

// Main runs feedback-sync.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	f.tidy()
	if err := f.check().Err(); err != nil {
		return err
	}
	s := &syncer{flags: f, stdout: p.Stdout, progress: cli.NewProgress(p), now: time.Now()}
	s.gitlab, err = gitlab.New(gitlab.BotConfig(f.APIURL, p.Getenv))
	if err != nil {
		return err
	}
	if s.slack, err = slack.Connect(ctx, f.SlackAPIURL, p.Getenv(slack.TokenVariable)); err != nil {
		return err
	}
	return s.run(ctx)
}

// tidy takes names as people type them: ":ticket:", "@team", "a, b".
func (f *flags) tidy() {
	f.Channel, f.Reaction = strings.TrimSpace(f.Channel), strings.ToLower(strings.Trim(f.Reaction, ": "))
	f.Team = strings.FieldsFunc(strings.Join(f.Team, " "), func(r rune) bool { return r == ' ' || r == '@' })
	for i, label := range f.Labels {
		f.Labels[i] = strings.TrimSpace(label)
	}
	f.Labels = slices.DeleteFunc(f.Labels, func(label string) bool { return label == "" })
}

const maxDays = 3650

var (
	channelID = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	emojiName = regexp.MustCompile(`^[\pL\pN_+'-][\pL\pM\pN_+'-]*$`)
)

func (f *flags) check() (problems cli.Problems) {
	require := func(holds bool, cause, remedy string) {
		if !holds {
			problems = append(problems, cli.Problem{Cause: cause, Remedy: remedy})
		}
	}
	require(channelID.MatchString(f.Channel), "--channel is not a channel's ID", "copy it from the foot of the channel's details in Slack, as in C0123456789")
	require(emojiName.MatchString(f.Reaction), "--reaction is not an emoji's name", "write the name that Slack shows for it, such as ticket")
	require(len(f.Team) > 0, "no --team", "name the GitLab group or user that owns the feedback")
	for _, team := range f.Team {
		require(markdown.Mentionable(team), "--team "+team+" is not one GitLab group or user", "write its path, as in shop/performance")
	}
	require(f.Days >= 1 && f.Days <= maxDays, "--days is out of range", "give 1 to 3650")
	require(f.Project != "", "no --project", "name the project of the issues, by id or path")
	return problems
}
