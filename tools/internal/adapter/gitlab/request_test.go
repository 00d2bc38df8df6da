package gitlab

import (
	"testing"
	"time"
)

func TestRetryAfterIsHonouredUpToACap(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"0":                             0,
		"17":                            17 * time.Second,
		"9999999999999":                 time.Minute,
		"Thu, 01 Jan 2026 12:00:30 GMT": 30 * time.Second,
		"Thu, 01 Jan 2026 11:00:00 GMT": 0,
		"Fri, 02 Jan 2026 12:00:00 GMT": time.Minute,
	} {
		if got := wait(1, header, now); got != want {
			t.Errorf("Retry-After %q: wait %v, want %v", header, got, want)
		}
	}
	for _, header := range []string{"", "-1", "soon"} {
		if got := wait(3, header, now); got < time.Second || got > 1250*time.Millisecond {
			t.Errorf("Retry-After %q: the third wait is %v, want 1 to 1.25 s", header, got)
		}
	}
}
