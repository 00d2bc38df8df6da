package artifact

import "time"

// Run is run/run.json: the index of what load-runner did. It is private to one
// release. Its paths are relative to the run's folder.
type Run struct {
	Header
	Plan     Plan          `json:"plan"`
	Time     time.Time     `json:"time"`
	Hardware Hardware      `json:"hardware"`
	Variants []VariantInfo `json:"variants"`
	// Tests follows the order of Plan.Tests, and stops short of it after a failure.
	Tests    []TestRun `json:"tests"`
	Timings  Timings   `json:"timings"`
	Warnings []string  `json:"warnings,omitempty"`
	// Failure says why the run could not be completed.
	Failure string `json:"failure,omitempty"`
}

// TestRun is all that was run of one script.
type TestRun struct {
	Name string `json:"name"`
	// Launches holds the measured runs of k6: one for a plain run, and for a
	// comparison one per variant and start.
	Launches []Launch `json:"launches"`
	// OwnRate is a run of head alone at the script's own rate, for the limits on that rate.
	OwnRate *Launch `json:"own_rate,omitempty"`
	// Calls, Profiles and StartupS are those of Test, by variant.
	Profiles map[string]*Profile  `json:"profiles,omitempty"`
	Calls    map[string]*Calls    `json:"calls,omitempty"`
	StartupS map[string][]float64 `json:"startup_s,omitempty"`
	// NotCompared is that of Test.
	NotCompared string `json:"not_compared,omitempty"`
	// Comparison is absent unless paired rounds were measured.
	Comparison *Comparison `json:"comparison,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`
}

// Launch is one run of k6 against one variant.
type Launch struct {
	Variant string `json:"variant"`
	// Round is the number of its first round, from 1. It is also the script's CPERF_ROUND.
	Round int `json:"round"`
	// Start tells instances apart: launches with the same number loaded the same one.
	Start int `json:"start"`
	// Paced is true when cperf told k6 when to start each iteration. Only Windows are
	// measured then, each as a round. Any other launch is one round, as a whole.
	Paced   bool     `json:"paced,omitempty"`
	Windows []Window `json:"windows,omitempty"`
	// Unanswered holds the beginning of each request that cperf gave up on.
	Unanswered []time.Time `json:"unanswered,omitempty"`
	// CutIterations counts the other iterations of a paced launch that did not end.
	CutIterations int64 `json:"cut_iterations,omitempty"`
	// Scenarios is set where those that ran were not the script's own.
	Scenarios []Scenario `json:"scenarios,omitempty"`
	// Samples names k6's gzipped JSON streams, one per load host.
	Samples []string `json:"samples"`
	// ClockOffsets says for each of Samples how far its clock was ahead of the one
	// that timed all else. It is empty if k6 ran as a local process.
	ClockOffsets []time.Duration `json:"clock_offsets_ns,omitempty"`
	// Resources names a file of ResourceSample lines; a URL target has none.
	Resources string `json:"resources,omitempty"`
	Log       string `json:"log,omitempty"`
	// BaseURL is what the script got as BASE_URL, with secrets masked.
	BaseURL string    `json:"base_url"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended"`
	// ExitCode is k6's. Error is the first error that k6 logged.
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error,omitempty"`
	// Interrupted is set when cperf stopped k6, or the component died under it.
	Interrupted bool `json:"interrupted,omitempty"`
	// GeneratorBusy is the share, from 0 to 1, of its cores that k6 used.
	GeneratorBusy *float64 `json:"generator_busy,omitempty"`
}

// Window is the stretch of a paced launch that makes one side of a round.
type Window struct {
	Round int       `json:"round"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
}

// ClockOffset returns how far the times in one of Samples are ahead.
func (l Launch) ClockOffset(index int) time.Duration {
	if index < len(l.ClockOffsets) {
		return l.ClockOffsets[index]
	}
	return 0
}

// ResourceSample is one service's counters at one moment. All but memory only
// grow. A launch's file holds each service's samples in order of time: the first
// from before k6 started, the last from after it ended. Samples between those
// come at least once a second, and at the ends of each window. Any field may be absent from any sample.
type ResourceSample struct {
	Time    time.Time `json:"time"`
	Service string    `json:"service"`
	CPUNs   *uint64   `json:"cpu_ns,omitempty"`
	// MemoryBytes leaves out the file cache, which variants share with each other.
	MemoryBytes    *uint64 `json:"memory_bytes,omitempty"`
	NetRxBytes     *uint64 `json:"net_rx_bytes,omitempty"`
	NetTxBytes     *uint64 `json:"net_tx_bytes,omitempty"`
	DiskReadBytes  *uint64 `json:"disk_read_bytes,omitempty"`
	DiskWriteBytes *uint64 `json:"disk_write_bytes,omitempty"`
}
