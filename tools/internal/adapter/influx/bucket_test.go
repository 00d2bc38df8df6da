package influx_test

import (
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/influx/influxtest"
)

func TestAServerThatDropsTheRetentionPeriodIsRecognised(t *testing.T) {
	for release, ignores := range map[string]bool{"3.0.3": true, "3.1.0": true, "3.2.0": false} {
		server, client := fake(t, influxtest.Options{Version: 3, Release: release})
		if _, err := client.EnsureBucket(t.Context(), "new", 72*time.Hour); err != nil {
			t.Fatal(err)
		}
		if kept, _ := server.Retention("new"); client.IgnoresRetention(t.Context()) != ignores || (kept == 0) != ignores {
			t.Errorf("%s keeps points for %s, and IgnoresRetention is not %t", release, kept, ignores)
		}
	}
}
