package cperf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"gitlab.com/cperf/cperf/tools/cperf/internal/bisecttext"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type issueFlags struct {
	Issues       bool   `help:"Bisect each of cperf's open issues that has no answer yet. Write the answer into it, and a note on the culprit's merge request."`
	Project      string `placeholder:"ID" from:"CI_PROJECT_ID" help:"For --issues: the id or path of the repository's project."`
	IssueProject string `placeholder:"ID" from:"CPERF_ISSUE_PROJECT" help:"For --issues: the project that holds them, if that is another."`
	APIURL       string `name:"api-url" placeholder:"URL" from:"CI_API_V4_URL" help:"For --issues: GitLab's API."`
}

// An issue is bisected until it has a comment with answerMarker.
var (
	answerMarker  = gitlab.Marker{Kind: "bisected"}
	failureMarker = gitlab.Marker{Kind: "unbisected"}
)

// issueBisector answers the issues that baseline-keeper and version-matrix opened.
type issueBisector struct {
	process  entry.Process
	progress *cli.Progress
	flags    bisectFlags
	client   *gitlab.Client
	author   int
}

func bisectIssues(ctx context.Context, p entry.Process, f bisectFlags) (err error) {
	if f.Project == "" {
		return cli.BadInputf("no project for --issues; set CI_PROJECT_ID or --project")
	}
	b := issueBisector{process: p, progress: cli.NewProgress(p), flags: f}
	if b.client, err = gitlab.New(gitlab.BotConfig(f.APIURL, p.Getenv)); err != nil {
		return err
	}
	if b.author, err = b.client.CurrentUserID(ctx); err != nil {
		return err
	}
	issues, err := b.unanswered(ctx, config.Subject(ctx, p, f.Flags).Component)
	if err != nil {
		return err
	} else if len(issues) == 0 {
		b.progress.Infof("No issue is waiting for a bisection.")
		return nil
	}
	root, err := bisectableRoot(ctx, p, f.Folder)
	if err != nil {
		return err
	}
	for _, issue := range issues {
		if ctx.Err() == nil {
			b.progress.Infof("Issue #%d: %s", issue.IID, issue.Title)
			err = errors.Join(err, b.answer(ctx, root, issue))
		}
	}
	return cmp.Or(err, context.Cause(ctx))
}

// unanswered leaves out gradual changes, which have no culprit.
func (b issueBisector) unanswered(ctx context.Context, component string) (open []gitlab.Issue, err error) {
	all, err := b.client.IssuesBy(ctx, cmp.Or(b.flags.IssueProject, b.flags.Project), b.author)
	for _, issue := range all {
		m := gitlab.MarkerIn(issue.Description)
		if m.Kind != gitlab.MarkChangePoint && m.Kind != gitlab.MarkDegradation || m.Get("component") != component || m.Has("gradual") || issue.Closed {
			continue
		}
		notes, err := b.client.IssueNotes(ctx, issue)
		if err != nil {
			return nil, err
		}
		if !answerMarker.Among(notes, b.author) {
			open = append(open, issue)
		}
	}
	return open, err
}

func (b issueBisector) answer(ctx context.Context, root string, issue gitlab.Issue) error {
	m, jobURL := gitlab.MarkerIn(issue.Description), b.process.Getenv("CI_JOB_URL")
	good, bad := cmp.Or(m.Get("from"), m.Get("good")), cmp.Or(m.Get("to"), m.Get("bad"))
	if m.Kind == gitlab.MarkDegradation {
		good, bad = tagOf(ctx, root, good), tagOf(ctx, root, bad)
	}
	line, err := commitsBetween(ctx, root, good, bad)
	if entry.ExitCode(err) == entry.ExitBadInput {
		b.progress.Warnf("%v", err)
		return b.client.IssueNoteOnce(ctx, issue, b.author, answerMarker, bisecttext.FailureNote(err, true, jobURL))
	}
	var record *artifact.Bisection
	if f := b.flags; err == nil {
		f.Out, f.Test = filepath.Join(f.Out, fmt.Sprint("issue-", issue.IID)), []string{m.Get("test")}
		record, err = bisectLine(ctx, b.process, f, line)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return err
	case err != nil:
		return errors.Join(err, b.client.IssueNoteOnce(ctx, issue, b.author, failureMarker, bisecttext.FailureNote(err, false, jobURL)))
	}
	// The issue comes last, so that it stays unanswered until each note is delivered.
	mergeRequests := map[string]string{}
	for _, step := range record.Steps {
		if step.Confirmed {
			if mergeRequests[step.To], err = b.tellMergeRequest(ctx, record, step, issue); err != nil {
				return err
			}
		}
	}
	if err = b.client.IssueNoteOnce(ctx, issue, b.author, answerMarker, bisecttext.IssueNote(record, mergeRequests, jobURL)); err == nil {
		b.progress.Infof("Wrote the answer into %s.", issue)
	}
	return err
}

// tellMergeRequest returns its address, or "" for a commit that has none.
func (b issueBisector) tellMergeRequest(ctx context.Context, record *artifact.Bisection, step artifact.BisectStep, issue gitlab.Issue) (string, error) {
	merged, err := b.client.MergedWith(ctx, b.flags.Project, step.To, b.process.Getenv("CI_DEFAULT_BRANCH"))
	if merged == nil {
		return "", err
	}
	// Another issue may lead to the same merge request, such as that of a release.
	marker := gitlab.Marker{Kind: "culprit", Values: url.Values{"component": {record.Component}}}
	err = b.client.NoteOnce(ctx, merged.MergeRequest, b.author, marker, bisecttext.MergeRequestNote(record, step, issue.URL))
	if gitlab.IsRefused(err) { // as when its discussion is locked
		b.progress.Warnf("%v", err)
		err = nil
	}
	return merged.URL, err
}

// tagOf returns the git tag of a release, which may have a v that the image's tag lacks, or lack one.
func tagOf(ctx context.Context, root, version string) string {
	for _, name := range []string{version, "v" + version, strings.TrimPrefix(version, "v")} {
		if sha, err := git.Fetch(ctx, root, "refs/tags/"+name); err == nil {
			return sha
		}
	}
	return version
}
