package keeper_test

import (
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// branch is a default branch whose pipelines record a run and then tend the issues.
type branch struct {
	site
	server *gitlabtest.Server
	random *rand.Rand
	noise  float64
	runs   int
	edit   func(*artifact.Results)
}

func newBranch(t *testing.T, seed uint64) *branch {
	b := &branch{site: folderSite(t), server: gitlabtest.New(t), random: rand.New(rand.NewPCG(seed, 0)), noise: 0.01, edit: func(*artifact.Results) {}}
	b.env = map[string]string{"CI_API_V4_URL": b.server.APIURL, "CI_PROJECT_ID": "42", gitlab.TokenVariable: b.server.Bot.Token}
	return b
}

// push records runs whose latency and CPU are at a level.
func (b *branch) push(runs int, level float64, flags ...string) {
	b.t.Helper()
	noisy := func() float64 { return level * math.Exp(b.noise*b.random.NormFloat64()) }
	for range runs {
		b.runs++
		file := results(b.t, noisy(), func(r *artifact.Results) { r.Tests[0].CPUMsPerRequest = new(noisy() / 10) }, b.edit)
		b.want(0, "Recorded", "update", append(flags, "--commit", sha(b.runs), "--commit-time", commitTime(b.runs), file)...)
		b.want(0, "", "issues", "--label", "performance,triage")
	}
}

func (b *branch) wantStates(want ...string) []gitlabtest.Issue {
	b.t.Helper()
	issues := b.server.Project.Issues()
	if !slices.EqualFunc(issues, want, func(issue gitlabtest.Issue, state string) bool { return issue.State == state }) {
		b.t.Fatalf("after %d runs, want the issues %v, got %+v", b.runs, want, issues)
	}
	return issues
}

const opened, closed = gitlabtest.Opened, gitlabtest.Closed

func TestAStepHasOneIssueUntilItRecoversAndARelapseAnother(t *testing.T) {
	t.Parallel()
	b := newBranch(t, 1)
	b.push(10, 100)
	b.wantStates()
	b.push(6, 130)
	issue := b.wantStates(opened)[0]
	for _, want := range []string{"CPU per request", "Median TTFB", "`0000000a..0000000b`", "cperf bisect --good 00000008"} {
		if !strings.Contains(issue.Description, want) || !slices.Equal(issue.Labels, []string{"performance", "triage"}) {
			t.Errorf("want %q and two labels in %+v", want, issue)
		}
	}
	b.push(5, 112)
	b.wantStates(opened)
	b.push(6, 100)
	if notes := b.wantStates(closed)[0].Notes; len(notes) != 1 || !strings.Contains(notes[0].Body, "recovered") {
		t.Errorf("want one comment on the recovery, got %+v", notes)
	}
	b.push(6, 130)
	b.wantStates(closed, opened)
	b.push(6, 170)
	b.wantStates(closed, opened, opened)
}

func TestWhatAPersonDecidedStands(t *testing.T) {
	t.Parallel()
	b := newBranch(t, 1)
	b.push(10, 100)
	b.push(5, 130)
	b.server.Project.EditIssue(1, func(issue *gitlabtest.Issue) { issue.State = closed })
	b.push(3, 130)
	b.wantStates(closed)
	b.push(5, 100)
	b.server.Project.EditIssue(1, func(issue *gitlabtest.Issue) { issue.State = opened })
	b.push(2, 100)
	b.wantStates(opened)
}

func TestOnlyComparableRunsCloseAnIssue(t *testing.T) {
	testenv.Slow(t, "stores and analyses many runs")
	t.Parallel()
	for script, want := range map[string]string{"same": closed, "lighter": opened} {
		b := newBranch(t, 1)
		b.edit = func(r *artifact.Results) { r.Tests[0].ScriptHash = "same" }
		b.push(10, 100)
		b.push(14, 130, "--keep", "12") // the change point leaves the history
		b.wantStates(opened)
		b.edit = func(r *artifact.Results) { r.Tests[0].ScriptHash = script }
		b.push(6, 100)
		b.wantStates(want)
	}
}

func TestALostReplyOrAForgedMarkerChangesNothing(t *testing.T) {
	t.Parallel()
	b, model := newBranch(t, 1), newBranch(t, 1)
	for _, b := range []*branch{model, b} {
		b.edit = func(r *artifact.Results) { r.Tests[0].Name = "@all -->\n/close" }
		b.push(10, 100)
	}
	model.push(5, 130)
	b.server.Project.AddIssue(gitlabtest.Issue{Author: b.server.AddUser("visitor", "api"), Description: model.wantStates(opened)[0].Description})
	b.server.Inject(gitlabtest.Fault{Method: http.MethodPost, PathSuffix: "/issues", Status: http.StatusBadGateway, AfterWrite: true})
	b.push(5, 130)
	if b.wantStates(opened, opened); len(b.server.Effects()) > 0 {
		t.Errorf("the test's name had effects: %v", b.server.Effects())
	}
}

func TestIssuesNeedATokenAndAProject(t *testing.T) {
	t.Parallel()
	b := newBranch(t, 1)
	b.with(gitlab.TokenVariable, "").want(entry.ExitOK, "CPERF_GITLAB_TOKEN is not set", "issues")
	b.with("CI_PROJECT_ID", "").want(entry.ExitBadInput, "--issue-project", "issues")
}
