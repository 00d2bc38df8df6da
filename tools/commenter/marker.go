package commenter

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const markerFormat = "<!-- cperf component=%s pipeline=%d job=%d time=%d -->"

// marker is a note's first line, which GitLab does not show. It holds only a
// digest and numbers, so no name can break it, and it counts only as the first
// line, so no quoted text can forge it. A number that is not known is 0.
type marker struct {
	component     string
	pipeline, job int64
	// time is the verdict's, in Unix seconds.
	time int64
}

func newMarker(p entry.Process, component string, verdict *artifact.Verdict) marker {
	digest := sha256.Sum256([]byte(component))
	own := artifact.JobSubject(p.Getenv, component)
	return marker{
		component: hex.EncodeToString(digest[:16]),
		pipeline:  cmp.Or(verdict.PipelineID, own.PipelineID),
		job:       cmp.Or(verdict.JobID, own.JobID),
		time:      max(verdict.Time.Unix(), 0),
	}
}

func parseMarker(body string) (m marker, ok bool) {
	line, _, _ := strings.Cut(body, "\n")
	_, err := fmt.Sscanf(line, markerFormat, &m.component, &m.pipeline, &m.job, &m.time)
	return m, err == nil && strings.TrimSpace(line) == m.String()
}

func (m marker) String() string {
	return fmt.Sprintf(markerFormat, m.component, m.pipeline, m.job, m.time)
}

// olderThan reports whether m's result is known to be superseded by other's.
// Within a pipeline the retry of a job wins. A lower job id alone does not make
// a later verdict older, because gitlab-ci-local draws its job ids at random.
func (m marker) olderThan(other marker) bool {
	if m.pipeline != other.pipeline {
		return m.pipeline != 0 && m.pipeline < other.pipeline
	}
	return m.job != 0 && m.job < other.job && m.time <= other.time
}
