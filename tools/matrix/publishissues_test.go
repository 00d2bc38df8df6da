package matrix

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

func TestAnIssueIsOpenedOnceAndClosedOnRecovery(t *testing.T) {
	a := newAudience(t)
	for range 2 {
		a.publish(0, searchCosts(1, 1, 1.25))
		a.holds("opened", 1)
	}
	issue := a.gitlab.Project.Issues()[0]
	a.says(issue.Title, "Performance of search degraded in shop 1.2")
	a.says(issue.Description, "**25% more CPU per request (+23.2% to +26.9%)** against `1.1`", "| 1 ms | 1.25 ms |", "12 paired rounds",
		"@team/performance", "- [ ] Owner", "- [ ] Mitigation", "- [ ] Patch release")
	a.says(a.slack.Messages()[0], "<"+issue.WebURL+"|"+issue.Title+">: 25% more CPU per request")
	if !slices.Equal(issue.Labels, []string{"performance"}) {
		t.Errorf("labels %q", issue.Labels)
	}

	a.publish(0, searchCosts(1, 1, 1.25, 1.12)) // better, and not yet back
	a.holds("opened", 1)
	for range 2 {
		a.publish(0, searchCosts(1, 1, 1.25, 1.12, 1))
		a.holds("closed+", 2)
	}
	a.says(a.gitlab.Project.Issues()[0].Notes[0].Body, "back at the level of `1.1`. **Upgrade to `1.4`.**")
	a.says(a.slack.Messages()[1], "recovered, upgrade to 1.4")

	a.publish(0, searchCosts(1, 1, 1.25, 1.12, 1, 2))
	a.holds("closed+ opened", 3)
}

func TestADegradationThatIsAlreadyOverGetsNoIssue(t *testing.T) {
	a := newAudience(t)
	a.publish(0, searchCosts(1, 2, 1))
	a.holds("", 0)
}

func TestWhatPeopleDoToAnIssueStands(t *testing.T) {
	a := newAudience(t)
	a.publish(0, searchCosts(1, 2))
	a.gitlab.Project.EditIssue(1, func(issue *gitlabtest.Issue) {
		issue.State, issue.Title, issue.Labels = gitlabtest.Closed, "Accepted", nil
		issue.Description = strings.ReplaceAll("We accept this.\n\n"+issue.Description, "\n", "\r\n")
	})
	a.publish(0, searchCosts(1, 2, 2))
	a.holds("closed", 1)
	a.publish(0, searchCosts(1, 2, 2, 1))
	a.holds("closed+", 2)
	a.setState(1, gitlabtest.Opened)
	a.publish(0, searchCosts(1, 2, 2, 1))
	a.holds("opened+", 2)
}

func TestAFurtherStepDownIsReportedOnce(t *testing.T) {
	a := newAudience(t)
	a.publish(0, searchCosts(1, 2))
	for range 2 {
		a.publish(0, searchCosts(1, 2, 3))
		a.holds("opened+", 1)
	}
	a.says(a.gitlab.Project.Issues()[0].Notes[0].Body, "degraded again in `1.2`: **50% more")
	a.setState(1, gitlabtest.Closed)
	a.publish(0, searchCosts(1, 2, 3))
	a.holds("closed+", 1)
	for range 2 {
		a.publish(0, searchCosts(1, 2, 3, 4))
		a.holds("closed+ opened", 2)
	}
	a.says(a.gitlab.Project.Issues()[1].Title, "1.3")
}

func TestAGapThatComesOrGoesOpensNoSecondIssue(t *testing.T) {
	for _, runs := range [][][]float64{
		{{1, 0, 2}, {1, 2, 2}, {1, 1, 2}},
		{{1, 2, 2}, {1, 0, 2}},
		{{1, 1, 2}, {1, 0, 2}},
	} {
		a := newAudience(t)
		for _, row := range runs {
			a.publish(0, searchCosts(row...))
			a.holds("opened", 1)
		}
	}
}

func TestOnlyADirectComparisonClosesAnIssue(t *testing.T) {
	a := newAudience(t)
	a.publish(0, searchCosts(1, 2))
	a.says(a.publish(0, searchCosts(1, 1)).Stderr, "Left issue #1 of project 42 open")
	a.publish(0, costs{"search": {2, 2}}.releasesOf("1.1", "1.2"))
	a.publish(0, costs{"search": {1, 1.05}}.releasesOf("1.0", "1.2")) // inconclusive
	a.holds("opened", 1)
	a.publish(0, costs{"search": {1, 1}}.releasesOf("1.0", "1.2"))
	a.holds("closed+", 2)
}

func TestIssuesAreKnownByMarkerAuthorAndComponentOnAnyPage(t *testing.T) {
	a := newAudience(t)
	r := searchCosts(1, 2)
	project, d := a.gitlab.Project, r.Degradations()[0]
	project.AddIssue(gitlabtest.Issue{Author: a.gitlab.AddUser("visitor", gitlabtest.ScopeAPI), Description: degradationMarker("shop", d).on("")})
	project.AddIssue(gitlabtest.Issue{Author: a.gitlab.Bot, Description: degradationMarker("billing", d).on("")})
	for range 150 {
		project.AddIssue(gitlabtest.Issue{Author: a.gitlab.Bot, Title: "Performance of search degraded in shop 1.1"})
	}
	a.publish(0, r)
	a.publish(0, r)
	a.publish(0, searchCosts(1, 2, 1))
	a.holds(strings.Repeat("opened ", 152)+"closed+", 2)
}

func TestALostReplyRepeatsNoWrite(t *testing.T) {
	a := newAudience(t)
	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/issues", Drop: true, AfterWrite: true})
	a.publish(0, searchCosts(1, 2))
	a.holds("opened", 1)

	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/notes", Status: http.StatusBadGateway, RetryAfter: "0", AfterWrite: true})
	a.gitlab.Inject(gitlabtest.Fault{Method: http.MethodPut, Status: http.StatusForbidden})
	a.publish(3, searchCosts(1, 2, 1))
	a.holds("opened+", 1)
	a.publish(0, searchCosts(1, 2, 1))
	a.holds("closed+", 2)
}

func TestOnlyStakeholdersAreMentioned(t *testing.T) {
	for _, name := range []string{"@all #1 !2", "a\n/close\n", "` @all | <!channel> -->", "<script>", strings.Repeat("é", 300)} {
		a := newAudience(t)
		for _, row := range [][]float64{{1, 2}, {1, 2}, {1, 2, 1}} {
			r := costs{name: row}.releasesOf([]string{"@all", "#2", "!3"}[:len(row)]...)
			r.Component = name
			r.Publishing.Stakeholders = []string{"owner", "all", "x\n/close", "a @b"}
			r.Publishing.TestStakeholders = map[string][]string{name: {"owner", "dev.ops"}, "other": {"bystander"}}
			a.publish(0, r, "--wiki", "Performance")
		}
		a.holds("closed+", 2)
		if effects := a.gitlab.Effects(); !slices.Equal(effects, []string{"@owner", "@dev.ops"}) {
			t.Errorf("%q set off %q", name, effects)
		}
		if news := strings.Join(a.slack.Messages(), ""); strings.ContainsAny(news, "@!") || strings.Contains(a.file(siteIndex), "<script") {
			t.Errorf("%q became markup in the site or in %q", name, news)
		}
	}
}

func FuzzIssueMarker(f *testing.F) {
	f.Add("a --> b\n", "1.0---rc")
	f.Fuzz(func(t *testing.T, test, version string) {
		want := issueMarker{markDegradation, "", test, version, version + "1", version, []string{test}}
		text := want.on("text")
		if diff := cmp.Diff(want, issueMarkerIn(text), cmp.AllowUnexported(want)); diff != "" || strings.Count(text, "--") != 2 {
			t.Errorf("%q was read back as:\n%s", text, diff)
		}
	})
}
