package gitlab

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	api "github.com/xanzy/go-gitlab"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const urlRemedy = "check that the API URL is GitLab's own, final address, ending in /api/v4"

// Error is a request that failed. Its text never holds the token.
type Error struct {
	// Status is the HTTP status of GitLab's refusal; 0 means no usable reply.
	Status int

	action, cause, remedy string
	retryable             bool
	retryAfter            string
}

func (e *Error) Error() string {
	return fmt.Sprintf("could not %s: %s; %s", e.action, e.cause, e.remedy)
}

// IsNotFound reports whether GitLab answered 404, which it also does for what
// the token may not see.
func IsNotFound(err error) bool { return Status(err) == http.StatusNotFound }

// Status returns the HTTP status behind an error, or 0 if GitLab did not answer.
func Status(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

func (c *Client) explain(action string, response *api.Response, err error) *Error {
	var failure *Error
	if response != nil && response.StatusCode >= http.StatusMultipleChoices {
		failure = refusal(response.Response, err)
	} else {
		failure = noReply(err)
	}
	failure.action = action
	// Masking comes first, as the cut could leave a part of the token.
	cause := strings.ReplaceAll(failure.cause, c.token, "[masked]")
	failure.cause = fmt.Sprintf("%.400s", strings.Join(strings.Fields(cause), " "))
	return failure
}

func refusal(response *http.Response, err error) *Error {
	status := response.StatusCode
	failure := &Error{
		Status:     status,
		cause:      fmt.Sprintf("%s answered %d %s", response.Request.URL.Host, status, http.StatusText(status)),
		retryAfter: response.Header.Get("Retry-After"),
	}
	if reply, ok := errors.AsType[*api.ErrorResponse](err); ok && json.Valid(reply.Body) {
		failure.cause += " " + reply.Message
	}
	switch {
	case status == http.StatusUnauthorized:
		failure.remedy = "set " + TokenVariable + " to an access token of this GitLab that has not expired or been revoked (a job token will not do)"
	case status == http.StatusForbidden:
		failure.remedy = "give the token in " + TokenVariable + " the api scope and at least the Reporter role in the project"
	case status == http.StatusNotFound:
		failure.remedy = "check the API URL and the ids, and that the user of " + TokenVariable + " is a member of the project"
	case status == http.StatusTooManyRequests:
		failure.retryable, failure.remedy = true, "retry the job once the rate limit has passed"
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.retryable, failure.remedy = true, "retry the job once GitLab is well"
	case status == http.StatusMethodNotAllowed:
		failure.remedy = "if the project was moved or renamed, name it by its numeric id"
	case status < http.StatusBadRequest:
		failure.remedy = urlRemedy
	default:
		failure.remedy = "the same request would be refused again"
	}
	return failure
}

func noReply(err error) *Error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, otherJSON := errors.AsType[*json.UnmarshalTypeError](err)
	_, tooLarge := errors.AsType[bounded.Error](err)
	switch {
	case tooLarge:
		return &Error{cause: "the reply is " + err.Error(), remedy: urlRemedy}
	case errors.Is(err, errTooManyPages):
		return &Error{cause: err.Error(), remedy: "delete old entries, or use another project"}
	case untrusted:
		return &Error{cause: err.Error(), remedy: "point CI_SERVER_TLS_CA_FILE at the certificate of GitLab's authority"}
	case notJSON, otherJSON:
		return &Error{cause: "the reply is not from GitLab's API", remedy: urlRemedy}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{cause: "no reply in time: " + err.Error(), remedy: "check that GitLab can be reached from here", retryable: true}
	case errors.Is(err, errRedirect):
		return &Error{cause: err.Error(), remedy: urlRemedy}
	}
	return &Error{cause: err.Error(), remedy: "check that GitLab can be reached from here", retryable: true}
}
