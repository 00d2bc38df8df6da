package docker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

// Machine describes the engine's machine, and says whether it can confine a container to cores.
func (e *Engine) Machine(ctx context.Context) (hardware artifact.Hardware, canPin bool, err error) {
	result, err := e.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return hardware, false, fmt.Errorf("ask the Docker engine about its machine: %w", err)
	}
	info := result.Info
	return artifact.Hardware{
		Cores: info.NCPU, MemoryBytes: uint64(info.MemTotal), OS: info.OSType, Arch: cmp.Or(architectures[info.Architecture], info.Architecture),
	}, info.CPUSet, nil
}

// ClockOffset returns how far the clock of the engine's machine is ahead of this
// one's. It is 0 if the difference is too small to tell from the time that asking takes.
func (e *Engine) ClockOffset(ctx context.Context) (time.Duration, error) {
	const readings = 3
	var offset, uncertainty time.Duration
	for i := range readings {
		asked := time.Now()
		result, err := e.api.Info(ctx, client.InfoOptions{})
		half := time.Since(asked) / 2
		var there time.Time
		if err == nil {
			there, err = time.Parse(time.RFC3339Nano, result.Info.SystemTime)
		}
		if err != nil {
			return 0, fmt.Errorf("read the clock of the Docker engine: %w", err)
		}
		if i == 0 || half < uncertainty {
			offset, uncertainty = there.Sub(asked.Add(half)), half
		}
	}
	if offset.Abs() <= uncertainty {
		return 0, nil
	}
	return offset, nil
}
