package process

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"time"
)

// Quota is a limit on the CPU time of this process and its children, as "docker run
// --cpus" and a Kubernetes limit set it. It leaves the number of cores as it is.
type Quota struct {
	// Cores is 0 where there is no limit.
	Cores float64
	// Throttled is how long the limit has held its processes back so far.
	Throttled time.Duration
}

var (
	cpuCgroup = regexp.MustCompile(`(?m)^\d+:(?:[^:]*,)?cpu(?:,[^:]*)?:(/.*)$`)
	throttled = regexp.MustCompile(`(?m)^throttled_(usec|time) (\d+)$`)
)

// ReadQuota returns the tightest quota of this process's control group and those above it.
func ReadQuota() Quota { return readQuota(os.DirFS("/")) }

func readQuota(root fs.FS) (quota Quota) {
	read := func(parts ...string) string {
		text, _ := fs.ReadFile(root, path.Join(parts...)) // a missing file sets no limit
		return strings.TrimSpace(string(text))
	}
	memberships := read("proc/self/cgroup")
	mount, own := "sys/fs/cgroup/cpu", cpuCgroup.FindStringSubmatch(memberships)
	if own == nil {
		mount, own = "sys/fs/cgroup", ownCgroup.FindStringSubmatch(memberships)
	}
	if own == nil {
		return quota
	}
	// In a container, the mount may show only the lowest of these groups, as its root.
	for dir := path.Join(mount, own[1]); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
		var allowed, period float64
		limit := read(dir, "cpu.max") + read(dir, "cpu.cfs_quota_us") + " " + read(dir, "cpu.cfs_period_us")
		if _, err := fmt.Sscan(limit, &allowed, &period); err != nil || allowed <= 0 || period <= 0 || quota.Cores > 0 && quota.Cores <= allowed/period {
			continue
		}
		quota = Quota{Cores: allowed / period}
		if match := throttled.FindStringSubmatch(read(dir, "cpu.stat")); match != nil {
			quota.Throttled, _ = time.ParseDuration(match[2] + map[string]string{"usec": "us", "time": "ns"}[match[1]]) // matched as digits
		}
	}
	return quota
}
