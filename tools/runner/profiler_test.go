package runner

import (
	"testing"
	"time"
)

func TestAServiceWithLittleWorkIsProfiledForLonger(t *testing.T) {
	for _, c := range []struct {
		name        string
		busyCores   float64
		spent, want time.Duration
	}{
		{"busy", 0.5, 0, 5 * time.Second},
		{"lightly loaded", 0.125, 0, 8 * time.Second},
		{"nearly idle", 0.01, 0, 10 * time.Second},
		{"use unknown", 0, 0, 10 * time.Second},
		{"after a short count of calls", 0.01, 3200 * time.Millisecond, 7 * time.Second},
		{"after a long count of calls", 0.01, 12 * time.Second, 5 * time.Second},
	} {
		if got := profileLength(c.busyCores, c.spent); got != c.want {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}
