package summarizer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"k6-summarizer": func() { entry.Run(Main) }})
}

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}

func TestAnotherKindOfFileIsBadInput(t *testing.T) {
	if result := testenv.Call(t, Main, nil, "--out", t.TempDir(), "summarizer.go"); result.Code != entry.ExitBadInput {
		t.Errorf("got %+v", result)
	}
}

func TestFilesAsK6WritesThem(t *testing.T) {
	for pattern, want := range map[string]string{
		"recorded/groups.*":           "3 requests, 0 bad, failed",
		"recorded/seconds.*":          "4 requests, 2 bad, failed",
		"recorded/dropped.*":          "1 requests, 0 bad, 4 dropped, passed",
		"recorded/aborted.*":          "2 requests, 0 bad, passed", // no file records an abort
		"recorded/iteration-throws.*": "not measured, failed",
		"recorded/setup-throws.*":     "not measured, failed",
		// Written after the format of 2020, which counts no failures and may put a threshold on the wrong metric.
		"old-export.json": "12 requests, failed",
	} {
		files, err := filepath.Glob(filepath.Join("testdata", pattern))
		if len(files) == 0 {
			t.Errorf("no file matches %s (%v)", pattern, err)
		}
		for _, name := range files {
			out := t.TempDir()
			result := testenv.Call(t, Main, nil, "--out", out, name)
			path := filepath.Join(out, artifact.ResultsFile)
			var results artifact.Results
			if err := artifact.Read(path, &results); err != nil || result.Code != 0 {
				t.Fatalf("%s: %v, %+v", name, err, result)
			}
			if got := gist(&results.Tests[0]); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			if text, _ := os.ReadFile(path); strings.Contains(string(text), "dummy-token") {
				t.Errorf("%s: setup_data was copied", name)
			}
		}
	}
}

func gist(test *artifact.Test) (text string) {
	if test.Requests != nil {
		text += fmt.Sprintf("%d requests, ", *test.Requests)
	}
	if test.SuccessRate != nil {
		text += fmt.Sprintf("%.0f bad, ", (1-*test.SuccessRate)*float64(*test.Requests))
	}
	if test.DroppedIterations != nil {
		text += fmt.Sprintf("%d dropped, ", *test.DroppedIterations)
	}
	if test.NotMeasured != "" {
		text += "not measured, "
	}
	return text + map[bool]string{true: "passed", false: "failed"}[test.Passed]
}
