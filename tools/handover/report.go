package handover

import (
	"cmp"
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// A job's allow_failure cannot depend on what an artifact says, so these tell the template.
const (
	exitNoNote       = 4
	exitBlockingGate = 5
)

// report takes figures and reasons from the jobs that ran the merge request's
// files. Whose they are, and where they go, it takes from the sealed record.
func (j *job) report(ctx context.Context) error {
	r, err := j.readRecord()
	if err != nil {
		return err
	}
	if !hmac.Equal(r.Seal, j.sealOf(r)) {
		return fmt.Errorf("%s or %s is not as the fetch job left it, or the bot's token has changed since; trigger the pipeline again", recordFile, j.policy.file)
	}
	results := j.results()
	results.Subject = r.Subject
	results.JobURL = j.ownURL("CI_PIPELINE_URL")
	file, verdict := j.path(reportJob, artifact.ResultsFile), j.path(reportJob, artifact.VerdictFile)
	if err := artifact.Write(file, results); err != nil {
		return err
	}
	args := append(j.history(ctx, r, results), file)
	if job := j.ownURL("CI_JOB_URL"); job != "" {
		args = append(args, "--report-url="+job+"/artifacts/file/"+filepath.Base(j.out)+"/"+reportJob+"/"+artifact.ReportFile)
	}
	gate := j.step(ctx, variables{"CI_MERGE_REQUEST_LABELS": strings.Join(r.Labels, ",")}, "perf-judge", args...)
	if r.Blocking && entry.ExitCode(gate) == entry.ExitGate {
		gate = entry.WithExitCode(exitBlockingGate, gate)
	}
	var noNote error
	for _, iid := range r.MergeRequests {
		noNote = errors.Join(noNote, j.step(ctx, j.asBot(), "mr-commenter",
			"--report-missing", "--component="+r.Component, "--project="+strconv.Itoa(r.TargetID), "--merge-request="+strconv.Itoa(iid), verdict))
	}
	if len(results.Tests) > 0 {
		j.store(ctx, r, file, verdict)
	}
	// A judge that was killed has no code of its own, and must not get the note's, which is tolerated.
	return errors.Join(entry.WithExitCode(entry.ExitCode(gate), gate), entry.WithExitCode(exitNoNote, noNote))
}

func (j *job) asBot() variables {
	return variables{"CI_API_V4_URL": j.policy.APIURL}.with(j.Process, gitlab.TokenVariable, influx.TokenVariable, caFileVariable)
}

// results returns the run's results, or else the reason of the first job that failed.
func (j *job) results() *artifact.Results {
	results := &artifact.Results{}
	err := plainFiles(j.out)
	reason := ""
	if err == nil {
		for _, name := range []string{fetchJob, validateJob, provisionJob, runJob} {
			text, _ := textfile.Read(j.path(name, failureFile), 4*maxReasonBytes) // most jobs leave none
			reason = cmp.Or(reason, string(text))
		}
		if _, missing := os.Stat(j.path(runJob, artifact.ResultsFile)); missing != nil {
			err = errors.New("a job of the central pipeline was killed, or timed out; see its log")
		} else {
			err = artifact.Read(j.path(runJob, artifact.ResultsFile), results)
		}
	}
	if err != nil {
		return &artifact.Results{Time: time.Now().UTC(), Tests: []artifact.Test{}, Failure: cmp.Or(reason, err.Error())}
	}
	results.Failure = cmp.Or(results.Failure, reason)
	return results
}

// plainFiles refuses links, through which this job would read its own secrets out.
func plainFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !entry.Type().IsRegular() {
			return fmt.Errorf("the artifact %q is not a plain file, so none was read", strings.TrimPrefix(path, dir+"/"))
		}
		return err
	})
}

// ownURL returns a variable's address if it is on the policy's GitLab, since the bot will link to it.
func (j *job) ownURL(name string) string {
	address, err := url.Parse(j.Getenv(name))
	api, apiErr := url.Parse(j.policy.APIURL)
	if err != nil || apiErr != nil || address.Scheme != api.Scheme || address.Host != api.Host {
		return ""
	}
	return address.String()
}

// history returns perf-judge's flags for the baseline, or for why there is none.
func (j *job) history(ctx context.Context, r record, results *artifact.Results) []string {
	if j.policy.Store == "" || len(results.Tests) == 0 || len(r.Line) == 0 {
		return nil
	}
	baseline := j.path(reportJob, artifact.BaselineFile)
	// baseline-keeper asks the repository that it runs in for a commit's ancestors.
	err := git.StandIn(ctx, j.scratch, r.Line, "")
	if err == nil {
		err = j.keeper(ctx, "get", "--project="+r.Target, "--component="+r.Component, "--at="+r.Line[0].SHA, "--out="+baseline)
	}
	if err != nil {
		return []string{"--baseline-error=" + err.Error()}
	}
	return []string{"--baseline=" + baseline}
}

func (j *job) keeper(ctx context.Context, args ...string) error {
	env := j.asBot()
	env["CPERF_STORE"] = j.policy.Store
	return j.step(ctx, env, "baseline-keeper", args...)
}

// store only warns: a database that is down changes no verdict.
func (j *job) store(ctx context.Context, r record, results, verdict string) {
	progress := cli.NewProgress(j.Process)
	if j.policy.Store != "" && len(r.MergeRequests) == 0 && (r.Tag != "" || r.Branch == r.DefaultBranch) {
		if err := j.keeper(ctx, "update", "--page="+j.path(reportJob, artifact.HistoryFile), results); err != nil {
			progress.Warnf("the baseline was not updated: %v", err)
		}
	}
	if j.policy.Variables["CPERF_INFLUX_URL"] == "" {
		return
	}
	args := []string{"--verdict=" + verdict, results}
	if dir := j.path(runJob, artifact.RunDir); staysInside(dir) {
		args = append(args, "--run="+dir)
	}
	if err := j.step(ctx, variables{}.with(j.Process, influx.TokenVariable), "influx-writer", args...); err != nil {
		progress.Warnf("InfluxDB did not get this run: %v", err)
	}
}

// staysInside reports whether a run's index names only files of its own folder.
func staysInside(dir string) bool {
	var run artifact.Run
	if artifact.Read(filepath.Join(dir, artifact.RunFile), &run) != nil {
		return false
	}
	var names []string
	for _, test := range run.Tests {
		for _, launch := range test.Launches {
			names = append(append(names, launch.Samples...), launch.Resources, launch.Log)
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool { return name != "" && !filepath.IsLocal(name) })
}
