package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// Port 0 leaves the choice to the system, so that servers can run side by side.
const influxConfig = `reporting-disabled = true
bind-address = "127.0.0.1:0"
[meta]
dir = %q
[data]
dir = %q
wal-dir = %q
query-log-enabled = false
[coordinator]
write-timeout = "2m"
[monitor]
store-enabled = false
[http]
bind-address = "127.0.0.1:0"
log-enabled = false
[logging]
format = "logfmt"
`

var influxListening = regexp.MustCompile(`(?s)msg="Listening on HTTP".*? addr=(127\.0\.0\.1:\d+).*msg="Listening for signals"`)

// InfluxDB starts an empty InfluxDB 1.8 without authentication, and returns its
// URL. It is the test's own, and is stopped when the test ends.
func InfluxDB(t testing.TB) string {
	t.Helper()
	program, dir := Tool(t, "influxd"), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := os.WriteFile(in("influxdb.conf"), fmt.Appendf(nil, influxConfig, in("meta"), in("data"), in("wal")), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(in("log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	server, err := process.Start(process.Spec{
		Args: []string{program, "run", "-config", in("influxdb.conf")}, Env: []string{"HOME=" + dir}, Dir: dir, Stdout: log, Stderr: log,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Stop(0) })
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		said, _ := os.ReadFile(in("log")) // an unreadable log runs into the deadline
		if match := influxListening.FindSubmatch(said); match != nil {
			return "http://" + string(match[1])
		}
		if server.State() != nil || time.Now().After(deadline) {
			t.Fatalf("influxd did not start:\n%s", said)
		}
	}
}
