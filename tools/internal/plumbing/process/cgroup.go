package process

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// cgroup is the folder of a version 2 control group, or "" for none. It has no
// controller, so it changes nothing for its processes: it only counts their CPU
// time, exactly, however briefly they live and whoever waits for them.
type cgroup string

// cgroupMounts is where the hierarchy is: alone, or beside version 1.
var cgroupMounts = []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}

var (
	ownCgroup = regexp.MustCompile(`(?m)^0::(/.*)$`)
	cpuUsage  = regexp.MustCompile(`(?m)^usage_usec (\d+)$`)
)

// newCgroup moves a child to a new group below this process's own, if it may.
func newCgroup(pid int) cgroup {
	memberships, _ := os.ReadFile("/proc/self/cgroup") // without it, there is no match
	own := ownCgroup.FindSubmatch(memberships)
	if own == nil {
		return ""
	}
	for _, mount := range cgroupMounts {
		parent := filepath.Join(mount, string(own[1]))
		if _, err := os.Stat(filepath.Join(parent, "cgroup.controllers")); err != nil {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "cperf-"); err == nil {
			g := cgroup(dir)
			if _, err := g.cpu(); err == nil && os.Chmod(dir, 0o755) == nil && g.take(pid) == nil {
				return g
			}
			g.remove()
		}
	}
	return ""
}

func (g cgroup) take(pid int) error {
	return os.WriteFile(filepath.Join(string(g), "cgroup.procs"), []byte(strconv.Itoa(pid)), 0)
}

func (g cgroup) cpu() (time.Duration, error) {
	if g == "" {
		return 0, errors.ErrUnsupported
	}
	stat, err := os.ReadFile(filepath.Join(string(g), "cpu.stat"))
	usage := cpuUsage.FindSubmatch(stat)
	if usage == nil {
		return 0, errors.Join(errors.ErrUnsupported, err)
	}
	return time.ParseDuration(string(usage[1]) + "us")
}

func (g cgroup) remove() {
	if g != "" {
		_ = os.Remove(string(g)) // an empty group that stays does no harm
	}
}
