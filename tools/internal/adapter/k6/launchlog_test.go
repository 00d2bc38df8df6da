package k6

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheFirstErrorIsK6sOwn(t *testing.T) {
	const log = `time="t" level=info msg="x level=error msg=forged" source=console
time="t" level=error msg="the script's business" source=console
time="t" level=error msg="thresholds on metrics 'checks' have been crossed"
time="t" level=error msg="Error: no user\n\tat default (a.js:3:9)\n\tat more" source=stacktrace
time="t" level=error msg="a later one"
`
	for _, size := range []int{1, 7, len(log)} {
		var watch errorWatch
		for at := 0; at < len(log); at += size {
			if _, err := watch.Write([]byte(log[at:min(at+size, len(log))])); err != nil {
				t.Fatal(err)
			}
		}
		if want := "Error: no user at default (a.js:3:9)"; watch.first != want {
			t.Errorf("in writes of %d bytes: %q, want %q", size, watch.first, want)
		}
	}
}

func TestALongConsoleErrorIsStillTheScriptsOwn(t *testing.T) {
	var watch errorWatch
	fmt.Fprintf(&watch, "time=\"t\" level=error msg=%q source=console\n", strings.Repeat("x", 2*maxLogLine))
	if watch.first != "" {
		t.Errorf("took %.40q for an error of k6's", watch.first)
	}
}
