package matrix

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/matrix/internal/publication"
)

// deliveryDeadline is each delivery's own, so that one that hangs leaves time for the next.
const deliveryDeadline = 4 * time.Minute

type publishFlags struct {
	DryRun  bool   `from:"CPERF_DRY_RUN" help:"Print what would be sent to GitLab and Slack, and send nothing."`
	Wiki    string `placeholder:"PAGE" from:"CPERF_WIKI" help:"The wiki page to create or replace."`
	Issues  bool   `default:"true" negatable:"" from:"CPERF_ISSUES" help:"Open and close degradation issues, if CPERF_GITLAB_TOKEN is set, and announce them to CPERF_SLACK_WEBHOOK."`
	Project string `placeholder:"ID" from:"CPERF_ISSUE_PROJECT,CI_PROJECT_ID" help:"The id or path of the project for the issues and the wiki page."`
	APIURL  string `name:"api-url" placeholder:"URL" from:"CI_API_V4_URL" help:"GitLab's API."`
	SiteURL string `name:"site-url" placeholder:"URL" from:"CPERF_SITE_URL" help:"Where the site can be opened. In CI the default is the job's artifact."`
}

// publisher is one run of publish.
type publisher struct {
	publishFlags
	process  entry.Process
	progress *cli.Progress
	report   publication.Report
	// client is nil if GitLab is not to be called.
	client *gitlab.Client
}

// publish writes the site, and then the issues, the post, the wiki page and
// the news. It tries each of them whatever became of the others.
func publish(ctx context.Context, p entry.Process, f publishFlags, releases *artifact.Releases, outDir string) error {
	pub := &publisher{publishFlags: f, process: p, progress: cli.NewProgress(p)}
	pub.report = publication.Report{Releases: releases, SiteURL: pub.siteAddress(outDir), Issues: map[publication.Onset][]publication.IssueLink{}}
	filesErr := errors.Join(pub.copyDownloads(outDir), pub.writeSite(outDir))
	connectErr := pub.connect()

	loop := &issueLoop{publisher: pub}
	issuesErr := withinDeliveryDeadline(ctx, loop.run)
	if len(pub.report.Issues) > 0 && filesErr == nil {
		filesErr = pub.writeSite(outDir) // now with links to the issues
	}
	if filesErr = errors.Join(filesErr, pub.writePost(outDir)); filesErr == nil {
		pub.reportPages(outDir)
	}
	return errors.Join(filesErr, connectErr, issuesErr, withinDeliveryDeadline(ctx, pub.saveWikiPage), withinDeliveryDeadline(ctx, loop.announce))
}

func withinDeliveryDeadline(ctx context.Context, deliver func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, deliveryDeadline, fmt.Errorf("gave up after %v", deliveryDeadline))
	defer cancel()
	return deliver(ctx)
}

func (pub *publisher) webhookAddress() string {
	return strings.TrimSpace(pub.process.Getenv(slack.WebhookVariable))
}

// connect sets the client, or says what is skipped for want of one.
func (pub *publisher) connect() (err error) {
	var wanted []string
	if pub.Issues {
		wanted = append(wanted, "the degradation issues")
	}
	if pub.Wiki != "" {
		wanted = append(wanted, "the wiki page")
	}
	if pub.webhookAddress() != "" && pub.Issues {
		wanted = append(wanted, "the news for Slack")
	} else if pub.webhookAddress() != "" {
		pub.progress.Warnf("skipped the news for Slack, as issues are switched off and only they record what Slack has been told")
	}
	skipped, token := strings.Join(wanted, " and "), strings.TrimSpace(pub.process.Getenv(gitlab.TokenVariable))
	switch {
	case len(wanted) == 0:
	case token == "":
		pub.progress.Warnf("skipped %s, as %s is not set; set it to an access token with the api scope", skipped, gitlab.TokenVariable)
	case pub.Project == "" && pub.APIURL == "":
		pub.progress.Warnf("skipped %s, as no GitLab is named; give --api-url and --project", skipped)
	case pub.Project == "":
		err = cli.BadInputf("no project for %s; set CI_PROJECT_ID or --project", skipped)
	default:
		pub.client, err = gitlab.New(gitlab.BotConfig(pub.APIURL, pub.process.Getenv))
	}
	return err
}

// preview prints what a dry run leaves undone.
func (pub *publisher) preview(action, text string) error {
	_, err := fmt.Fprintf(pub.process.Stdout, "\n=== Would %s\n\n%s\n", action, strings.TrimRight(text, "\n"))
	return err
}

func (pub *publisher) saveWikiPage(ctx context.Context) error {
	switch {
	case pub.Wiki == "":
		return nil
	case pub.DryRun:
		return pub.preview(fmt.Sprintf("write the wiki page %q", pub.Wiki), publication.WikiPage(pub.report))
	case pub.client == nil:
		return nil
	}
	written, err := pub.client.SaveWikiPage(ctx, pub.Project, pub.Wiki, publication.WikiPage(pub.report))
	if written {
		pub.progress.Infof("Wrote the wiki page %q.", pub.Wiki)
	} else if err == nil {
		pub.progress.Infof("The wiki page %q is up to date.", pub.Wiki)
	}
	return err
}
