package runner

import "gitlab.com/cperf/cperf/tools/internal/format/artifact"

// placement says which cores each end of a comparison may use. Empty means all.
type placement struct{ component, generator []int }

// place gives sides that are loaded at once the same cores, and k6 the others.
// Whatever else runs on a core then slows both sides alike, which about halves
// the noise in CPU per request. Sides that take turns get the whole machine.
func place(cores []int, pairing string) placement {
	if len(cores) < 2 || pairing != artifact.PairingTogether {
		return placement{}
	}
	split := max(len(cores)/4, 1)
	return placement{generator: cores[:split], component: cores[split:]}
}
