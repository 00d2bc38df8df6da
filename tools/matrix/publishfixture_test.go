package matrix

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
	"gitlab.com/cperf/cperf/tools/internal/adapter/slack/slacktest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// costs holds each test's cost in each version. Zero means that the version
// cannot run the test, and a version that can run none is a gap.
type costs map[string][]float64

// releasesOf returns what a comparison of the versions would record, checks for recovery included.
func (c costs) releasesOf(versions ...string) *artifact.Releases {
	r := &artifact.Releases{
		Subject:    artifact.Subject{Component: "shop"},
		Time:       time.Date(2026, 9, 1, 4, 30, 0, 0, time.UTC),
		Publishing: artifact.Publishing{Stakeholders: []string{"team/performance"}, Labels: []string{"performance"}},
	}
	for i, name := range versions {
		version := artifact.Release{Name: name, Failure: "the service shop exited with code 1 before it was ready"}
		for test, row := range c {
			if row[i] > 0 {
				version.Failure, version.Tests = "", append(version.Tests, artifact.Level{Name: test})
			}
		}
		r.Versions = append(r.Versions, version)
	}
	started := r.Started()
	for i := 1; i < len(started); i++ {
		kind := artifact.PairConsecutive
		if r.Index(started[i])-r.Index(started[i-1]) > 1 {
			kind = artifact.PairBridge
		}
		c.compare(r, started[i-1], started[i], kind)
	}
	for {
		all := r.Degradations()
		i := slices.IndexFunc(all, func(d artifact.Degradation) bool { return d.Open() && len(d.Unchecked) > 0 })
		if i < 0 {
			return r
		}
		c.compare(r, all[i].LastGood(), all[i].Unchecked[0], artifact.PairRecovery)
	}
}

func (c costs) compare(r *artifact.Releases, older, newer string, kind artifact.PairKind) {
	pair := artifact.Pair{Old: older, New: newer, Kind: kind}
	for test, row := range c {
		before, after := row[r.Index(older)], row[r.Index(newer)]
		if before == 0 {
			if after > 0 {
				pair.Added = append(pair.Added, test)
			}
			continue
		}
		cpu := costFinding(test, artifact.MetricCPU, before, after, 1.015)
		pair.Tests = append(pair.Tests, artifact.TestVerdict{Name: test, Verdict: cpu.Verdict, Rounds: 12, Starts: 3})
		pair.Findings = append(pair.Findings, cpu,
			costFinding(test, artifact.MetricTTFBMed, before*4, before*4*math.Pow(after/before, 0.8), 1.02),
			costFinding(test, artifact.MetricTTFBP90, before*7, before*7*math.Pow(after/before, 1.2), 1.035))
	}
	slices.SortStableFunc(pair.Findings, func(a, b artifact.Finding) int { return strings.Compare(a.Test, b.Test) })
	r.Pairs = append(r.Pairs, pair)
}

func costFinding(test, metric string, before, after, spread float64) artifact.Finding {
	const margin = 5.0
	percent := func(ratio float64) *float64 { return new((ratio - 1) * 100) }
	f := artifact.Finding{
		Test: test, Metric: metric, Base: before, Head: after, MarginPct: new(margin), Verdict: artifact.Inconclusive,
		ChangePct: percent(after / before), LowPct: percent(after / before / spread), HighPct: percent(after / before * spread),
	}
	switch {
	case *f.LowPct > margin:
		f.Verdict = artifact.Regressed
	case *f.HighPct < -margin:
		f.Verdict = artifact.Improved
	case *f.HighPct < margin:
		f.Verdict = artifact.Unchanged
	}
	return f
}

// searchCosts is one test in the versions 1.0, 1.1 and so on.
func searchCosts(row ...float64) *artifact.Releases {
	return costs{"search": row}.releasesOf(strings.Fields("1.0 1.1 1.2 1.3 1.4 1.5")[:len(row)]...)
}

// audience is a GitLab, a Slack channel and an output folder that outlast a run.
type audience struct {
	t      *testing.T
	gitlab *gitlabtest.Server
	slack  *slacktest.Webhook
	env    map[string]string
	out    string
}

func newAudience(t *testing.T) *audience {
	t.Helper()
	a := &audience{t: t, gitlab: gitlabtest.New(t), slack: slacktest.NewWebhook(t), out: t.TempDir()}
	a.env = a.gitlab.Env()
	a.env[slack.WebhookVariable] = a.slack.URL
	return a
}

func (a *audience) publish(wantCode int, r *artifact.Releases, args ...string) testenv.Result {
	a.t.Helper()
	result := testenv.Call(a.t, func(ctx context.Context, p entry.Process) error {
		var f publishFlags
		if _, err := (cli.Command{Name: "publish"}).Parse(p, &f); err != nil {
			return err
		}
		return publish(ctx, p, f, r, a.out)
	}, a.env, args...)
	if result.Code != wantCode {
		a.t.Fatalf("exit %d, want %d:\n%s", result.Code, wantCode, result.Stderr)
	}
	if strings.Contains(result.Stdout+result.Stderr, slacktest.WebhookKey) {
		a.t.Fatalf("the output repeats the webhook:\n%s%s", result.Stdout, result.Stderr)
	}
	return result
}

// holds checks the issues, each given as its state and a + per comment, and the number of Slack messages.
func (a *audience) holds(issues string, messages int) {
	a.t.Helper()
	var got []string
	for _, issue := range a.gitlab.Project.Issues() {
		got = append(got, issue.State+strings.Repeat("+", len(issue.Notes)))
	}
	if strings.Join(got, " ") != issues || len(a.slack.Messages()) != messages {
		a.t.Fatalf("issues %q and messages %q, want %q and %d", got, a.slack.Messages(), issues, messages)
	}
}

func (a *audience) file(name string) string {
	a.t.Helper()
	text, err := os.ReadFile(filepath.Join(a.out, name))
	if err != nil {
		a.t.Fatal(err)
	}
	return string(text)
}

func (a *audience) says(text string, parts ...string) {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			a.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (a *audience) writes() []string {
	return slices.DeleteFunc(a.gitlab.Requests(), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}

func (a *audience) setState(iid int, state string) {
	a.gitlab.Project.EditIssue(iid, func(issue *gitlabtest.Issue) { issue.State = state })
}
