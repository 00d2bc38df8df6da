package feedback

import (
	"fmt"
	"regexp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/slack"
)

// marker is the hidden line that says which message an issue or a comment
// copies. It counts only in what the token's own user wrote.
type marker struct {
	channel       string
	thread, stamp slack.Stamp
}

// A marker starts in the first column, which a message's text never does.
var markerLine = regexp.MustCompile(`(?m)^<!-- cperf:feedback (\w+)/([\d.]+)/([\d.]+) -->\s*$`)

func markerOf(m slack.Message) marker { return marker{m.Channel, m.Thread, m.Stamp} }

// on puts the marker before a text.
func (m marker) on(text string) string {
	return fmt.Sprintf("<!-- cperf:feedback %s/%s/%s -->\n\n%s", m.channel, m.thread, m.stamp, text)
}

// markerIn returns the zero value for a text without a marker.
func markerIn(text string) marker {
	match := markerLine.FindStringSubmatch(text)
	if match == nil {
		return marker{}
	}
	return marker{match[1], slack.Stamp(match[2]), slack.Stamp(match[3])}
}
