package gce

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/googleapi"
)

// The failures that another zone or another input may cure. Test with errors.Is.
var (
	ErrExhausted = errors.New("the zone has no capacity")
	ErrQuota     = errors.New("a quota is used up")
	ErrInvalid   = errors.New("the request is invalid")
	ErrForbidden = errors.New("a permission is missing")
	ErrLost      = errors.New("it was preempted, stopped or deleted while it started")
)

// refusal is Compute Engine's own "no", whether it came as an HTTP status or
// inside a finished operation.
type refusal struct {
	status          int
	reason, message string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%s (%s)", r.message, strings.TrimSpace(fmt.Sprint(r.status, " ", r.reason)))
}

func (r *refusal) Is(target error) bool {
	switch {
	case r.says("zoneResourcePoolExhausted"):
		return target == ErrExhausted
	case r.says("quotaExceeded"):
		return target == ErrQuota
	case r.says("rateLimitExceeded"), r.says("resourceNotReady"):
		return false
	case r.status == http.StatusBadRequest:
		return target == ErrInvalid
	}
	return r.status == http.StatusForbidden && target == ErrForbidden
}

// says matches both spellings of a reason, quotaExceeded and QUOTA_EXCEEDED,
// and longer forms such as ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS.
func (r *refusal) says(reason string) bool {
	return strings.Contains(strings.ToLower(strings.ReplaceAll(r.reason, "_", "")), strings.ToLower(reason))
}

// plain turns the SDK's error for an HTTP status into a refusal.
func plain(err error) error {
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return err
	}
	r := &refusal{status: reply.Code, message: reply.Message}
	if r.message == "" {
		r.message = http.StatusText(reply.Code)
	}
	if len(reply.Errors) > 0 {
		r.reason = reply.Errors[0].Reason
	}
	return r
}

// outcome reads a finished operation. The SDK takes one that has errors but no
// HTTP status for a success.
func outcome(op *computepb.Operation) error {
	status := int(op.GetHttpErrorStatusCode())
	if all := op.GetError().GetErrors(); len(all) > 0 {
		return &refusal{status: status, reason: all[0].GetCode(), message: all[0].GetMessage()}
	}
	if status >= http.StatusMultipleChoices {
		return &refusal{status: status, message: op.GetHttpErrorMessage()}
	}
	return nil
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

func hasReason(err error, reason string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.says(reason)
}

// inDoubt reports whether a request that failed may have taken effect.
func inDoubt(err error) bool {
	r, answered := errors.AsType[*refusal](err)
	return err != nil && (!answered || r.status >= http.StatusInternalServerError)
}

// transient reports whether the same request may succeed in a moment.
func transient(err error) bool {
	return inDoubt(err) || hasStatus(err, http.StatusTooManyRequests) || hasReason(err, "rateLimitExceeded") || errors.Is(err, ErrQuota)
}
