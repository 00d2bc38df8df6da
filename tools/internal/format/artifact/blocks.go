package artifact

import "gitlab.com/cperf/cperf/tools/internal/measure/metric"

// PairingBlocks marks a Comparison whose Rounds are blocks of time from a log.
// Each has its start in Time and its length in MeasuredS. Blocks of one side do
// not overlap, and their numbers pair nothing. Only Policy.Metrics are judged.
const PairingBlocks = "blocks"

// The figures of a block: means per job or pipeline, and the share that succeeded.
const (
	MetricTime    = metric.Time
	MetricDBTime  = metric.DBTime
	MetricCPUTime = metric.CPUTime
	// MetricSuccess is judged in points, also where a margin says percent.
	MetricSuccess = metric.Success
)

// InBlocks reports whether a test is compared by blocks of time.
func (t *Test) InBlocks() bool { return t.Comparison != nil && t.Comparison.Pairing == PairingBlocks }

// The goals of a Criterion.
const (
	// GoalGain is met by a finding that improved, with all its interval beyond GainPct.
	GoalGain = "gain"
	// GoalHold is met when every finding is unchanged or improved.
	GoalHold = "hold"
)

// Criterion is something that a trial set out to show. It does not move the gate.
type Criterion struct {
	Text string `json:"text"`
	// Goal tells the judge how to set Met. Without one, Met and Detail stand as they are.
	Goal string `json:"goal,omitempty"`
	// Tests and Metric choose the findings; empty means all.
	Tests   []string `json:"tests,omitempty"`
	Metric  string   `json:"metric,omitempty"`
	GainPct float64  `json:"gain_pct,omitempty"`
	Met     bool     `json:"met"`
	Detail  string   `json:"detail,omitempty"`
}
