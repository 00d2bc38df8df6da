package artifact

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
)

// The names of the history's artifacts in an output folder.
const (
	BaselineFile = "baseline.json"
	HistoryFile  = "history.html"
)

// HistoryRun is what a store keeps of one run. It is written once and never changed.
type HistoryRun struct {
	Header
	Subject
	// Sequence is the commit's first-parent depth, where that is known.
	Sequence *int64        `json:"sequence,omitempty"`
	Time     time.Time     `json:"time,omitzero"`
	Hardware Hardware      `json:"hardware,omitzero"`
	Tests    []HistoryTest `json:"measured"`
}

// HistoryTest is head's levels in one test of one run.
type HistoryTest struct {
	Name       string `json:"name"`
	ScriptHash string `json:"script_hash,omitempty"`
	// FilesHash is that of PlanTest. It is absent where the files are not known.
	FilesHash string `json:"files_hash,omitempty"`
	// Hardware is set where it is not the run's.
	Hardware Hardware `json:"hardware,omitzero"`
	// Pairing is empty for a plain run. Levels from paired rounds differ from a
	// plain run's, as the rounds are short and the variants may share cores.
	Pairing string `json:"pairing,omitempty"`
	// Paced is true when cperf, not the script, chose the load of those rounds.
	Paced     bool    `json:"paced,omitempty"`
	FixedRate bool    `json:"fixed_rate,omitempty"`
	Requests  int64   `json:"requests,omitempty"`
	Figures   Figures `json:"figures"`
	// Policy holds the margins and custom metrics of the time, and no limits.
	Policy Policy `json:"policy,omitzero"`
}

// Baseline is baseline.json, a public format: a window of one component's
// history and what it shows. Its Subject is that of the newest run.
type Baseline struct {
	Header
	Subject
	// Trends is the analysis of Runs, by test and metric.
	Trends []Trend `json:"trends"`
	// Pinned is the release that drift is measured from. It need not be among Runs.
	Pinned *HistoryRun `json:"pinned,omitempty"`
	// Runs has the oldest first. Without any, there is no baseline yet.
	Runs []HistoryRun `json:"runs"`
}

func (*HistoryRun) kind() kind { return kind{"run record", "baseline-keeper", "measured"} }
func (*Baseline) kind() kind   { return kind{BaselineFile, "baseline-keeper", "runs"} }

// NewBaseline gathers runs, given oldest first, for analysis. pinned may be nil.
func NewBaseline(project, component string, runs []HistoryRun, pinned *HistoryRun) *Baseline {
	b := &Baseline{Trends: []Trend{}, Pinned: pinned, Runs: append([]HistoryRun{}, runs...)}
	b.stamp()
	if len(runs) > 0 {
		b.Subject = runs[len(runs)-1].Subject
	}
	b.Project, b.Component = cmp.Or(project, b.Project), cmp.Or(component, b.Component)
	return b
}

// NewHistoryRun keeps head's levels. The record has no Tests if nothing was
// measured, and must then not be stored.
func NewHistoryRun(results *Results) HistoryRun {
	run := HistoryRun{Subject: results.Subject, Time: results.Time, Hardware: results.Hardware, Tests: []HistoryTest{}}
	run.stamp()
	for i := range results.Tests {
		if test := &results.Tests[i]; test.Variant == Head {
			if levels, ok := NewHistoryTest(test); ok {
				run.Tests = append(run.Tests, levels)
			}
		}
	}
	return run
}

// Find returns a test's levels, or nil.
func (r *HistoryRun) Find(name string) *HistoryTest {
	for i := range r.Tests {
		if r.Tests[i].Name == name {
			return &r.Tests[i]
		}
	}
	return nil
}

// NewHistoryTest returns a test's levels. It reports false if the test measured
// nothing, or only failures, whose speed says nothing about the component's.
func NewHistoryTest(test *Test) (HistoryTest, bool) {
	levels := HistoryTest{
		Name: test.Name, ScriptHash: test.ScriptHash, FilesHash: test.FilesHash, Hardware: test.Hardware, FixedRate: test.FixedRate,
		Figures: test.Figures(), Policy: Policy{Margins: test.Policy.Margins, Metrics: test.Policy.Metrics},
	}
	if test.Comparison != nil {
		levels.Pairing, levels.Paced = cmp.Or(test.Comparison.Pairing, PairingTogether), test.Comparison.Paced
	}
	if test.Requests != nil {
		levels.Requests = *test.Requests
	}
	allFailed := test.SuccessRate != nil && *test.SuccessRate <= 0
	return levels, test.NotMeasured == "" && !allFailed && len(levels.Figures) > 0
}

// Figures returns the test's level in each metric that can be judged.
func (test *Test) Figures() Figures {
	measured := metric.Measured{
		TTFB: *cmp.Or(test.SuccessTTFB, test.TTFB, &Stats{}), Duration: *cmp.Or(test.SuccessDuration, test.Duration, &Stats{}),
		CPUMs: test.CPUMsPerRequest, MemoryBytes: test.MemoryPeakBytes,
	}
	if test.Requests == nil || *test.Requests > 0 {
		measured.RPS = test.RPS
	}
	if test.SuccessRate != nil {
		measured.ErrorPct = new(100 * (1 - *test.SuccessRate))
	}
	if len(test.Services) > 1 {
		measured.TotalCPUMs = test.TotalCPUMsPerRequest
	}
	figures := measured.Figures()
	for _, custom := range test.Policy.Metrics {
		if level := customLevel(test, custom); level != nil {
			figures[custom.Name] = *level
		}
	}
	maps.DeleteFunc(figures, func(name string, value float64) bool {
		def, _ := metric.Find(name)
		return math.IsNaN(value) || math.IsInf(value, 0) || test.Requests != nil && *test.Requests < def.TailRequests
	})
	return figures
}

var typicalStats = map[string]string{"trend": "med", "rate": "rate", "counter": "rate", "gauge": "value"}

// customLevel prefers the middle round, as only rounds hold sub-metrics and every percentile.
func customLevel(test *Test, custom CustomMetric) *float64 {
	var values []float64
	for _, round := range test.Rounds {
		if value, ok := round.Figures[custom.Name]; ok {
			values = append(values, value)
		}
	}
	if len(values) > 0 {
		slices.Sort(values)
		return &values[len(values)/2]
	}
	whole := test.Metrics[custom.Name]
	stat := cmp.Or(strings.NewReplacer("(", "", ")", "").Replace(custom.Stat), typicalStats[whole.Type])
	if value, ok := whole.Values[stat]; ok {
		return &value
	}
	return nil
}

// Trend is what the history shows of one metric of one test.
type Trend struct {
	Test           string `json:"test"`
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better,omitempty"`
	// Level is the median of the Runs comparable runs from the commit Since on.
	Level float64 `json:"level"`
	Runs  int     `json:"runs"`
	Since string  `json:"since,omitempty"`
	// Spread is a robust standard deviation, in the metric's unit. One run has none.
	Spread *float64 `json:"spread,omitempty"`
	// Segments, ChangePoints and Breaks have the oldest first.
	Segments     []Segment     `json:"segments,omitempty"`
	ChangePoints []ChangePoint `json:"change_points,omitempty"`
	Breaks       []Break       `json:"breaks,omitempty"`
	// Drift is set when the level has moved by the metric's margin or more.
	Drift *Drift `json:"drift,omitempty"`
}

// Segment is a stretch of comparable runs at one level.
type Segment struct {
	// FirstRun and LastRun are indexes in the baseline's runs.
	FirstRun int     `json:"first_run"`
	LastRun  int     `json:"last_run"`
	Level    float64 `json:"level"`
}

// Shift is a move from one level to another.
type Shift struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// ChangePct is absent when Before is zero.
	ChangePct *float64 `json:"change_pct,omitempty"`
	Worse     bool     `json:"worse"`
}

// ChangePoint is a lasting shift. Its cause is among the commits LastBefore..FirstAfter.
type ChangePoint struct {
	// Run is the index, in the baseline's runs, of FirstAfter's run.
	Run        int    `json:"run"`
	LastBefore string `json:"last_before"`
	FirstAfter string `json:"first_after"`
	// Gradual is set where a slope fits better than a step, so that the commits
	// only mark the middle of the move.
	Gradual bool `json:"gradual,omitempty"`
	Shift
}

// What can keep two runs from being compared.
const (
	BreakScript   = "script"
	BreakHardware = "hardware"
	BreakPairing  = "pairing"
)

// Break is a run that was measured otherwise than the one before it.
type Break struct {
	// Run is an index in the baseline's runs.
	Run    int    `json:"run"`
	Commit string `json:"commit"`
	// Cause is one of the Break constants.
	Cause string `json:"cause"`
}

// Drift is how far the newest runs are from the pinned release, or else from
// the first comparable runs of the window.
type Drift struct {
	// From is the commit that it is measured from; Release is its tag, if it is pinned.
	From    string `json:"from"`
	Release string `json:"release,omitempty"`
	Shift
}
