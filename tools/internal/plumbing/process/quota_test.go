package process

import (
	"testing"
	"testing/fstest"
	"time"
)

func TestTheTightestQuotaIsFound(t *testing.T) {
	const v1, v2 = "sys/fs/cgroup/cpu/", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		files map[string]string
		want  Quota
	}{
		"no control groups":   {},
		"version 2, no limit": {files: map[string]string{"proc/self/cgroup": "0::/\n", v2 + "cpu.max": "max 100000\n"}},
		"version 2, a pod's limit above its container's": {map[string]string{
			"proc/self/cgroup": "0::/pod/job\n", v2 + "pod/job/cpu.max": "400000 100000\n",
			v2 + "pod/cpu.max": "150000 100000\n", v2 + "pod/cpu.stat": "nr_throttled 3\nthrottled_usec 2500000\n",
		}, Quota{1.5, 2500 * time.Millisecond}},
		"version 1, no limit": {files: map[string]string{
			"proc/self/cgroup": "3:cpu:/\n", v1 + "cpu.cfs_quota_us": "-1\n", v1 + "cpu.cfs_period_us": "100000\n",
		}},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":      "4:cpuset:/other\n3:cpu,cpuacct:/docker/1a2b\n0::/\n",
			v1 + "cpu.cfs_quota_us": "65000\n", v1 + "cpu.cfs_period_us": "100000\n", v1 + "cpu.stat": "throttled_time 7000000\n",
		}, Quota{0.65, 7 * time.Millisecond}},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := readQuota(root); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
