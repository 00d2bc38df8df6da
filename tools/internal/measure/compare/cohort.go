package compare

import (
	"cmp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// sameMemory is the ratio within which two machines count as the same size:
// what the kernel reports differs a little from boot to boot.
const sameMemory = 1.1

// conditions is all that is known to move a level while the code stays the same.
type conditions struct {
	script, files, pairing string
	paced                  bool
	hardware               artifact.Hardware
}

func conditionsOf(test *artifact.HistoryTest, hardware artifact.Hardware) conditions {
	return conditions{test.ScriptHash, test.FilesHash, test.Pairing, test.Paced, hardware}
}

// withFilesOf completes the conditions of a run that was stored without a hash of its files. It is
// taken to have had those of the next run of its script that has one, so that its history carries
// on, but only until the files change.
func (c conditions) withFilesOf(later []entry) conditions {
	for i := 0; c.files == "" && i < len(later); i++ {
		if !differ(c.script, later[i].script) {
			c.files = later[i].files
		}
	}
	return c
}

// differ takes what either side does not know for the same.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// difference returns a Break constant, or "" if levels can be compared.
func (c conditions) difference(other conditions) string {
	a, b := c.hardware, other.hardware
	small, large := float64(min(a.MemoryBytes, b.MemoryBytes)), float64(max(a.MemoryBytes, b.MemoryBytes))
	switch {
	case differ(c.script, other.script), differ(c.files, other.files):
		return artifact.BreakScript
	case differ(a.CPUModel, b.CPUModel), differ(a.Cores, b.Cores), differ(a.CPUQuota, b.CPUQuota), differ(a.OS, b.OS), differ(a.Arch, b.Arch),
		differ(a.MachineType, b.MachineType), differ(a.CPUPlatform, b.CPUPlatform), small > 0 && large > sameMemory*small:
		return artifact.BreakHardware
	case c.pairing != other.pairing, c.paced != other.paced:
		return artifact.BreakPairing
	}
	return ""
}

// entry is one test in one stored run.
type entry struct {
	*artifact.HistoryTest
	conditions
	// run is the index in the baseline's runs.
	run    int
	commit string
}

func entryOf(run *artifact.HistoryRun, index int, test *artifact.HistoryTest) entry {
	return entry{test, conditionsOf(test, cmp.Or(test.Hardware, run.Hardware)), index, run.Commit}
}

func entriesOf(runs []artifact.HistoryRun, test string) []entry {
	var entries []entry
	for i := range runs {
		if levels := runs[i].Find(test); levels != nil {
			entries = append(entries, entryOf(&runs[i], i, levels))
		}
	}
	for i := range slices.Backward(entries) {
		entries[i].conditions = entries[i].withFilesOf(entries[i+1:])
	}
	return entries
}

// cohort is the runs of a test that can be compared, oldest first. They need not
// be neighbours: a fleet may hand out two kinds of machine in turn.
type cohort struct {
	conditions
	entries []entry
}

// cohortsOf puts the cohort of the newest run first.
func cohortsOf(entries []entry) []cohort {
	var cohorts []cohort
	for _, e := range slices.Backward(entries) {
		i := slices.IndexFunc(cohorts, func(c cohort) bool { return c.difference(e.conditions) == "" })
		if i < 0 {
			i, cohorts = len(cohorts), append(cohorts, cohort{conditions: e.conditions})
		}
		c := &cohorts[i]
		c.script, c.files, c.hardware = cmp.Or(c.script, e.script), cmp.Or(c.files, e.files), cmp.Or(c.hardware, e.hardware)
		c.entries = append(c.entries, e)
	}
	for _, c := range cohorts {
		slices.Reverse(c.entries)
	}
	return cohorts
}

func breaksOf(entries []entry) []artifact.Break {
	var breaks []artifact.Break
	for i := 1; i < len(entries); i++ {
		if cause := entries[i].difference(entries[i-1].conditions); cause != "" {
			breaks = append(breaks, artifact.Break{Run: entries[i].run, Commit: entries[i].commit, Cause: cause})
		}
	}
	return breaks
}

// metricsBetween lists what a paired comparison of the two would judge.
func metricsBetween(base, head *artifact.HistoryTest) []rule {
	return rulesOf(
		&artifact.Test{Policy: head.Policy, FixedRate: head.FixedRate},
		[]pair{{&artifact.Round{Figures: base.Figures}, &artifact.Round{Figures: head.Figures}}},
	)
}

func hasFigure(entries []entry, metric string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool {
		_, ok := e.Figures[metric]
		return ok
	})
}
