package docker

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/net"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// cgroup names the kernel's files for a container that runs on this machine.
type cgroup struct {
	// cpu is cpuacct.usage under cgroup v1, and cpu.stat under v2.
	cpu, memory string
	// network and disk may be empty.
	network, disk string
}

// findCgroup returns nil unless the container's counters can be read below root.
func findCgroup(root string, c Container) *cgroup {
	proc, mounts := filepath.Join(root, "proc", strconv.Itoa(c.pid)), filepath.Join(root, "sys/fs/cgroup")
	memberships, err := os.ReadFile(filepath.Join(proc, "cgroup"))
	if err != nil {
		return nil
	}
	g := &cgroup{}
	if !c.hostNetwork {
		g.network = filepath.Join(proc, "net/dev")
	}
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		// The id proves that the pid is this machine's, and not a virtual machine's.
		if len(fields) != 3 || !strings.Contains(filepath.Base(fields[2]), c.ID) {
			continue
		}
		controllers, dir := strings.Split(fields[1], ","), filepath.Join(mounts, fields[1], fields[2])
		switch {
		case slices.Contains(controllers, "cpuacct"):
			g.cpu = filepath.Join(dir, "cpuacct.usage")
		case slices.Contains(controllers, "memory"):
			g.memory = filepath.Join(dir, "memory.stat")
		case slices.Contains(controllers, "blkio"):
			g.disk = filepath.Join(dir, "blkio.throttle.io_service_bytes_recursive")
		case fields[1] == "" && g.cpu == "":
			g.cpu, g.memory, g.disk = filepath.Join(dir, "cpu.stat"), filepath.Join(dir, "memory.stat"), filepath.Join(dir, "io.stat")
		}
	}
	if g.update(&artifact.ResourceSample{}) != nil {
		return nil
	}
	return g
}

func (g *cgroup) update(sample *artifact.ResourceSample) error {
	cpu, cpuErr := readCounters(g.cpu)
	memory, memoryErr := readCounters(g.memory)
	if err := errors.Join(cpuErr, memoryErr, g.updateNetwork(sample)); err != nil {
		return err
	}
	sample.CPUNs = new(cpu[""] + 1000*cpu["usage_usec"])
	sample.MemoryBytes = heldMemory(memory)
	g.updateDisk(sample)
	return nil
}

// updateDisk reads "8:0 rbytes=1 wbytes=2 ..." under cgroup v2, and "8:0 Read 1" under v1.
func (g *cgroup) updateDisk(sample *artifact.ResourceSample) {
	data, err := os.ReadFile(g.disk)
	if err != nil {
		return // the controller is off
	}
	sample.DiskReadBytes, sample.DiskWriteBytes = new(uint64), new(uint64)
	words := strings.Fields(strings.ReplaceAll(string(data), "=", " "))
	for i := 1; i < len(words); i++ {
		value, _ := strconv.ParseUint(words[i], 10, 64) // a name is 0
		switch words[i-1] {
		case "rbytes", "Read":
			*sample.DiskReadBytes += value
		case "wbytes", "Write":
			*sample.DiskWriteBytes += value
		}
	}
}

func (g *cgroup) updateNetwork(sample *artifact.ResourceSample) error {
	if g.network == "" {
		return nil
	}
	devices, err := net.IOCountersByFile(true, g.network)
	if err != nil {
		return err
	}
	sample.NetRxBytes, sample.NetTxBytes = new(uint64), new(uint64)
	for _, device := range devices {
		if device.Name != "lo" {
			*sample.NetRxBytes += device.BytesRecv
			*sample.NetTxBytes += device.BytesSent
		}
	}
	return nil
}

// readCounters reads "name value" lines. A value by itself gets the empty name.
func readCounters(path string) (map[string]uint64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	counters := map[string]uint64{}
	for line := range strings.Lines(string(data)) {
		name, text, named := strings.Cut(strings.TrimSpace(line), " ")
		if !named {
			name, text = "", name
		}
		if value, err := strconv.ParseUint(text, 10, 64); err == nil {
			counters[name] = value
		}
	}
	return counters, nil
}
