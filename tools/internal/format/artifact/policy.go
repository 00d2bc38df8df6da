package artifact

import (
	"cmp"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// Subject says what was tested, and by which job. Every artifact of a run carries it.
type Subject struct {
	Component  string    `json:"component,omitempty"`
	Project    string    `json:"project,omitempty"`
	Commit     string    `json:"commit,omitempty"`
	CommitTime time.Time `json:"commit_time,omitzero"`
	Branch     string    `json:"branch,omitempty"`
	Tag        string    `json:"tag,omitempty"`
	// MergeRequest is the merge request's iid.
	MergeRequest int64  `json:"merge_request,omitempty"`
	PipelineID   int64  `json:"pipeline_id,omitempty"`
	JobID        int64  `json:"job_id,omitempty"`
	JobURL       string `json:"job_url,omitempty"`
}

// Gate is the part of the judging policy that spans all tests.
type Gate struct {
	// FalseAlarmRate is the chance of any false alarm that this run may spend.
	// It is 1% divided by the number of jobs that judge the same merge request.
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	// Tests is the number of tests that share it, fixed before any of them ran.
	Tests int `json:"tests"`
	// AcceptLabel is the merge-request label that accepts a regression.
	AcceptLabel string `json:"accept_label,omitempty"`
}

// The defaults of Gate and Limits.
const (
	DefaultFalseAlarmRate = 0.01
	DefaultAcceptLabel    = "performance-regression-accepted"
	DefaultSuccessRate    = 0.99
	DefaultRPSShare       = 0.8
)

// The names of the figures in a Round, and so of the metrics in findings.
// A custom metric's figure has the name of the metric.
const (
	MetricCPU         = metric.CPU
	MetricTotalCPU    = metric.TotalCPU
	MetricTTFBMed     = metric.TTFBMed
	MetricTTFBP90     = metric.TTFBP90
	MetricDurationMed = metric.DurationMed
	MetricDurationP90 = metric.DurationP90
	MetricRPS         = metric.RPS
	MetricErrors      = metric.Errors
	MetricMemory      = metric.Memory
)

// Policy is how one test is judged. The zero value means every default.
type Policy struct {
	Limits  Limits  `json:"limits,omitzero"`
	Margins Margins `json:"margins,omitempty"`
	// Metrics lists the custom k6 metrics to compare.
	Metrics []CustomMetric `json:"metrics,omitempty"`
	// Focus is set in the comparisons of a bisection.
	Focus *Focus `json:"focus,omitempty"`
}

// GatesCalls reports whether the calls between services can fail the gate.
func (p Policy) GatesCalls() bool {
	return p.Limits.BoundCalls() || p.Margins[MarginCalls] > 0
}

// Limits are the absolute bounds from cperf.yml, and from a performance contract.
type Limits struct {
	// SuccessRate, from 0 to 1, replaces DefaultSuccessRate.
	SuccessRate *float64 `json:"success_rate,omitempty"`
	// RPSShare, from 0 to 1, is the share of an exported RPS_THRESHOLD that meets it.
	RPSShare        *float64 `json:"rps_share,omitempty"`
	CPUMsPerRequest *float64 `json:"cpu_ms_per_request,omitempty"`
	MemoryPeakBytes *float64 `json:"memory_peak_bytes,omitempty"`
	// CallsPerRequest bounds the calls that any endpoint makes to a service, by the service's name.
	CallsPerRequest map[string]float64 `json:"calls_per_request,omitempty"`
	// MemoryGrowthBytes bounds the growth for each request that a notice reports.
	MemoryGrowthBytes *float64  `json:"memory_growth_bytes_per_request,omitempty"`
	Contract          *Contract `json:"contract,omitempty"`
}

// BoundCalls reports whether there is a limit on calls or queries.
func (l Limits) BoundCalls() bool {
	return len(l.CallsPerRequest) > 0 || l.Contract != nil && l.Contract.QueriesPerRequest != nil
}

// Margins are the smallest changes that matter, under the keys of MarginField. An
// absent one is the metric's default.
type Margins map[string]float64

// The margins of notices. They have no default; with one, a notice of that size fails the gate.
const (
	MarginCalls        = "calls_pct"
	MarginResponseSize = "response_size_pct"
	MarginStartup      = "startup_pct"
)

// MarginField returns the key of a metric's margin in Margins, such as "cpu_pct" or "error_points".
func MarginField(def metric.Def) string {
	if def.Unit == metric.Percent {
		return strings.TrimSuffix(def.MarginKey, "s") + "_points"
	}
	return def.MarginKey + "_pct"
}

// Of returns the margin in force for a metric. It is 0 for one that is off.
func (m Margins) Of(def metric.Def) float64 { return cmp.Or(m[MarginField(def)], def.Margin) }

// SwitchedOn names the optional metrics that have a margin.
func (m Margins) SwitchedOn() (names []string) {
	for _, def := range metric.All {
		if def.Optional() && m.Of(def) > 0 {
			names = append(names, def.Name)
		}
	}
	return names
}

// CustomMetric is a k6 metric or sub-metric that a comparison judges.
type CustomMetric struct {
	Name string `json:"name"`
	// Stat is an aggregation as thresholds spell it: med, avg, p(90), rate, value.
	// Empty means med for a trend, rate for a rate or counter, and value for a gauge.
	Stat           string  `json:"stat,omitempty"`
	HigherIsBetter bool    `json:"higher_is_better,omitempty"`
	MarginPct      float64 `json:"margin_pct,omitempty"`
}
