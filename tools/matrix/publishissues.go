package matrix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/matrix/internal/publication"
)

// Labels hold what a rerun must remember, because GitLab sets them in the same
// request that opens or closes an issue.
const (
	labelRecovered = gitlab.LabelRecovered
	// labelUnannounced is on an issue until Slack has been told of it.
	labelUnannounced = "cperf-unannounced"
)

// trackedIssue is one of cperf's issues about this component.
type trackedIssue struct {
	gitlab.Issue
	mark issueMarker
	// onset and recovery are this run's evidence, if it has any.
	onset, recovery *artifact.Pair
}

func (t *trackedIssue) recovered() bool { return slices.Contains(t.Labels, labelRecovered) }

// issueLoop brings a project's issues into line with the degradations. Every
// write follows a read that shows it to be needed, so any run can be repeated.
type issueLoop struct {
	*publisher
	author int
	issues []*trackedIssue
}

func (l *issueLoop) run(ctx context.Context) (err error) {
	if !l.Issues || l.client == nil && !l.DryRun {
		return nil
	}
	if l.client != nil {
		if l.author, err = l.client.CurrentUserID(ctx); err != nil {
			return err
		}
		if l.issues, err = l.list(ctx); err != nil {
			return err
		}
	}
	for _, d := range l.report.Degradations() {
		err = errors.Join(err, l.follow(ctx, d))
	}
	for _, issue := range l.issues {
		err = errors.Join(err, l.settle(ctx, issue))
	}
	return err
}

func (l *issueLoop) list(ctx context.Context) ([]*trackedIssue, error) {
	all, err := l.client.IssuesBy(ctx, l.Project, l.author)
	var own []*trackedIssue
	for _, issue := range all {
		if mark := issueMarkerIn(issue.Description); mark.kind == markDegradation && mark.component == l.report.Component {
			own = append(own, &trackedIssue{Issue: issue, mark: mark})
		}
	}
	return own, err
}

// follow sees to it that a degradation has been reported, up to its latest step.
func (l *issueLoop) follow(ctx context.Context, d artifact.Degradation) (err error) {
	own := slices.DeleteFunc(slices.Clone(l.issues), func(issue *trackedIssue) bool { return !issue.mark.covers(l.report.Releases, d) })
	for _, issue := range own {
		issue.onset, issue.recovery = l.report.Pair(issue.mark.good, issue.mark.bad), d.Recovery
		if issue.onset == nil || !slices.ContainsFunc(issue.onset.FindingsOf(d.Test), isRegression) {
			issue.onset = d.Since
		}
		l.link(d, issue)
	}
	switch {
	case !d.Open():
		return nil
	case len(own) == 0:
		return l.open(ctx, d, d)
	case len(d.Worsened) == 0:
		return nil
	}
	steps, err := l.unreported(ctx, d, own)
	if err != nil || len(steps) == 0 {
		return err
	}
	open := slices.IndexFunc(own, func(issue *trackedIssue) bool { return !issue.Closed && !issue.recovered() })
	if open < 0 {
		// Whoever closed the issue accepted the steps that it told of, not these.
		return l.open(ctx, d, degradationOver(d.Test, steps))
	}
	for _, step := range steps {
		mark := issueMarker{kind: markWorsened, latest: step.New}
		err = errors.Join(err, l.comment(ctx, own[open], mark, publication.WorsenedNote(l.report, step, d.Test)))
	}
	return err
}

func isRegression(f artifact.Finding) bool { return f.Verdict == artifact.Regressed }

func degradationOver(test string, steps []*artifact.Pair) artifact.Degradation {
	d := artifact.Degradation{Test: test, Since: steps[0], Worsened: steps[1:]}
	for _, step := range steps {
		for _, f := range step.FindingsOf(test) {
			if isRegression(f) && !slices.Contains(d.Metrics, f.Tracked()) {
				d.Metrics = append(d.Metrics, f.Tracked())
			}
		}
	}
	return d
}

// unreported returns the further steps down that come after all that the issues tell of.
func (l *issueLoop) unreported(ctx context.Context, d artifact.Degradation, issues []*trackedIssue) ([]*artifact.Pair, error) {
	newest := -1
	for _, issue := range issues {
		marks, err := l.commentMarkers(ctx, issue)
		if err != nil {
			return nil, err
		}
		for _, mark := range append(marks, issue.mark) {
			newest = max(newest, mark.newestVersion(l.report.Releases))
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Worsened), func(step *artifact.Pair) bool { return l.report.Index(step.Old) < newest }), nil
}

func (l *issueLoop) link(d artifact.Degradation, issue *trackedIssue) {
	onset := publication.OnsetOf(d)
	l.report.Issues[onset] = append(l.report.Issues[onset], publication.IssueLink{IID: issue.IID, URL: issue.URL})
}

// newsLabels returns the labels for an issue that Slack is to hear of.
func (l *issueLoop) newsLabels(labels ...string) []string {
	if l.webhookAddress() == "" {
		return labels
	}
	return append(slices.Clone(labels), labelUnannounced)
}

// open opens an issue about a part of a degradation, which is usually all of it.
func (l *issueLoop) open(ctx context.Context, whole, part artifact.Degradation) error {
	for _, name := range slices.Concat(l.report.Publishing.Stakeholders, l.report.Publishing.TestStakeholders[part.Test]) {
		if !markdown.Mentionable(name) {
			l.progress.Warnf("the stakeholder %q is not mentioned, as that is not the name of one GitLab user or group", name)
		}
	}
	mark, description := degradationMarker(l.report.Component, part), publication.IssueDescription(l.report, part)
	issue := &trackedIssue{mark: mark, onset: part.Since, Issue: gitlab.Issue{
		Project: l.Project, Title: publication.IssueTitle(l.report, part), Description: mark.on(description), Labels: l.newsLabels(l.report.Publishing.Labels...),
	}}
	if l.DryRun {
		l.issues = append(l.issues, issue)
		return l.preview("open the issue: "+issue.Title, paragraphWithLabels(description, l.report.Publishing.Labels))
	}
	created, err := l.client.OpenIssueOnce(ctx, issue.Issue, l.author)
	if err != nil {
		return err
	}
	issue.Issue = created
	l.issues = append(l.issues, issue)
	l.link(whole, issue)
	l.progress.Infof("Opened %s: %s", issue.Issue, issue.Title)
	return nil
}

func paragraphWithLabels(text string, labels []string) string {
	if len(labels) == 0 {
		return text
	}
	return text + "\nLabels: " + strings.Join(labels, ", ")
}

// settle comments on an issue whose test has recovered, and then closes it.
func (l *issueLoop) settle(ctx context.Context, issue *trackedIssue) (err error) {
	if issue.onset == nil {
		issue.recovery = issue.mark.recoveryIn(l.report.Releases)
	}
	switch {
	case issue.recovered(), issue.IID == 0:
		return nil
	case issue.recovery == nil && issue.onset == nil && !issue.Closed:
		l.progress.Infof("Left %s open: this run shows neither its degradation nor a recovery.", issue.Issue)
		return nil
	case issue.recovery == nil:
		return nil
	}
	if err := l.comment(ctx, issue, issueMarker{kind: markRecovery}, publication.RecoveryNote(l.report, issue.recovery, issue.mark.test)); err != nil {
		return err
	}
	change := gitlab.IssueChange{Close: true, AddLabels: l.newsLabels(labelRecovered)}
	if l.DryRun {
		issue.Labels = append(issue.Labels, change.AddLabels...)
		return l.preview("close "+issue.String(), issue.URL)
	}
	if err := l.change(ctx, issue, change); err != nil {
		return err
	}
	l.progress.Infof("Closed %s: recovered in %s.", issue.Issue, issue.recovery.New)
	return nil
}

func (l *issueLoop) change(ctx context.Context, issue *trackedIssue, change gitlab.IssueChange) error {
	return gitlab.Retry(ctx, func() (err error) {
		issue.Issue, err = l.client.ChangeIssue(ctx, issue.Issue, change)
		return err
	})
}

// comment adds a comment, unless the issue has one with the same marker.
func (l *issueLoop) comment(ctx context.Context, issue *trackedIssue, mark issueMarker, text string) error {
	return gitlab.Retry(ctx, func() error {
		marks, err := l.commentMarkers(ctx, issue)
		switch {
		case err != nil, slices.ContainsFunc(marks, func(other issueMarker) bool { return other.on("") == mark.on("") }):
			return err
		case l.DryRun:
			return l.preview(fmt.Sprint("comment on ", issue.Issue), text)
		}
		if err = l.client.CreateIssueNote(ctx, issue.Issue, mark.on(text)); err == nil {
			l.progress.Infof("Commented on %s.", issue.Issue)
		}
		return err
	})
}

func (l *issueLoop) commentMarkers(ctx context.Context, issue *trackedIssue) ([]issueMarker, error) {
	notes, err := l.client.IssueNotes(ctx, issue.Issue)
	var marks []issueMarker
	for _, note := range notes {
		if note.AuthorID == l.author {
			marks = append(marks, issueMarkerIn(note.Body))
		}
	}
	return marks, err
}
