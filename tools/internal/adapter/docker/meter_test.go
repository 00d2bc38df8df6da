package docker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func writeFiles(t *testing.T, files map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

const netDev = `Inter-|   Receive                                                |  Transmit
 face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed
    lo:    9000       9    0    0    0     0          0         0     9000       9    0    0    0     0       0          0
  eth0:     100       1    0    0    0     0          0         0      200       2    0    0    0     0       0          0
  eth1:      10       1    0    0    0     0          0         0       20       2    0    0    0     0       0          0
`

func count(n uint64) *uint64 { return &n }

func TestTheKernelsCountersReadAlikeInEachLayout(t *testing.T) {
	want := artifact.ResourceSample{
		CPUNs: count(5_000_000), MemoryBytes: count(4096 + 512), NetRxBytes: count(110), NetTxBytes: count(220),
		DiskReadBytes: count(1), DiskWriteBytes: count(5),
	}
	for name, files := range map[string]map[string]string{
		"v2 under systemd": {
			"proc/42/cgroup": "0::/system.slice/docker-abc123.scope\n",
			"sys/fs/cgroup/system.slice/docker-abc123.scope/cpu.stat":    "usage_usec 5000\nuser_usec 3000\nsystem_usec 2000\n",
			"sys/fs/cgroup/system.slice/docker-abc123.scope/memory.stat": "anon 4096\nfile 99999\nshmem 512\n",
			"sys/fs/cgroup/system.slice/docker-abc123.scope/io.stat":     "8:0 rbytes=1 wbytes=2 rios=7 wios=7\n8:16 rbytes=0 wbytes=3 rios=0 wios=7\n",
		},
		"v1 beside an empty v2": {
			"proc/42/cgroup": "7:blkio:/docker/abc123\n5:memory:/docker/abc123\n3:cpu,cpuacct:/docker/abc123\n1:name=systemd:/docker/abc123\n0::/docker/abc123\n",
			"sys/fs/cgroup/cpu,cpuacct/docker/abc123/cpuacct.usage":                       "5000000\n",
			"sys/fs/cgroup/memory/docker/abc123/memory.stat":                              "rss 1\ntotal_cache 99999\ntotal_rss 4096\ntotal_shmem 512\n",
			"sys/fs/cgroup/blkio/docker/abc123/blkio.throttle.io_service_bytes_recursive": "8:0 Read 1\n8:0 Write 5\n8:0 Total 6\nTotal 6\n",
		},
	} {
		files["proc/42/net/dev"] = netDev
		root := writeFiles(t, files)
		group := findCgroup(root, Container{ID: "abc123", pid: 42})
		var got artifact.ResourceSample
		if group == nil || group.update(&got) != nil {
			t.Fatalf("%s: the counters cannot be read", name)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if findCgroup(root, Container{ID: "def456", pid: 42}) != nil {
			t.Errorf("%s: another machine's container got the counters of this one's process", name)
		}
	}
}

// fakeEngine answers pings, and every other request with a body.
func fakeEngine(t *testing.T, body string) *Engine {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", "1.47")
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	engine, err := Connect(t.Context(), variables{"DOCKER_HOST": "tcp://" + server.Listener.Addr().String()}.get)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func TestTheEnginesStatisticsLeaveOutWhatItDidNotReport(t *testing.T) {
	const cpu = `"cpu_stats": {"cpu_usage": {"total_usage": 7000}}`
	for name, c := range map[string]struct {
		stats string
		want  artifact.ResourceSample
	}{
		"cgroup v2": {
			cpu + `, "memory_stats": {"usage": 99999, "stats": {"anon": 4096, "file": 90000, "shmem": 512}},
			"networks": {"eth0": {"rx_bytes": 100, "tx_bytes": 200}, "eth1": {"rx_bytes": 10, "tx_bytes": 20}},
			"blkio_stats": {"io_service_bytes_recursive": [{"op": "read", "value": 1}, {"op": "write", "value": 2}, {"op": "write", "value": 3}]}`,
			artifact.ResourceSample{
				CPUNs: count(7000), MemoryBytes: count(4608), NetRxBytes: count(110), NetTxBytes: count(220), DiskReadBytes: count(1), DiskWriteBytes: count(5),
			},
		},
		"cgroup v1 on the host's network": {
			cpu + `, "memory_stats": {"stats": {"total_rss": 4096}},
			"blkio_stats": {"io_service_bytes_recursive": [{"op": "Read", "value": 1}, {"op": "Write", "value": 2}, {"op": "Total", "value": 3}]}`,
			artifact.ResourceSample{CPUNs: count(7000), MemoryBytes: count(4096), DiskReadBytes: count(1), DiskWriteBytes: count(2)},
		},
		"no memory or disk controller": {cpu + `, "blkio_stats": {"io_service_bytes_recursive": null}`, artifact.ResourceSample{CPUNs: count(7000)}},
		"a container that has stopped": {`"cpu_stats": {"cpu_usage": {"total_usage": 0}}`, artifact.ResourceSample{}},
	} {
		began := time.Now()
		engine := fakeEngine(t, `{"read": "2001-01-01T00:00:00Z", `+c.stats+"}")
		got, err := engine.Meter(Container{ID: "abc123", Service: "api"}).Read(t.Context())
		if err != nil || got.Time.Before(began) {
			t.Fatalf("%s: error %v at %s, want this machine's time", name, err, got.Time)
		}
		c.want.Service, c.want.Time = "api", got.Time
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestStatisticsThatAreCutShortAreAnError(t *testing.T) {
	_, err := fakeEngine(t, `{"cpu_stats": {`).Meter(Container{ID: "abc123", Service: "api"}).Read(t.Context())
	if err == nil || !strings.Contains(err.Error(), `service "api"`) {
		t.Errorf("error %v, want one that names the service", err)
	}
}
