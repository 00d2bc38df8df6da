package commenter

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func FuzzMarker(f *testing.F) {
	f.Add("api", int64(7), "text")
	f.Add("--> \n/merge", int64(0), "<!-- cperf component=00 pipeline=9 job=9 time=9 -->")
	process := entry.Process{LookupEnv: func(string) (string, bool) { return "", false }}
	f.Fuzz(func(t *testing.T, component string, pipeline int64, text string) {
		want := newMarker(process, component, &artifact.Verdict{Subject: artifact.Subject{PipelineID: pipeline}})
		if got, ok := parseMarker(want.String() + "\n\n" + text); !ok || got != want || strings.Count(want.String(), "-->") != 1 {
			t.Errorf("wrote %v, read %v (%t)", want, got, ok)
		}
		if got, ok := parseMarker("quoted: " + text + "\n" + want.String()); ok {
			t.Errorf("found %v after the start of the note", got)
		}
	})
}
