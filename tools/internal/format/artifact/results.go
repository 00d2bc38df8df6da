package artifact

import (
	"time"

	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// Results is results.json, a public format: what was measured, with all that
// judging it needs. A figure that was not measured is absent.
type Results struct {
	Header
	Subject
	Time     time.Time     `json:"time,omitzero"`
	Hardware Hardware      `json:"hardware,omitzero"`
	Variants []VariantInfo `json:"variants,omitempty"`
	Gate     Gate          `json:"gate,omitzero"`
	// Shard is set on one shard's results, and Shards on those merged from all.
	Shard  *Shard        `json:"shard,omitempty"`
	Shards []MergedShard `json:"shards,omitempty"`
	// Tests holds one entry per test and variant.
	Tests    []Test   `json:"tests"`
	Timings  Timings  `json:"timings,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
	// Criteria are what a trial set out to show.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Failure says why the run could not be completed. Tests holds what came before it.
	Failure string `json:"failure,omitempty"`
}

// Find returns a test's entry for a variant, or nil.
func (r *Results) Find(name, variant string) *Test {
	for i := range r.Tests {
		if r.Tests[i].Name == name && r.Tests[i].Variant == variant {
			return &r.Tests[i]
		}
	}
	return nil
}

// Hardware describes the machine that ran the component.
type Hardware struct {
	CPUModel string `json:"cpu_model,omitempty"`
	Cores    int    `json:"cores,omitempty"`
	// CPUQuota is the cores' worth of time that a control group allowed, if that is less.
	CPUQuota    float64 `json:"cpu_quota,omitempty"`
	MemoryBytes uint64  `json:"memory_bytes,omitempty"`
	OS          string  `json:"os,omitempty"`
	Arch        string  `json:"arch,omitempty"`
	// MachineType and CPUPlatform are a cloud's names, from hosts.json.
	MachineType string `json:"machine_type,omitempty"`
	CPUPlatform string `json:"cpu_platform,omitempty"`
}

// VariantInfo says what a variant turned out to be.
type VariantInfo struct {
	Name   string `json:"name"`
	Commit string `json:"commit,omitempty"`
	// Source is a phrase for people, such as "a build of commit 1a2b3c4d".
	Source string `json:"source,omitempty"`
	// Failure says why the variant could not be started.
	Failure string `json:"failure,omitempty"`
	// Absent is true when that is because its commit has no such component yet.
	Absent bool `json:"absent,omitempty"`
}

// Timings splits a run's wall time. Restarts within a comparison count as test time.
type Timings struct {
	SetupS    float64 `json:"setup_s"`
	TestS     float64 `json:"test_s"`
	TeardownS float64 `json:"teardown_s"`
}

// Test is one script's figures for one variant, over all its rounds.
type Test struct {
	Name       string `json:"name"`
	Variant    string `json:"variant"`
	ScriptHash string `json:"script_hash,omitempty"`
	// FilesHash is that of PlanTest. It is absent where the files are not known.
	FilesHash string `json:"files_hash,omitempty"`
	// Hardware is set where the test's shard ran on another machine than the results name.
	Hardware Hardware `json:"hardware,omitzero"`

	Requests *int64   `json:"requests,omitempty"`
	RPS      *float64 `json:"rps,omitempty"`
	// TargetRPS is the exported RPS_THRESHOLD, else the rate that the script fixes.
	TargetRPS *float64 `json:"target_rps,omitempty"`
	// FixedRate is true when the script or cperf, not the component, sets the request rate.
	FixedRate bool `json:"fixed_rate,omitempty"`
	// GeneratorBound is true when k6 had no CPU to spare, so that it may have set the pace.
	GeneratorBound bool `json:"generator_bound,omitempty"`
	// MeasuredS is the length of the measured windows.
	MeasuredS *float64 `json:"measured_s,omitempty"`
	// SuccessRate is the share of requests, from 0 to 1, that did not fail.
	SuccessRate *float64 `json:"success_rate,omitempty"`
	// Unanswered counts the requests that cperf gave up on. They are among the failed ones.
	Unanswered int64 `json:"unanswered,omitempty"`
	// CutIterations were stopped before their end, and ThrownIterations ended in an exception.
	CutIterations    int64 `json:"cut_iterations,omitempty"`
	ThrownIterations int64 `json:"thrown_iterations,omitempty"`
	// OtherHost is set when no request went to the component. It is where they went.
	OtherHost         string  `json:"other_host,omitempty"`
	Checks            *Checks `json:"checks,omitempty"`
	DroppedIterations *int64  `json:"dropped_iterations,omitempty"`
	TTFB              *Stats  `json:"ttfb_ms,omitempty"`
	Duration          *Stats  `json:"duration_ms,omitempty"`
	// SuccessTTFB and SuccessDuration cover the requests that succeeded. They are
	// absent if none failed.
	SuccessTTFB     *Stats `json:"success_ttfb_ms,omitempty"`
	SuccessDuration *Stats `json:"success_duration_ms,omitempty"`
	// Metrics holds the metrics beyond HTTP, by name.
	Metrics map[string]Metric `json:"metrics,omitempty"`
	// Names holds the busiest 100 request names, then one called "other".
	Names []RequestName `json:"request_names,omitempty"`
	// RouteRequests counts the requests that matched each route of a performance contract.
	RouteRequests map[string]int64 `json:"route_requests,omitempty"`
	// Steps splits the duration into its parts, the largest first.
	Steps []Step `json:"steps,omitempty"`
	// Sketches holds the distributions of "ttfb_ms" and "duration_ms", as
	// package sketch encodes them. They can be merged; percentiles cannot.
	Sketches map[string][]byte `json:"sketches,omitempty"`

	// CPUMsPerRequest and MemoryPeakBytes are the main service's.
	CPUMsPerRequest      *float64       `json:"cpu_ms_per_request,omitempty"`
	TotalCPUMsPerRequest *float64       `json:"total_cpu_ms_per_request,omitempty"`
	MemoryPeakBytes      *float64       `json:"memory_peak_bytes,omitempty"`
	Services             []ServiceUsage `json:"services,omitempty"`

	Calls   *Calls   `json:"calls,omitempty"`
	Profile *Profile `json:"profile,omitempty"`
	// StartupS holds how long each start of a comparison took to be ready, without the seed.
	StartupS []float64 `json:"startup_s,omitempty"`

	Rounds []Round `json:"rounds,omitempty"`
	// Comparison is set on the newer of two variants that ran in paired rounds.
	Comparison *Comparison `json:"comparison,omitempty"`
	// NotCompared says what went wrong with a comparison that was asked for. It is
	// empty for a test that base cannot serve yet.
	NotCompared string `json:"not_compared,omitempty"`
	Policy      Policy `json:"policy,omitzero"`

	// Thresholds holds every limit on k6's metrics: the script's and cperf's own.
	Thresholds []Threshold `json:"thresholds"`
	// Unchecked names the thresholds for which a shortened run had no sample.
	Unchecked []string `json:"unchecked_thresholds,omitempty"`
	// NotMeasured says why the figures cannot be judged: no samples, or an aborted run.
	NotMeasured string   `json:"not_measured,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
	// Passed is true when the test was measured and every threshold held.
	Passed bool `json:"passed"`
}

// Stats describes a distribution.
type Stats = metric.Stats

// Checks counts the outcomes of a script's checks.
type Checks struct {
	Passes int64 `json:"passes"`
	Fails  int64 `json:"fails"`
	// Failing lists the checks that failed most often, 100 at the most.
	Failing []Check `json:"failing,omitempty"`
}

// Check is one named check.
type Check struct {
	Name   string `json:"name"`
	Passes int64  `json:"passes"`
	Fails  int64  `json:"fails"`
}

// Metric is one k6 metric.
type Metric struct {
	// Type is counter, gauge, rate or trend.
	Type string `json:"type"`
	// Unit is ms or bytes, where k6 knows it.
	Unit string `json:"unit,omitempty"`
	// Values holds count and rate; value, min and max; rate, passes and fails; or the keys of Stats.
	Values map[string]float64 `json:"values"`
}

// RequestName holds the figures of the requests that share a name.
type RequestName struct {
	Name        string   `json:"name"`
	Requests    int64    `json:"requests"`
	SuccessRate *float64 `json:"success_rate,omitempty"`
	TTFB        *Stats   `json:"ttfb_ms,omitempty"`
	Duration    *Stats   `json:"duration_ms,omitempty"`
	// Statuses counts the answers: "200", "0" for none at all, or "grpc 5".
	Statuses map[string]int64 `json:"statuses,omitempty"`
}

// ServiceUsage is what one service used while it was measured.
type ServiceUsage struct {
	Name            string   `json:"name"`
	Main            bool     `json:"main,omitempty"`
	CPUMsPerRequest *float64 `json:"cpu_ms_per_request,omitempty"`
	// CPUCores is the average number of cores in use.
	CPUCores        *float64 `json:"cpu_cores,omitempty"`
	MemoryPeakBytes *float64 `json:"memory_peak_bytes,omitempty"`
	NetRxBytes      *float64 `json:"net_rx_bytes,omitempty"`
	NetTxBytes      *float64 `json:"net_tx_bytes,omitempty"`
	DiskReadBytes   *float64 `json:"disk_read_bytes,omitempty"`
	DiskWriteBytes  *float64 `json:"disk_write_bytes,omitempty"`
}

// Round is one sample for a comparison: one variant's figures over one window of
// load, or over one whole run of the script.
type Round struct {
	Round int `json:"round"`
	// Start tells instances apart: rounds with the same number loaded the same one.
	Start     int       `json:"start"`
	Time      time.Time `json:"time,omitzero"`
	MeasuredS float64   `json:"measured_s"`
	Requests  int64     `json:"requests"`
	Figures   Figures   `json:"figures"`
	// Names holds the figures of each request name.
	Names        map[string]RoundName `json:"request_names,omitempty"`
	FailedChecks int64                `json:"failed_checks,omitempty"`
	// ReceivedBytes is what an iteration received, on average.
	ReceivedBytes float64 `json:"received_bytes,omitempty"`
}

// RoundName is one request name's part of a round.
type RoundName struct {
	Requests int64   `json:"requests"`
	Figures  Figures `json:"figures"`
}

// Comparison records how paired rounds were run, so that they can be judged again.
type Comparison struct {
	// Against names the variant that the rounds are paired with.
	Against string `json:"against"`
	// Paced is true when cperf set the pace, and a start's rounds are windows of one load.
	Paced bool `json:"paced,omitempty"`
	// Load says in a line what load was used.
	Load string `json:"load,omitempty"`
	// Notes are what a reader should know of the way that the rounds were measured.
	Notes   []string `json:"notes,omitempty"`
	Pairing string   `json:"pairing,omitempty"`
	BudgetS float64  `json:"budget_s,omitempty"`
	WallS   float64  `json:"wall_s,omitempty"`
	// ExplainS is the time that went into finding causes. It is no part of WallS.
	ExplainS float64 `json:"explain_s,omitempty"`
	// TrafficChangePct is how much more traffic head's period of a log had than base's.
	// It is set where the periods are separate and the difference is unlikely to be chance.
	TrafficChangePct float64 `json:"traffic_change_pct,omitempty"`
	// Looks lists each time that the rounds were judged. The last gave the verdict.
	Looks []Look `json:"looks,omitempty"`
}

// Look is one chance to stop a comparison.
type Look struct {
	Rounds int `json:"rounds"`
	// Share is the part, from 0 to 1, of the test's false-alarm rate that it spent.
	Share float64 `json:"share"`
}

// Threshold is one limit on a k6 metric, and how it fared.
type Threshold struct {
	Metric     string `json:"metric"`
	Expression string `json:"expression"`
	Passed     bool   `json:"passed"`
	// Value is what the expression was tested on. It is absent without data.
	Value *float64 `json:"value,omitempty"`
	// NoData is true when there was nothing to test, which is not a pass.
	NoData bool `json:"no_data,omitempty"`
	// Source is empty for the script's own; otherwise it names what set the
	// limit: "default", "cperf.yml", "RPS_THRESHOLD", "TTFB_THRESHOLD", "k6" or a contract's path.
	Source string `json:"source,omitempty"`
}
