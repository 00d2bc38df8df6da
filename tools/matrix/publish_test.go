package matrix

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// With CPERF_TEST_SITE set to a folder, this leaves there the site that the manual shows.
func TestPublishesTheSiteAndThePost(t *testing.T) {
	a := newAudience(t)
	if folder := os.Getenv("CPERF_TEST_SITE"); folder != "" {
		a.out = folder
	}
	r := costs{
		"browse":   {2.00, 2.01, 1.62, 1.63, 0, 1.61, 1.62, 1.44},
		"checkout": {5.10, 5.08, 5.12, 5.36, 0, 5.33, 6.61, 6.65},
		"export":   {0, 0, 0, 9.00, 0, 9.06, 8.98, 6.20},
		"login":    {1.20, 1.21, 1.20, 1.19, 0, 1.20, 1.21, 1.20},
		"search":   {3.00, 2.98, 4.41, 4.43, 0, 3.00, 2.99, 3.01},
	}.releasesOf("12.7", "12.8", "12.9", "12.10", "13.0", "13.1", "13.2", "13.3")
	for _, file := range []string{"results/12.7.csv", "results/unlisted.csv", "comparisons/12.10_to_13.1.csv"} {
		if err := artifact.WriteFile(filepath.Join(a.out, file), func(w io.Writer) error { _, err := io.WriteString(w, file); return err }); err != nil {
			t.Fatal(err)
		}
	}
	a.env["CI_JOB_URL"], a.env["CI_PROJECT_DIR"] = "https://gitlab.example/jobs/9", a.out
	result := a.publish(0, r)

	a.holds("opened", 1)
	issue, site := a.gitlab.Project.Issues()[0], a.file(siteIndex)
	a.says(site, `href="comparisons/12.10_to_13.1.csv"`, issue.WebURL, "Why 13.0 could not start", "recovered in 13.1", "vs 12.10")
	a.says(a.file("site/results/12.7.csv"), "results/12.7.csv")
	a.says(result.Stderr, "12.8.csv is missing")
	if strings.Contains(site, "12.8.csv") || strings.Contains(site, "unlisted") {
		t.Error("the site offers a file that is missing or is not of this comparison")
	}
	a.says(a.file(postDraft),
		"| `export` | `13.3` | `13.2` | 31% less CPU per request (-32.0% to -29.9%) |\n| `browse` | `13.3` |",
		"which ends a degradation", "| open | [issue 1]("+issue.WebURL+") |", "- `export`, from `12.10`", "- `13.0` could not start.",
		"(https://gitlab.example/jobs/9/artifacts/file/site/index.html)")
}

func TestTheWikiPageIsCreatedOnceAndEditedOnlyForNewContent(t *testing.T) {
	a := newAudience(t)
	for _, cost := range []float64{1, 1, 2} {
		a.publish(0, searchCosts(1, cost), "--wiki", "Performance/All releases")
	}
	pages := a.gitlab.Project.WikiPages()
	if len(pages) != 1 || pages[0].Edits != 1 {
		t.Fatalf("want one page, edited only for the new content: %+v", pages)
	}
	a.says(pages[0].Content, "| `search` | **+100.0%** CPU per request, regressed |")
}

func TestADryRunShowsEverythingAndSendsNothing(t *testing.T) {
	a := newAudience(t)
	a.publish(0, searchCosts(1, 2))
	before := a.writes()
	r := costs{"search": {1, 2, 1}, "login": {1, 1, 2}}.releasesOf("1.0", "1.1", "1.2")
	a.says(a.publish(0, r, "--dry-run", "--wiki", "Performance").Stdout,
		"Would open the issue: Performance of login degraded in shop 1.2", "Would comment on issue #1", "Upgrade to `1.2`",
		"Would close issue #1", `Would write the wiki page "Performance"`, "Would post to Slack", "recovered, upgrade to 1.2")
	if !slices.Equal(a.writes(), before) {
		t.Errorf("the dry run wrote: %q", a.writes())
	}
	a.holds("opened", 1)

	delete(a.env, gitlab.TokenVariable)
	a.says(a.publish(0, r, "--dry-run").Stdout, "Would open the issue: Performance of login", "Would post to Slack")
}

func TestPublishingSaysWhatItSkips(t *testing.T) {
	a := newAudience(t)
	a.says(a.publish(0, searchCosts(1, 2), "--no-issues").Stderr, "skipped the news for Slack")
	a.env["CPERF_ISSUES"] = "false"
	a.publish(0, searchCosts(1, 2))
	delete(a.env, gitlab.TokenVariable)
	a.says(a.publish(0, searchCosts(1, 2), "--issues", "--wiki", "Performance").Stderr,
		"skipped the degradation issues and the wiki page and the news for Slack, as CPERF_GITLAB_TOKEN is not set")
	a.says(a.file(postDraft), "100% more CPU per request")
	if requests := a.gitlab.Requests(); len(requests) > 0 {
		t.Errorf("GitLab was called: %q", requests)
	}
	a.holds("", 0)
}

func TestAFailedDeliveryStopsNoOther(t *testing.T) {
	a := newAudience(t)
	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/issues", Status: http.StatusBadRequest})
	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/wikis", Status: http.StatusForbidden})
	r := costs{"search": {1, 2}, "login": {1, 2}}.releasesOf("1.0", "1.1")
	a.says(a.publish(3, r, "--wiki", "Performance").Stderr, "could not open an issue", "Developer role")
	a.says(a.file(siteIndex), "2 degradations still open")
	a.holds("opened", 1)

	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/wikis", Drop: true, AfterWrite: true})
	a.publish(0, r, "--wiki", "Performance")
	a.holds("opened opened", 2)
	if strings.Contains(a.slack.Messages()[1], "search") || len(a.gitlab.Project.WikiPages()) != 1 {
		t.Errorf("messages %q and pages %+v", a.slack.Messages(), a.gitlab.Project.WikiPages())
	}
}

func TestNewsThatSlackRefusedIsSentByTheNextRun(t *testing.T) {
	a := newAudience(t)
	a.slack.Refuse(http.StatusNotFound)
	a.says(a.publish(3, searchCosts(1, 2)).Stderr, "could not post to Slack")
	a.holds("opened", 0)
	a.env[slack.WebhookVariable] = "services/" + slacktest.WebhookKey
	a.publish(2, searchCosts(1, 2))
	a.env[slack.WebhookVariable] = a.slack.URL
	a.publish(0, searchCosts(1, 2))
	a.publish(0, searchCosts(1, 2))
	a.holds("opened", 1)
}

func TestPublishesWhenNothingCouldBeCompared(t *testing.T) {
	for want, r := range map[string]*artifact.Releases{
		"No version was listed":  {},
		"`1.1` could not start":  searchCosts(0, 0),
		"`1.1` was not compared": searchCosts(0, 1),
	} {
		a := newAudience(t)
		a.publish(0, r, "--wiki", "Performance")
		a.says(a.file(postDraft), want)
		a.holds("", 0)
	}
}
