package wording

import (
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// Machine gives "AMD EPYC 7B13, 2 cores, 8 GiB", or "" if nothing is known.
func Machine(h artifact.Hardware, quote usertext.Quoter) string {
	var parts []string
	for _, name := range []string{h.MachineType, h.CPUPlatform, h.CPUModel} {
		if name != "" {
			parts = append(parts, quote(name))
		}
	}
	if h.Cores > 0 {
		parts = append(parts, Counted(h.Cores, "core"))
	}
	if h.MemoryBytes > 0 {
		parts = append(parts, ByteSize(float64(h.MemoryBytes)))
	}
	return strings.Join(parts, ", ")
}
