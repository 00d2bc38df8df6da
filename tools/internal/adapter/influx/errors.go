package influx

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// The kinds of Error, for errors.Is.
var (
	ErrNoBucket    = errors.New("the bucket does not exist")
	ErrRefused     = errors.New("the token is missing, wrong or not allowed to do this")
	ErrUnavailable = errors.New("the server is down or busy")
)

// Error is a request that failed.
type Error struct {
	URL string
	// Status is the HTTP status, or 0 if no whole answer came.
	Status  int
	Message string

	retryAfter time.Duration
}

const shownMessageBytes = 400

// A bare 404 is a wrong address, and must not pass for a bucket that is yet to be made.
var noBucket = regexp.MustCompile(`(?i)\b(database|retention policy|bucket( ".*")?) not found|no dbrp mapping`)

// Is reports whether the failure is of one of the kinds above.
func (e *Error) Is(kind error) bool {
	refused := e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
	missing := !refused && e.Status != http.StatusBadRequest && noBucket.MatchString(e.Message)
	retryable := e.Status == 0 || e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests || e.Status >= http.StatusInternalServerError
	return map[error]bool{ErrRefused: refused, ErrNoBucket: missing, ErrUnavailable: retryable && !missing}[kind]
}

func (e *Error) Error() string {
	message := shorten(e.Message)
	switch {
	case e.Status == 0:
		return fmt.Sprintf("InfluxDB at %s cannot be reached: %s", e.URL, message)
	case e.Is(ErrRefused):
		return fmt.Sprintf("InfluxDB at %s refused (%d): %s; check %s and what it may do", e.URL, e.Status, message, TokenVariable)
	case e.Status == http.StatusOK:
		return fmt.Sprintf("InfluxDB at %s answered: %s", e.URL, message)
	}
	return fmt.Sprintf("InfluxDB at %s answered %d: %s", e.URL, e.Status, message)
}

// shorten makes one printable line of what a server said.
func shorten(message string) string {
	message = strings.Join(strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(message) > shownMessageBytes {
		return strings.ToValidUTF8(message[:shownMessageBytes], "") + "…"
	}
	return message
}

// transport turns every failure into an Error. The library would lose the
// message of InfluxDB 3, and the status of its bucket calls.
type transport struct {
	url, token string
	client     *http.Client
}

func (t transport) Do(request *http.Request) (*http.Response, error) {
	response, err := t.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, &Error{URL: t.url, Message: failure.Err.Error()}
	}
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	message := cmp.Or(messageOf(response), http.StatusText(response.StatusCode))
	if response.StatusCode < http.StatusBadRequest {
		message = "a redirect, which is not followed; give the server's final address"
	}
	if t.token != "" {
		message = strings.ReplaceAll(message, t.token, secret.Masked)
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // 0 leaves the usual pause
	return nil, &Error{URL: t.url, Status: response.StatusCode, Message: message, retryAfter: time.Duration(seconds) * time.Second}
}

func messageOf(response *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 2*batchBytes)) // the status says enough without it
	var reply struct {
		Message, Error string
		Data           json.RawMessage
	}
	if json.Unmarshal(body, &reply) != nil {
		return strings.TrimSpace(string(body))
	}
	if string(reply.Data) == "null" {
		reply.Data = nil
	}
	return strings.TrimSpace(cmp.Or(reply.Message, reply.Error) + " " + string(reply.Data))
}
