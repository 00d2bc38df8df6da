package keeper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type issuesFlags struct {
	Place        place    `embed:""`
	Label        []string `from:"CPERF_ISSUE_LABELS" placeholder:"LABEL" help:"Labels for new issues, separated by commas."`
	IssueProject string   `placeholder:"ID" from:"CPERF_ISSUE_PROJECT,CI_PROJECT_ID" help:"The id or path of the project for the issues."`
	APIURL       string   `name:"api-url" placeholder:"URL" from:"CI_API_V4_URL" help:"GitLab's API."`
}

// issueKeeper brings a project's issues into line with a history. Every write follows
// a read that shows it to be needed, so any run can be repeated.
type issueKeeper struct {
	issuesFlags
	trendHistory
	process entry.Process
	client  *gitlab.Client
	author  int
	issues  []changeIssue
}

func issues(ctx context.Context, p entry.Process, f issuesFlags) (err error) {
	if strings.TrimSpace(p.Getenv(gitlab.TokenVariable)) == "" {
		cli.NewProgress(p).Warnf("no issue is opened or closed, as %s is not set; set it to an access token with the api scope", gitlab.TokenVariable)
		return nil
	} else if f.IssueProject == "" {
		return cli.BadInputf("no project for the issues; set CI_PROJECT_ID or --issue-project")
	}
	k := &issueKeeper{issuesFlags: f, process: p}
	if k.client, err = gitlab.New(gitlab.BotConfig(f.APIURL, p.Getenv)); err != nil {
		return err
	}
	h, err := f.Place.first(ctx, p)
	if err != nil {
		return err
	}
	baseline, err := selection{}.read(ctx, p, h, store.DefaultWindow)
	if err != nil {
		return inStore(h.store, err)
	}
	k.trendHistory = newTrendHistory(baseline)
	if err := k.list(ctx); err != nil {
		return err
	}
	for i := range k.issues {
		err = errors.Join(err, k.closeIfRecovered(ctx, &k.issues[i]))
	}
	return errors.Join(err, k.openNew(ctx))
}

func (k *issueKeeper) list(ctx context.Context) (err error) {
	if k.author, err = k.client.CurrentUserID(ctx); err != nil {
		return err
	}
	all, err := k.client.IssuesBy(ctx, k.IssueProject, k.author)
	for _, issue := range all {
		if m := gitlab.MarkerIn(issue.Description); m.Kind == gitlab.MarkChangePoint && m.Get("component") == k.Component {
			k.issues = append(k.issues, changeIssue{issue, reportedBy(m)})
		}
	}
	return err
}

// closeIfRecovered also marks an issue that a person has closed, so that a relapse gets a new one.
func (k *issueKeeper) closeIfRecovered(ctx context.Context, issue *changeIssue) error {
	levels := k.recovery(issue.reported)
	if levels == nil || issue.recovered() {
		return nil
	}
	if err := k.client.IssueNoteOnce(ctx, issue.Issue, k.author, gitlab.Marker{Kind: "recovery"}, recoveryNote(issue.reported, levels, k.Commit)); err != nil {
		return err
	}
	return gitlab.Retry(ctx, func() (err error) {
		if issue.Issue, err = k.client.ChangeIssue(ctx, issue.Issue, gitlab.IssueChange{Close: true, AddLabels: []string{gitlab.LabelRecovered}}); err == nil {
			fmt.Fprintf(k.process.Stdout, "Closed %s: the level has recovered.\n", issue.Issue)
		}
		return err
	})
}

func (k *issueKeeper) openNew(ctx context.Context) error {
	for _, group := range k.unreported(k.issues) {
		marker := k.markerFor(group)
		issue, err := k.client.OpenIssueOnce(ctx, gitlab.Issue{
			Project: k.IssueProject, Labels: k.Label, Title: issueTitle(k.Component, group[0]),
			Description: marker.On(issueDescription(group, marker, k.process.Getenv("CI_JOB_URL"))),
		}, k.author)
		if err != nil {
			return err
		}
		fmt.Fprintf(k.process.Stdout, "Opened %s: %s\n", issue, issue.Title)
	}
	return nil
}
