package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpproxy"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// requestTimeout allows for the artifact.
const requestTimeout = 5 * time.Minute

// caFileVariable is set by the runner. A forwarded one is of no use to who cannot also choose the host or a proxy.
const caFileVariable = "CI_SERVER_TLS_CA_FILE"

// fetch leaves a record as soon as it knows whom to tell of a failure.
func (j *job) fetch(ctx context.Context) error {
	u, err := j.verify(ctx)
	if err != nil {
		return err
	}
	r := u.record()
	if name := j.Getenv(componentVariable); isComponentName(name) {
		r.Component = name
	}
	err = j.receive(ctx, &u, &r)
	if err == nil {
		cli.NewProgress(j.Process).Infof("Fetched %s of %s at %.8s (%s).", r.Component, r.Project, r.Commit, u.job.Ref)
	}
	return errors.Join(err, j.writeRecord(r))
}

func isComponentName(name string) bool {
	return name != "" && len(name) <= 255 && !strings.ContainsFunc(name, unicode.IsControl)
}

func (j *job) receive(ctx context.Context, u *upstream, r *record) error {
	if err := j.download(ctx, u); err != nil {
		return errors.Join(err, os.RemoveAll(j.path(fetchJob, archiveFile)))
	}
	w, err := j.unpack()
	if err != nil {
		return errors.Join(err, os.RemoveAll(j.path(fetchJob, archiveFile)))
	}
	if r.Blocking, r.URLTarget = w.Blocking, w.URLTarget; isComponentName(w.Component) {
		r.Component = w.Component
	}
	if w.Failure != "" {
		return cli.BadInputf("%.*s", maxReasonBytes, w.Failure)
	}
	return u.locate(ctx, r, w.Base)
}

// client reaches the policy's GitLab by the policy's route, whatever the variables say.
func (j *job) client(jobToken bool) (*gitlab.Client, error) {
	set := j.policy.Variables
	proxy := (&httpproxy.Config{HTTPProxy: set["HTTP_PROXY"], HTTPSProxy: set["HTTPS_PROXY"], NoProxy: set["NO_PROXY"]}).ProxyFunc()
	config := gitlab.Config{
		APIURL: j.policy.APIURL, Token: j.Getenv(gitlab.TokenVariable), CAFile: j.Getenv(caFileVariable), Timeout: requestTimeout,
		Proxy: func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
	}
	if jobToken {
		config.Token, config.JobToken = j.Getenv("CI_JOB_TOKEN"), true
	}
	return gitlab.New(config)
}

func (j *job) download(ctx context.Context, u *upstream) error {
	limit := int64(j.policy.MaxArtifactMB) << 20
	job := fmt.Sprintf("job %d (%s)", u.job.ID, u.job.Name)
	tooLarge := cli.BadInputf("the artifact of %s is larger than %d MB; leave files out with .dockerignore, or raise max_artifact_mb in %s",
		job, j.policy.MaxArtifactMB, j.policy.file)
	switch expiry := u.job.ArtifactsExpire; {
	case u.job.Archive == nil && expiry != nil && expiry.Before(time.Now()):
		return fmt.Errorf("the artifact of %s expired on %s; run that job again and then the trigger, or raise its artifacts:expire_in",
			job, expiry.UTC().Format(time.DateOnly))
	case u.job.Archive == nil:
		return cli.BadInputf("%s has no artifact; list the test folder under its artifacts:paths, or run it again if its artifact was deleted", job)
	case u.job.Archive.Size > limit:
		return tooLarge
	}
	byJob := j.policy.FetchWith == byJobToken
	client, err := j.client(byJob)
	if err = cmp.Or(err, os.MkdirAll(j.path(fetchJob), 0o755)); err != nil {
		return err
	}
	file, err := os.Create(j.path(fetchJob, archiveFile))
	if err != nil {
		return err
	}
	switch err = errors.Join(client.DownloadArtifacts(ctx, u.project.ID, u.job.ID, file, limit), file.Close()); {
	case errors.Is(err, gitlab.ErrTooLarge):
		return tooLarge
	case !gitlab.IsRefused(err):
		return err
	case !byJob:
		return fmt.Errorf("the bot may not download the artifact of %s; give it the role that the job's artifacts:access asks for, at least Reporter, in %s", job, u.project.Path)
	}
	allowlist := fmt.Sprintf("add the central project under Settings > CI/CD > Job token permissions of %s", u.project.Path)
	if gitlab.IsNotFound(err) {
		return fmt.Errorf("GitLab hides the artifact of %s from a job token, as it does below the Premium tier; set fetch_with: %s in %s, or on Premium %s",
			job, byBotToken, j.policy.file, allowlist)
	}
	return fmt.Errorf("the job token allowlist refused the artifact of %s; %s", job, allowlist)
}
