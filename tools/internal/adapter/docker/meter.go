package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// readTimeout gives up on one reading. An engine before 25.0 makes each wait for its next collection, up to a second.
	readTimeout   = 5 * time.Second
	maxStatsBytes = 1 << 20
)

// Meter reads one running container's resource counters.
type Meter struct {
	engine    *Engine
	container Container
	// direct is set where the container runs on this machine.
	direct *cgroup
}

// Meter returns a container's meter. Where it can, that reads the kernel's own
// counters, which costs far less than asking the engine and never waits for it.
func (e *Engine) Meter(c Container) *Meter {
	m := &Meter{engine: e, container: c}
	if e.Local {
		m.direct = findCgroup("/", c)
	}
	return m
}

// Read returns the counters as they are now.
func (m *Meter) Read(ctx context.Context) (artifact.ResourceSample, error) {
	sample := artifact.ResourceSample{Service: m.container.Service}
	var err error
	if m.direct == nil {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		err = m.receive(ctx, false, func(s artifact.ResourceSample) { sample = s })
	} else {
		err = m.direct.update(&sample)
	}
	if err != nil {
		return sample, fmt.Errorf("read the resource use of service %q: %w", m.container.Service, err)
	}
	// The engine's clock need not agree with k6's.
	sample.Time = time.Now()
	return sample, nil
}

func (m *Meter) receive(ctx context.Context, stream bool, each func(artifact.ResourceSample)) error {
	result, err := m.engine.api.ContainerStats(streamLimits.apply(ctx), m.container.ID, client.ContainerStatsOptions{Stream: stream})
	if err != nil {
		return err
	}
	defer result.Body.Close()
	message := &io.LimitedReader{R: result.Body}
	for decoder := json.NewDecoder(message); ; {
		message.N = maxStatsBytes
		var stats container.StatsResponse
		if err := decoder.Decode(&stats); err != nil {
			return err
		}
		each(sampleOf(m.container.Service, stats))
		if !stream {
			return nil
		}
	}
}

// sampleOf leaves out what the engine did not report: it sends zeros for a
// container that has stopped.
func sampleOf(service string, stats container.StatsResponse) artifact.ResourceSample {
	sample := artifact.ResourceSample{Service: service}
	if stats.CPUStats.CPUUsage.TotalUsage == 0 {
		return sample
	}
	sample.CPUNs = new(stats.CPUStats.CPUUsage.TotalUsage)
	sample.MemoryBytes = heldMemory(stats.MemoryStats.Stats)
	if len(stats.Networks) > 0 {
		sample.NetRxBytes, sample.NetTxBytes = new(uint64), new(uint64)
	}
	for _, network := range stats.Networks {
		*sample.NetRxBytes += network.RxBytes
		*sample.NetTxBytes += network.TxBytes
	}
	// A device is listed only after its first use; a nil list means no accounting.
	if stats.BlkioStats.IoServiceBytesRecursive != nil {
		sample.DiskReadBytes, sample.DiskWriteBytes = new(uint64), new(uint64)
	}
	for _, entry := range stats.BlkioStats.IoServiceBytesRecursive {
		switch strings.ToLower(entry.Op) {
		case "read":
			*sample.DiskReadBytes += entry.Value
		case "write":
			*sample.DiskWriteBytes += entry.Value
		}
	}
	return sample
}

// heldMemory picks from memory.stat what the container cannot give back. The
// file cache is left out: it is charged to whichever container read a file
// first, so of two that share an image the first would look larger.
func heldMemory(stat map[string]uint64) *uint64 {
	if anonymous, ok := stat["anon"]; ok { // cgroup v2
		return new(anonymous + stat["shmem"])
	}
	if anonymous, ok := stat["total_rss"]; ok {
		return new(anonymous + stat["total_shmem"])
	}
	return nil
}
