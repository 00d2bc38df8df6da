package mrnote

import (
	"testing"
)

func TestASparklineShowsAStepAndFlattensNoise(t *testing.T) {
	for want, values := range map[string][]float64{"▁▁██": {100, 101, 200, 199}, "▁▂▁": {100, 103, 101}, "▁▁": {0, 0}} {
		if got := sparkline(values); got != want {
			t.Errorf("%v gave %s, want %s", values, got, want)
		}
	}
}
