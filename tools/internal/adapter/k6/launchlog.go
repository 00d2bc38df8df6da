package k6

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxLogLine is how much of a line is searched for an error.
	maxLogLine = 16 << 10
	// endingBytes of a longer one are kept too, as they name its source.
	endingBytes = 64
)

// errorWatch finds the first error in k6's log. What the script prints with
// console.error is the script's business, and a crossed threshold is a result,
// unless it stopped the run.
type errorWatch struct {
	line  []byte
	first string
	// abort is the error of an aborted test, which need not be the first.
	abort string
	// liveFailed is set by an error of the live stream, which spoils no measurement.
	liveFailed bool
}

func (w *errorWatch) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		if w.line = append(w.line, part...); len(w.line) > maxLogLine+endingBytes {
			w.line = slices.Delete(w.line, maxLogLine, len(w.line)-endingBytes)
		}
		if ended {
			w.note(string(w.line))
			w.line = w.line[:0]
		}
		rest = after
	}
	return len(p), nil
}

func (w *errorWatch) note(line string) {
	switch message := loggedError(line); {
	case message == "":
	case strings.Contains(line, " output=InfluxDB"):
		w.liveFailed = true
	default:
		if w.first = cmp.Or(w.first, message); strings.HasPrefix(message, "test aborted") {
			w.abort = message
		}
	}
}

func loggedError(line string) string {
	before, message, found := strings.Cut(line, " level=error msg=")
	if !found || strings.Contains(before, " level=") || strings.HasSuffix(line, " source=console") {
		return ""
	}
	if quoted, err := strconv.QuotedPrefix(message); err == nil {
		message, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
	}
	if strings.HasPrefix(message, "thresholds on metrics") && !strings.Contains(message, "abortOnFail") {
		return ""
	}
	// The message and the innermost frame are enough to find the place.
	lines := strings.SplitN(strings.TrimSpace(message), "\n", 3)
	return strings.Join(strings.Fields(strings.Join(lines[:min(len(lines), 2)], " ")), " ")
}
