package judging

import (
	"net/url"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// JobSubject is the subject as the job knows it. It stands in for that of unreadable results, so
// that the note still finds its merge request and its component.
func JobSubject(p entry.Process) artifact.Subject {
	return artifact.JobSubject(p.Getenv, p.Getenv("CPERF_COMPONENT"))
}

// withoutCredentials keeps a password in an address out of verdict.json. It is
// "" for what is no address.
func withoutCredentials(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}
