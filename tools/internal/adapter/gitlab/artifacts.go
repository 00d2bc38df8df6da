package gitlab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// Job is what GitLab says of a job.
type Job struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`
	// Ref is a branch, a tag, or refs/merge-requests/IID/ and then head, merge or train.
	Ref      string `json:"ref"`
	Tag      bool   `json:"tag"`
	Commit   Commit `json:"commit"`
	Pipeline struct {
		ID int64 `json:"id"`
	} `json:"pipeline"`
	// Archive is nil if the job has no artifacts, or no longer.
	Archive *struct {
		Size int64 `json:"size"`
	} `json:"artifacts_file"`
	ArtifactsExpire *time.Time `json:"artifacts_expire_at"`
}

// Job returns one job. A job token may not ask.
func (c *Client) Job(ctx context.Context, project, id int) (Job, error) {
	return get[Job](ctx, c, fmt.Sprintf("read job %d of project %d", id, project), fmt.Sprintf("projects/%d/jobs/%d", project, id), nil)
}

// ErrTooLarge ends a download that passes its limit.
var ErrTooLarge = errors.New("the archive is too large")

// DownloadArtifacts streams a job's archive into a file, up to a limit in bytes.
func (c *Client) DownloadArtifacts(ctx context.Context, project, job int, file *os.File, limit int64) error {
	var sink boundedWriter
	ctx = context.WithValue(ctx, ownLimit{}, true)
	_, err := read(ctx, c, fmt.Sprintf("download the artifacts of job %d", job), func(option api.RequestOptionFunc) (any, *api.Response, error) {
		path := fmt.Sprintf("projects/%d/jobs/%d/artifacts", project, job)
		request, err := c.api.NewRequest(http.MethodGet, path, nil, []api.RequestOptionFunc{option})
		if err = errors.Join(err, file.Truncate(0)); err != nil {
			return nil, nil, err
		}
		sink = boundedWriter{to: io.NewOffsetWriter(file, 0), left: limit}
		response, err := c.api.Do(request, &sink)
		if sink.left < 0 {
			err = nil // another attempt would not be smaller
		}
		return nil, response, err
	})
	if sink.left < 0 {
		return ErrTooLarge
	}
	return err
}

type boundedWriter struct {
	to   io.Writer
	left int64
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	if w.left -= int64(len(p)); w.left < 0 {
		return 0, ErrTooLarge
	}
	return w.to.Write(p)
}

// IsRefused reports whether GitLab denied a request for who sent it, or hid the answer.
func IsRefused(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden || failure.Status == http.StatusNotFound)
}
