package gitlab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"

	api "github.com/xanzy/go-gitlab"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const traceChunkBytes = 1 << 20

// GitLab fails a job that needs a feature which its runner does not claim.
var runnerFeatures = map[string]bool{
	"upload_multiple_artifacts": true, "refspecs": true, "artifacts_exclude": true,
	"multi_build_steps": true, "return_exit_code": true, "fallback_cache_keys": true,
}

// Assignment is a job that a runner has started. Its script and variables are never read.
type Assignment struct {
	ID int

	client *Client
	token  string
}

// NextJob starts whichever matching job GitLab chooses, or returns nil if there
// is none just now. If a reply is lost, its job stays running for nobody.
func (r Runner) NextJob(ctx context.Context) (*Assignment, error) {
	var job struct {
		ID    int
		Token string
	}
	info := map[string]any{"name": "cperf", "version": cli.Version(), "features": runnerFeatures}
	_, err := r.client.speak(ctx, message{
		action: "ask for a job", method: http.MethodPost, path: "jobs/request", token: r.token,
		fields: map[string]any{"token": r.token, "info": info}, into: &job,
	})
	if Status(err) == http.StatusConflict || err == nil && job.ID == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &Assignment{job.ID, r.client, job.Token}, nil
}

// SendTrace uploads the job's whole log.
func (a *Assignment) SendTrace(ctx context.Context, trace []byte) error {
	for start := 0; start < len(trace); {
		end := min(start+traceChunkBytes, len(trace))
		header, err := a.client.speak(ctx, message{
			action: fmt.Sprintf("send the trace of job %d", a.ID), method: http.MethodPatch, path: fmt.Sprintf("jobs/%d/trace", a.ID), token: a.token,
			header: http.Header{"Job-Token": {a.token}, "Content-Type": {"text/plain"}, "Content-Range": {fmt.Sprintf("%d-%d", start, end-1)}},
			body:   [][]byte{trace[start:end]},
		})
		// A part that is sent again after a lost reply is refused, as GitLab has it.
		repeated := Status(err) == http.StatusRequestedRangeNotSatisfiable && header.Get("Range") == "0-"+strconv.Itoa(end)
		if err != nil && !repeated {
			return err
		}
		start = end
	}
	return nil
}

// SendArtifacts uploads a zip as the job's archive, which does not expire.
func (a *Assignment) SendArtifacts(ctx context.Context, archive []byte) error {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_, err := form.CreateFormFile("file", "artifacts.zip")
	head := frame.Len()
	if err = errors.Join(err, form.Close()); err != nil {
		return err
	}
	_, err = a.client.speak(ctx, message{
		action: fmt.Sprintf("send the artifacts of job %d", a.ID), method: http.MethodPost, token: a.token,
		path:   fmt.Sprintf("jobs/%d/artifacts?artifact_type=archive&artifact_format=zip&expire_in=never", a.ID),
		header: http.Header{"Job-Token": {a.token}, "Content-Type": {form.FormDataContentType()}},
		body:   [][]byte{frame.Bytes()[:head], archive, frame.Bytes()[head:]},
	})
	return err
}

// Succeed ends the job. Its trace and artifacts must have been sent.
func (a *Assignment) Succeed(ctx context.Context) error {
	return a.finish(ctx, map[string]any{"token": a.token, "state": "success"})
}

// Decline fails the job as one that its runner could not start.
func (a *Assignment) Decline(ctx context.Context) error {
	return a.finish(ctx, map[string]any{"token": a.token, "state": "failed", "failure_reason": "runner_system_failure"})
}

func (a *Assignment) finish(ctx context.Context, fields map[string]any) error {
	header, err := a.client.speak(ctx, message{
		action: fmt.Sprintf("finish job %d", a.ID), method: http.MethodPut, path: fmt.Sprintf("jobs/%d", a.ID), token: a.token, fields: fields,
	})
	if Status(err) == http.StatusForbidden && header.Get("Job-Status") == fields["state"] {
		return nil // an attempt whose reply was lost has done it
	}
	return err
}

// message is one request of the runner protocol, which go-gitlab does not speak.
type message struct {
	action, method, path string
	// token is the runner's or the job's. The access token is not sent.
	token  string
	header http.Header
	// Either fields, sent as JSON, or the parts of body are the content.
	fields map[string]any
	body   [][]byte
	// into takes the JSON of a 201.
	into any
}

// speak sends a message, again after a passing fault, and returns the last reply's header.
func (c *Client) speak(ctx context.Context, m message) (header http.Header, err error) {
	if m.fields != nil {
		content, err := json.Marshal(m.fields)
		if err != nil {
			return nil, err
		}
		m.body, m.header = [][]byte{content}, http.Header{"Content-Type": {"application/json"}}
	}
	header, err = read(ctx, &Client{token: m.token}, m.action, func(api.RequestOptionFunc) (http.Header, *api.Response, error) {
		return c.exchange(ctx, m)
	})
	if failure, ok := errors.AsType[*Error](err); ok {
		switch failure.Status {
		case http.StatusForbidden, http.StatusNotFound:
			failure.remedy = "somebody may have cancelled the job or removed the runner, so try again"
		case http.StatusRequestEntityTooLarge:
			failure.remedy = "choose a size within the instance's limit"
		}
	}
	return header, err
}

func (c *Client) exchange(ctx context.Context, m message) (http.Header, *api.Response, error) {
	var parts []io.Reader
	var length int64
	for _, part := range m.body {
		parts, length = append(parts, bytes.NewReader(part)), length+int64(len(part))
	}
	address := strings.TrimSuffix(c.api.BaseURL().String(), "/") + "/" + m.path
	request, err := http.NewRequestWithContext(ctx, m.method, address, io.MultiReader(parts...))
	if err != nil {
		return nil, nil, err
	}
	// Without GetBody no redirect takes the body, and the token in it, elsewhere.
	request.Header, request.ContentLength = m.header.Clone(), length
	request.Header.Set("User-Agent", c.api.UserAgent)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if err = api.CheckResponse(response); err == nil && m.into != nil && response.StatusCode == http.StatusCreated {
		err = json.NewDecoder(response.Body).Decode(m.into)
	}
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return response.Header, &api.Response{Response: response}, err
}
