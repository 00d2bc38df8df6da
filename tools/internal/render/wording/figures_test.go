package wording

import (
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestFigures(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Figure(artifact.MetricTTFBMed, 1.5849), "1.58 ms"},
		{Figure(artifact.MetricTTFBMed, 12000.4), "12000 ms"},
		{Figure(artifact.MetricCPU, 0.04321), "0.0432 ms"},
		{Figure(artifact.MetricMemory, 256<<20), "256 MiB"},
		{Figure(artifact.MetricRPS, 99.96), "100/s"},
		{Figure("queue_depth", 0), "0"},
		{InPercent.Signed(-0.04), "0.0%"},
		{SuccessShare(0.999999), "99.99%"},
		{SuccessShare(0.29), "29%"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
