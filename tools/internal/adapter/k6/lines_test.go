package k6

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestSamplesAndSummaryArePartedHoweverTheyArrive(t *testing.T) {
	const (
		stream  = `{"type":"Metric","data":{},"metric":"m"}` + "\n" + `{"metric":"m","type":"Point"}` + "\n" + `{"type":"Point","metric":"m"}` + "\n"
		summary = "\n  TOTAL RESULTS\n" + `{"metrics":{}}`
	)
	rapid.Check(t, func(t *rapid.T) {
		var samples, log bytes.Buffer
		w := &lineWriter{take: splitSamples(&samples, false, func(lines []byte) error {
			_, err := log.Write(lines)
			return err
		})}
		for rest := []byte(stream + summary); len(rest) > 0; {
			n, err := w.Write(rest[:rapid.IntRange(1, len(rest)).Draw(t, "bytes")])
			if rest = rest[n:]; err != nil {
				t.Fatal(err)
			}
		}
		if err := w.flush(); err != nil || samples.String() != stream || log.String() != summary+"\n" {
			t.Fatalf("samples %q, log %q, error %v", &samples, &log, err)
		}
	})
}

func TestTheDefaultImageIsOfTheK6ThatTestsUse(t *testing.T) {
	pins, err := os.ReadFile(filepath.Join(testenv.Root(t), ".ci", "with-tools"))
	if _, version, _ := strings.Cut(DefaultImage, ":"); err != nil || !strings.Contains(string(pins), "k6) version="+version+" ") {
		t.Errorf("%s is not the version in .ci/with-tools (%v)", DefaultImage, err)
	}
}
