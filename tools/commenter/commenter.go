// Package commenter is mr-commenter. It keeps one note per component on a merge
// request: created once, then edited, and holding the newest pipeline's verdict.
// It never judges, so it never exits with the gate's code. A note that it cannot
// deliver goes to standard output.
package commenter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/mrnote"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

const (
	// GitLab takes a million characters, but every visitor of the page loads them.
	maxMarkdownBytes = 64_000
	// A GitLab that is down must not hold the runner until the job times out.
	deadline = 4 * time.Minute
)

const noTokenAdvice = "no note was posted, as %[1]s is not set; here is its text.\n" +
	"To have it posted, create a token with the api scope for a Reporter (on GitLab.com's Free tier, a service account), and store it\n" +
	"under Settings > CI/CD > Variables as %[1]s: masked, and not protected, because merge\n" +
	"request pipelines get no protected variables. A pipeline in a fork gets only the fork's variables."

var command = cli.Command{
	Name: "mr-commenter",
	Summary: "Post a verdict on a merge request, as one note per component that later runs edit. " +
		"The token is read from " + gitlab.TokenVariable + ". Without a token or a merge request, the note is printed.",
	Example: "  mr-commenter cperf-out/verdict.json\n  csv-differ old.csv new.csv > comparison.csv && mr-commenter comparison.csv",
}

type flags struct {
	Verdict       string `arg:"" name:"verdict.json" help:"The verdict that perf-judge wrote, or a .csv file that csv-differ wrote."`
	APIURL        string `name:"api-url" placeholder:"URL" from:"CI_API_V4_URL" help:"GitLab's API."`
	Project       string `placeholder:"ID" from:"CI_MERGE_REQUEST_PROJECT_ID,CI_PROJECT_ID" help:"The id or path of the merge request's project."`
	MergeRequest  int    `placeholder:"IID" from:"CI_MERGE_REQUEST_IID" help:"The merge request's number. In a branch pipeline, the default is the branch's open merge requests."`
	Component     string `placeholder:"NAME" help:"The component whose note to write. The default is the verdict's, else the project's name."`
	ReportMissing bool   `help:"If the verdict is missing or unreadable, say in the note that nothing was measured."`
}

// Main runs mr-commenter.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	if invocation, err := command.Parse(p, &f); err != nil || invocation.Done {
		return err
	}
	verdict, rows, readErr := read(p, f.Verdict)
	if readErr != nil {
		if !f.ReportMissing {
			return readErr
		}
		verdict = notMeasured(p)
		if _, err := os.Stat(f.Verdict); errors.Is(err, os.ErrNotExist) {
			cli.NewProgress(p).Warnf("%s is missing, so the note says that nothing was measured", f.Verdict)
			readErr = nil
		}
	}
	component := cmp.Or(f.Component, verdict.Component, p.Getenv("CI_PROJECT_NAME"))
	verdict.Component = cmp.Or(verdict.Component, component)

	markdown := mrnote.Markdown(verdict, maxMarkdownBytes)
	if isComparison(f.Verdict) {
		// A table has a note of its own, so that it cannot replace the component's verdict.
		component += "\x00comparison"
		if verdict.Verdict != artifact.NotMeasured {
			markdown = mrnote.Comparison(verdict.Subject, rows, maxMarkdownBytes)
		}
	}
	delivered, err := deliver(ctx, p, f, newMarker(p, component, verdict), markdown)
	if !delivered {
		_, printErr := fmt.Fprintln(p.Stdout, strings.TrimRight(markdown, "\n"))
		err = errors.Join(err, printErr)
	}
	return errors.Join(readErr, err)
}

func isComparison(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// read returns a verdict, or a comparison's rows with a verdict that only names this job.
func read(p entry.Process, path string) (*artifact.Verdict, []tables.ComparisonRow, error) {
	switch {
	case isComparison(path):
		rows, err := tables.ReadComparisonCSV(path)
		return &artifact.Verdict{Subject: thisJob(p)}, rows, err
	case strings.EqualFold(filepath.Ext(path), ".md"):
		return nil, nil, cli.Problem{
			File: path, Cause: "Markdown is not posted, as it could mention people or run quick actions",
			Remedy: "save csv-differ's output with --format csv, in a file whose name ends in .csv",
		}.Err()
	}
	verdict := &artifact.Verdict{}
	return verdict, nil, artifact.Read(path, verdict)
}

func thisJob(p entry.Process) artifact.Subject {
	return artifact.Subject{Commit: p.Getenv("CI_COMMIT_SHA"), JobURL: p.Getenv("CI_JOB_URL")}
}

// notMeasured stands in for the verdict of a job that was cut short, so that an
// earlier run's good news does not stay up.
func notMeasured(p entry.Process) *artifact.Verdict {
	return &artifact.Verdict{
		Subject: thisJob(p),
		Time:    time.Now(),
		Verdict: artifact.NotMeasured,
		Reason:  "the run left no readable verdict, so it was killed or crashed; see the job's log",
	}
}

// deliver reports whether the merge requests now hold this result or a newer one.
func deliver(ctx context.Context, p entry.Process, f flags, mark marker, markdown string) (bool, error) {
	progress := cli.NewProgress(p)
	token := strings.TrimSpace(p.Getenv(gitlab.TokenVariable))
	targets := mergeRequests(ctx, p, f)
	switch {
	case f.MergeRequest < 0:
		return false, cli.BadInputf("%d is not a merge request's number; give the one after the ! in its reference", f.MergeRequest)
	case len(targets) == 0:
		progress.Infof("No note was posted, as there is no merge request (CI_MERGE_REQUEST_IID, --merge-request); here is its text.")
		return false, nil
	case token == "":
		progress.Warnf(noTokenAdvice, gitlab.TokenVariable)
		return false, nil
	case targets[0].Project == "":
		return false, cli.BadInputf("no project for merge request !%d; set CI_PROJECT_ID or --project", targets[0].IID)
	}
	client, err := gitlab.New(gitlab.BotConfig(f.APIURL, p.Getenv))
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("gave up after %v", deadline))
	defer cancel()
	author, err := client.CurrentUserID(ctx)
	if err != nil {
		return false, err
	}
	var failures error
	for _, mr := range targets {
		note := publication{client: client, mr: mr, author: author, marker: mark, markdown: markdown}
		outcome, err := note.publish(ctx)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		progress.Infof("%s", outcome)
	}
	return failures == nil, failures
}
