// Package metric defines each metric once: its name, how people speak of it, how
// it is computed and how it is judged. It does no I/O.
package metric

import "slices"

// Unit says how a value is written.
type Unit int

// The units. A Percent is a share of requests, and its changes are in points.
const (
	Number Unit = iota
	Milliseconds
	Seconds
	PerSecond
	Percent
	Bytes
)

// Def is one metric.
type Def struct {
	// Name is its key in artifacts, and Label the noun for it in a sentence.
	Name, Label string
	Unit        Unit
	// Amount marks what there is more or less of. Other metrics are higher or lower.
	Amount         bool
	HigherIsBetter bool

	// MarginKey is the key under margins in cperf.yml that replaces Margin, the
	// smallest change that matters. StartSpread is the standard deviation between two
	// starts of the same code that is assumed until the rounds show otherwise.
	// Both are in percent, or in points for a Percent. A metric without a Margin is
	// not judged until cperf.yml sets one.
	MarginKey           string
	Margin, StartSpread float64
	// RequestSpread is the standard deviation, in percent, that is assumed of the
	// ratio in a window of one request. It falls with the root of their number.
	RequestSpread float64
	// Weight is the metric's share of the false-alarm rate, relative to a test's other
	// metrics, and RequestWeight the same within one request name. The least noisy
	// metrics get the most, as they gain the most power from it. At 0 the metric is
	// not judged there.
	Weight, RequestWeight float64
	// Robust limits the pull of a single round. It suits latency, where a stall of
	// the machine hits one side, and a database's CPU, whose housekeeping comes at
	// another second on each. It does not suit the main service's CPU: a collection
	// every few seconds is a real cost.
	Robust bool
	// Median marks a median latency. A test's is compared name by name, as the
	// median of a mix jumps when it lies between two endpoints.
	Median bool
	// TailRequests is the fewest requests that show a far percentile. Shorter rounds
	// are joined until they hold as many.
	TailRequests int64
	// Bounded marks a metric that must be bounded before a note is green.
	Bounded bool
	// Judged is nil for a metric that is judged wherever it was measured.
	Judged func(Conditions) bool

	// Value is the one formula, for a round, a request name and a whole test. It
	// is nil for a log's metrics, which their steps compute.
	Value func(Measured) *float64
}

// Optional reports whether the metric is off until cperf.yml sets its margin.
func (d Def) Optional() bool { return d.MarginKey != "" && d.Margin == 0 }

// Conditions is what decides whether a metric is judged.
type Conditions struct {
	// FixedRate is true when the component does not set the request rate.
	FixedRate bool
	// SlowBody is true when time to first byte misses much of the wait.
	SlowBody bool
}

// Stats describes a distribution.
type Stats struct {
	Avg *float64 `json:"avg,omitempty"`
	Min *float64 `json:"min,omitempty"`
	Med *float64 `json:"med,omitempty"`
	P90 *float64 `json:"p90,omitempty"`
	P95 *float64 `json:"p95,omitempty"`
	P99 *float64 `json:"p99,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Measured is what figures are computed from. What was not measured is nil.
type Measured struct {
	RPS, ErrorPct *float64
	// TTFB and Duration cover the requests that succeeded, so that quick failures
	// cannot look like a gain. Burst is the duration of those sent in bursts, which
	// the other two leave out.
	TTFB, Duration, Burst Stats
	// CPUMs and MemoryBytes are the main service's. TotalCPUMs is nil for a single service.
	CPUMs, TotalCPUMs, MemoryBytes *float64
}

// Figures returns each metric that has a value, by name.
func (m Measured) Figures() map[string]float64 {
	figures := map[string]float64{}
	for _, def := range All {
		if def.Value == nil {
			continue
		}
		if value := def.Value(m); value != nil {
			figures[def.Name] = *value
		}
	}
	return figures
}

// Find returns one of cperf's own metrics.
func Find(name string) (Def, bool) {
	if i := slices.IndexFunc(All, func(def Def) bool { return def.Name == name }); i >= 0 {
		return All[i], true
	}
	return Def{}, false
}

// ByMarginKey groups the metrics by their key under margins in cperf.yml. Those that
// share a key have the same default and are all in percent or all in points.
func ByMarginKey() map[string][]Def {
	groups := map[string][]Def{}
	for _, def := range All {
		if def.MarginKey != "" {
			groups[def.MarginKey] = append(groups[def.MarginKey], def)
		}
	}
	return groups
}

// Custom returns the definition of a k6 metric that cperf.yml names.
func Custom(name string, higherIsBetter bool) Def {
	return Def{Name: name, Label: name, HigherIsBetter: higherIsBetter, MarginKey: "median", Margin: medianMargin, StartSpread: 3, RequestSpread: 50, Weight: 2}
}
