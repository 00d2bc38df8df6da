package gitlab

import (
	"fmt"
	"net/http"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const (
	// A page holds 100 notes, and a note up to a million characters.
	maxReplyBytes  = 128 << 20
	maxPages       = 2000
	maxCAFileBytes = 16 << 20
)

var errTooManyPages = fmt.Errorf("the list has more than the limit of %d pages", maxPages)

// ownLimit marks the context of a download that goes to a file, under its caller's limit.
type ownLimit struct{}

// limitedReplies limits every other reply.
type limitedReplies struct{ transport http.RoundTripper }

func (l limitedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Context().Value(ownLimit{}) != nil {
		return l.transport.RoundTrip(request)
	}
	return bounded.Replies{Transport: l.transport, Limit: maxReplyBytes}.RoundTrip(request)
}
