package cperf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/cperf/internal/bisection"
	"gitlab.com/cperf/cperf/tools/cperf/internal/bisecttext"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/lock"
)

type bisectFlags struct {
	Good   string `placeholder:"REF" help:"A branch, tag or commit from before the slowdown."`
	Bad    string `placeholder:"REF" help:"One that has the slowdown. Default: HEAD."`
	Metric string `placeholder:"NAME" help:"The metric to trace, such as cpu_ms_per_request. Default: the one that regressed most clearly."`
	Out    string `default:"cperf-out" placeholder:"DIR" help:"Folder for bisect.json and each comparison's artifacts. An unfinished bisection in it is resumed."`
	// A command line of cperf run should serve here too.
	Store        []string `sep:"none" hidden:""`
	issueFlags   `embed:""`
	measureFlags `embed:""`
}

// Help shows under cperf bisect --help.
func (bisectFlags) Help() string {
	return "Example:\n\n  cperf bisect --good v1.4.0 --bad main performance-test"
}

// notForBisecting are a job's settings for merge requests and for the history.
var notForBisecting = []string{"CPERF_BASE_REF", "CPERF_BASE_VARIABLES", "CPERF_SHARD", "CPERF_COMPARE_BRANCH", store.Variable}

func bisect(ctx context.Context, p entry.Process, f bisectFlags) error {
	switch {
	case f.Issues && f.Good+f.Bad+f.Metric != "":
		return cli.BadInputf("--issues takes the commits from each issue; leave out --good, --bad and --metric")
	case !f.Issues && f.Good == "":
		return cli.BadInputf("give --good, a branch, tag or commit from before the slowdown; see cperf bisect --help")
	case len(f.BaseSet) > 0, f.Release != "",
		f.BaseRef != p.Getenv("CPERF_BASE_REF"), f.BaseVariables != p.Getenv("CPERF_BASE_VARIABLES"), f.Shard != p.Getenv("CPERF_SHARD"):
		return cli.BadInputf("the sides of a bisection differ only in their commit; leave out --base-ref, --base-set, --base-variables, --release and --shard")
	}
	f.BaseVariables, f.Shard, f.JudgingJobs = "", "", 1
	lookup := p.LookupEnv
	p.LookupEnv = func(name string) (string, bool) {
		if slices.Contains(notForBisecting, name) {
			return "", false
		}
		return lookup(name)
	}
	if f.Issues {
		return bisectIssues(ctx, p, f)
	}
	root, err := bisectableRoot(ctx, p, f.Folder)
	if err != nil {
		return err
	}
	line, err := commitsBetween(ctx, root, f.Good, cmp.Or(f.Bad, "HEAD"))
	if err == nil {
		_, err = bisectLine(ctx, p, f, line)
	}
	return err
}

// bisectableRoot returns the repository of a test folder whose component starts from a commit.
func bisectableRoot(ctx context.Context, p entry.Process, path string) (string, error) {
	folder, problems := config.FindFolder(ctx, p, path)
	if folder == nil {
		return "", problems.Err()
	}
	if file, _ := config.Read(folder); file.Has("target.url") { // the validator reports its problems
		return "", file.Problem("target.url", "other commits cannot be started behind a URL", "to bisect, set target.command or add setup/docker-compose.yml").Err()
	}
	if _, ok := git.Toplevel(ctx, folder.Root); !ok {
		return "", cli.BadInputf("%s is not in a git repository, so there are no commits to bisect", path)
	}
	return folder.Root, nil
}

// commitsBetween returns good, and then each first parent up to bad. An error is bad input unless it may pass.
func commitsBetween(ctx context.Context, root, good, bad string) (line []git.Revision, err error) {
	goodSHA, goodErr := git.Fetch(ctx, root, good)
	badSHA, badErr := git.Fetch(ctx, root, bad)
	if err = cmp.Or(goodErr, badErr); err == nil {
		line, err = git.FirstParents(ctx, root, goodSHA, badSHA)
	}
	switch {
	case git.IsTemporary(err), ctx.Err() != nil:
		return nil, cmp.Or(err, context.Cause(ctx))
	case err != nil:
		return nil, cli.BadInputf("%w; give a branch, tag or commit of this repository", err)
	case goodSHA == badSHA:
		return nil, cli.BadInputf("good and bad are both %.8s, so no commit between them can be the cause", goodSHA)
	case len(line) < 2:
		return nil, cli.BadInputf("bad (%.8s) is older than good (%.8s); swap them", badSHA, goodSHA)
	}
	return line, nil
}

// bisectLine writes bisect.json after each comparison, and prints the answer.
func bisectLine(ctx context.Context, p entry.Process, f bisectFlags, line []git.Revision) (*artifact.Bisection, error) {
	release, err := lock.Folder(cmp.Or(f.Out, "."))
	if err != nil {
		return nil, err
	}
	defer release()
	b := &bisector{process: p, progress: cli.NewProgress(p), flags: f, line: line}
	if err := b.begin(ctx); err != nil {
		return nil, err
	}
	if err = b.search(ctx); err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("the bisection was stopped (%w); the same command resumes it", context.Cause(ctx))
		}
		b.record.Reason = err.Error()
	}
	if err := errors.Join(err, b.save()); err != nil {
		return nil, err
	}
	b.progress.Infof("Record: %s", filepath.Join(f.Out, artifact.BisectFile))
	_, err = fmt.Fprintln(p.Stdout, strings.Join(bisecttext.Plain(&b.record), "\n"))
	return &b.record, err
}

func (b *bisector) search(ctx context.Context) error {
	r := &b.record
	if r.Ends == nil {
		if err := b.compareEnds(ctx); err != nil {
			return err
		}
	}
	if r.Ends == nil {
		r.Outcome = artifact.BisectNoDifference
		return nil
	}
	last := len(b.line) - 1
	parts, err := bisection.Search(last, b.latest(0, last, purposeEnds).Step, *compare.AmountsOf(*r.Ends).Margin,
		func(q bisection.Question) (bisection.Answer, error) { return b.answer(ctx, q) })
	if err != nil {
		return err
	}
	for _, part := range parts {
		r.Steps = append(r.Steps, b.describe(part))
	}
	switch first := r.Steps[0]; {
	case len(r.Steps) > 1:
		r.Outcome = artifact.BisectSeveral
	case first.Confirmed:
		r.Outcome, r.Culprit = artifact.BisectCulprit, first.To
	case first.Gradual:
		r.Outcome = artifact.BisectGradual
	default:
		r.Outcome = artifact.BisectNarrowed
	}
	return nil
}

func (b *bisector) describe(part bisection.Part) artifact.BisectStep {
	from, to := b.line[part.From], b.line[part.To]
	step := artifact.BisectStep{
		From: from.SHA, To: to.SHA, Commits: part.To - part.From, Gradual: part.Shape == bisection.Gradual,
		Diverged: !b.line[part.From+1].Follows(from.SHA),
	}
	proof := b.latest(part.From, part.To, purposeEnds, bisection.Remainder)
	if part.Shape == bisection.Step {
		proof, step.Confirmed = b.latest(part.From, part.To, bisection.Confirm), to.Follows(from.SHA)
	}
	step.Finding, step.Causes, step.Notices = *proof.Finding, proof.Causes, proof.Notices
	if step.Confirmed {
		step.Subject, step.Author, step.Merge = to.Subject, to.Author, len(to.Parents) > 1
	}
	for _, commit := range b.line[part.From+1 : part.To] {
		if slices.ContainsFunc(b.record.Comparisons, func(c artifact.BisectComparison) bool { return c.Head == commit.SHA && c.Failure != "" }) {
			step.Skipped = append(step.Skipped, commit.SHA)
		}
	}
	return step
}
