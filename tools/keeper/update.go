package keeper

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type updateFlags struct {
	Place      place  `embed:""`
	Commit     string `placeholder:"SHA" help:"The commit that was measured. Default: that of the results or of the job."`
	CommitTime string `placeholder:"RFC3339" help:"Its commit time. Default: that of the results, the job or git."`
	Sequence   *int64 `placeholder:"N" help:"Its position on the branch. Default: its first-parent depth, if the clone is not shallow."`
	Tag        string `placeholder:"TAG" help:"Record the run as this release, outside the branch's trend. Default: the tag of the results or of the job."`
	Pin        bool   `from:"CPERF_PIN" help:"Pin the run as well."`
	Keep       int    `from:"CPERF_KEEP" placeholder:"N" help:"Keep only the newest N runs of the branch. 0 keeps all."`
	KeepDays   int    `from:"CPERF_KEEP_DAYS" placeholder:"N" help:"Keep only the runs of commits within N days of the newest. 0 keeps all."`
	KeepTags   int    `from:"CPERF_KEEP_TAGS" placeholder:"N" help:"Keep only the newest N releases. 0 keeps all."`
	Page       string `placeholder:"FILE" help:"Then write the history page, from the first store."`
	Results    string `arg:"" help:"The results.json that k6-summarizer wrote."`
}

// maxKeepDays keeps the age within a time.Duration.
const maxKeepDays = 100_000

func update(ctx context.Context, p entry.Process, f updateFlags) error {
	if min(f.Keep, f.KeepDays, f.KeepTags) < 0 || f.Sequence != nil && *f.Sequence < 0 {
		return cli.BadInputf("--sequence, --keep, --keep-days and --keep-tags cannot be negative")
	}
	run, err := admit(ctx, p, f)
	if err != nil {
		return err
	}
	key := store.KeyOf(run)
	retention := store.Retention{Runs: f.Keep, Releases: f.KeepTags, Age: time.Duration(min(f.KeepDays, maxKeepDays)) * 24 * time.Hour}
	err = f.Place.inEachStore(p, func(s *store.Store) error {
		stored, added, err := s.Add(ctx, run)
		if err != nil {
			return err
		}
		if added {
			fmt.Fprintf(p.Stdout, "Recorded %s for %s in %s.\n", stored, key, s)
		} else {
			fmt.Fprintf(p.Stdout, "This run of %s for %s is already in %s.\n", stored, key, s)
		}
		if f.Pin {
			if err := pinEntry(ctx, p, s, key, stored); err != nil {
				return err
			}
		}
		dropped, err := s.Tidy(ctx, key, retention)
		if dropped > 0 {
			fmt.Fprintf(p.Stdout, "Retention dropped %s.\n", count(dropped, "run"))
		}
		if err != nil {
			cli.NewProgress(p).Warnf("the run is recorded, but %s was not tidied: %v", s, err)
		}
		return nil
	})
	if err != nil || f.Page == "" {
		return err
	}
	recorded := place{Store: f.Place.Store, Component: key.Component, Project: key.Project}
	return page(ctx, p, pageFlags{Selection: selection{Place: recorded}, Out: f.Page})
}

// admit returns the record of the results, or says why they may not enter.
func admit(ctx context.Context, p entry.Process, f updateFlags) (run artifact.HistoryRun, err error) {
	var results artifact.Results
	if err := artifact.Read(f.Results, &results); err != nil {
		return run, err
	}
	run = artifact.NewHistoryRun(&results)
	run.Tag = cmp.Or(f.Tag, run.Tag, p.Getenv("CI_COMMIT_TAG"))
	if reason := refusal(p, &results, run); reason != "" {
		return run, cli.BadInputf("%s is not recorded: %s", f.Results, reason)
	}
	for _, test := range results.Tests {
		if test.Variant == artifact.Head && run.Find(test.Name) == nil {
			cli.NewProgress(p).Warnf("%s is left out: %s", test.Name, whyUnusable(test))
		}
	}
	own := artifact.JobSubject(p.Getenv, "")
	run.PipelineID, run.Project = cmp.Or(run.PipelineID, own.PipelineID), cmp.Or(f.Place.Project, run.Project, own.Project)
	if run.Component = cmp.Or(f.Place.Component, run.Component, own.Component); run.Component == "" {
		run.Component = repositoryName(ctx)
	}
	return run, locate(ctx, p, f, &run)
}

func refusal(p entry.Process, results *artifact.Results, run artifact.HistoryRun) string {
	const rule = ", and only runs of the default branch and of tags make a baseline"
	branch, defaultBranch := cmp.Or(p.Getenv("CI_COMMIT_BRANCH"), run.Branch), p.Getenv("CI_DEFAULT_BRANCH")
	switch {
	case run.MergeRequest != 0:
		return fmt.Sprintf("it is from merge request !%d", run.MergeRequest) + rule
	case p.Getenv("CI_MERGE_REQUEST_IID")+p.Getenv("CI_MERGE_REQUEST_ID") != "", p.Getenv("CI_PIPELINE_SOURCE") == "merge_request_event":
		return "this job is in a merge request's pipeline" + rule
	case run.Tag == "" && branch != "" && defaultBranch != "" && branch != defaultBranch:
		return fmt.Sprintf("it is from the branch %q", branch) + rule
	case results.Partial() != "":
		return results.Partial() + "; record what k6-summarizer merged from all shards"
	case len(run.Tests) > 0:
		return ""
	}
	reason, _, _ := strings.Cut(results.Failure, "\n")
	for _, test := range results.Tests {
		if test.Variant == artifact.Head && reason == "" {
			reason = test.Name + ": " + whyUnusable(test)
		}
	}
	return fmt.Sprintf("the run measured nothing (%s)", cmp.Or(reason, "it holds no test"))
}

func whyUnusable(test artifact.Test) string {
	if test.NotMeasured == "" && test.SuccessRate != nil && *test.SuccessRate <= 0 {
		return "no request succeeded"
	}
	return cmp.Or(test.NotMeasured, "it has no figures")
}

// repositoryName names a component as cperf run would. Outside a repository the
// name must not depend on the folder that the command is run in.
func repositoryName(ctx context.Context) string {
	if top, ok := git.Toplevel(ctx, "."); ok {
		return filepath.Base(top)
	}
	return "default"
}

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]{1,64}$`)

// locate gives a run its commit and that commit's position.
func locate(ctx context.Context, p entry.Process, f updateFlags, run *artifact.HistoryRun) error {
	measured := run.Subject
	ref := cmp.Or(f.Commit, measured.Commit, p.Getenv("CI_COMMIT_SHA"))
	if ref == "" {
		return cli.BadInputf("%s names no commit; give --commit SHA, or --commit HEAD", f.Results)
	}
	sha, when, unknown := git.Commit(ctx, ".", ref)
	if unknown != nil {
		if sha = strings.ToLower(ref); !hexadecimal.MatchString(ref) {
			return cli.BadInputf("the commit %q is not a SHA, nor anything that git knows here; give --commit SHA", ref)
		}
	}
	run.Commit, run.CommitTime, run.Sequence = sha, when, f.Sequence
	if same := (store.Entry{Commit: sha}).Is(measured.Commit); same && !measured.CommitTime.IsZero() {
		run.CommitTime = measured.CommitTime
	} else if !same && measured.Commit != "" {
		cli.NewProgress(p).Warnf("%s says that it measured %.8s; it is recorded as %.8s", f.Results, measured.Commit, sha)
	}
	stamp := f.CommitTime
	if stamp == "" && run.CommitTime.IsZero() && sha == p.Getenv("CI_COMMIT_SHA") {
		stamp = p.Getenv("CI_COMMIT_TIMESTAMP")
	}
	if stamp != "" || run.CommitTime.IsZero() {
		parsed, err := time.Parse(time.RFC3339, stamp)
		if err != nil || parsed.Year() < 1970 || parsed.Year() > store.LastYear {
			return cli.BadInputf("%q is not a time for the commit %.8s; give --commit-time as in 2026-01-31T09:30:00Z", stamp, sha)
		}
		run.CommitTime = parsed.UTC()
	}
	if run.Sequence == nil && unknown == nil {
		if depth := git.Depth(ctx, ".", sha); depth > 0 {
			run.Sequence = &depth
		}
	}
	return nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
