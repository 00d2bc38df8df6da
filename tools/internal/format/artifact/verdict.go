package artifact

import (
	"slices"
	"time"
)

// Outcome is the verdict on a metric, a test or a run.
type Outcome string

// The outcomes.
const (
	Regressed    Outcome = "regressed"
	Improved     Outcome = "improved"
	Unchanged    Outcome = "unchanged"
	Inconclusive Outcome = "inconclusive"
	NoBaseline   Outcome = "no_baseline"
	NotMeasured  Outcome = "not_measured"
)

// Verdict is verdict.json, a public format: the judgement, with all that the
// merge-request note shows.
type Verdict struct {
	Header
	Subject
	Time    time.Time `json:"time,omitzero"`
	Verdict Outcome   `json:"verdict"`
	// Evidence is EvidenceHistory if it is so for any of the tests.
	Evidence string `json:"evidence,omitempty"`
	// Passed is false after a broken limit, a regression that was not accepted,
	// or a failure to measure.
	Passed bool `json:"passed"`
	// Green is true for a pass that leaves no question open. Headline is the note's first line.
	Green    bool   `json:"green,omitempty"`
	Headline string `json:"headline,omitempty"`
	// Reason says why nothing, or not everything, was measured.
	Reason string `json:"reason,omitempty"`
	// AcceptLabel is the label that accepts a regression, or a comparison that base
	// made impossible; Accepted says that it did.
	AcceptLabel string `json:"accept_label,omitempty"`
	Accepted    bool   `json:"accepted,omitempty"`

	Variants []VariantInfo `json:"variants,omitempty"`
	Findings []Finding     `json:"findings"`
	// RequestFindings are of single request names. They can fail the gate too.
	RequestFindings []Finding     `json:"request_findings,omitempty"`
	Tests           []TestVerdict `json:"tests,omitempty"`
	BrokenLimits    []BrokenLimit `json:"broken_limits,omitempty"`
	Criteria        []Criterion   `json:"criteria,omitempty"`
	// Causes has each test's most likely one first.
	Causes  []Cause  `json:"causes,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// Rows is the results table, for head.
	Rows     []Row    `json:"rows,omitempty"`
	Timings  Timings  `json:"timings,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
	// ReportURL is where the job's report.html can be opened.
	ReportURL    string `json:"report_url,omitempty"`
	DashboardURL string `json:"dashboard_url,omitempty"`
	// History is absent unless the baseline had runs, or could not be fetched.
	History *History `json:"history,omitempty"`
}

// EvidenceHistory marks what rests on stored runs instead of paired rounds. It is
// the weaker evidence: those runs met other machines and other neighbours.
const EvidenceHistory = "history"

// History is the part of a baseline that the note shows.
type History struct {
	// Error says why the store gave no baseline. The other fields are then absent.
	Error string `json:"error,omitempty"`
	// Branch and Commit are those of the newest of the Runs.
	Branch string        `json:"branch,omitempty"`
	Commit string        `json:"commit,omitempty"`
	Runs   int           `json:"runs,omitempty"`
	Trends []RecentTrend `json:"trends,omitempty"`
}

// RecentTrend is a Trend with only its last change point and break, and no segments.
type RecentTrend struct {
	Trend
	// Recent holds the newest runs' figures, oldest first.
	Recent []float64 `json:"recent"`
}

// AllFindings returns the tests' findings, and then the request names'.
func (v *Verdict) AllFindings() []Finding { return slices.Concat(v.Findings, v.RequestFindings) }

// Finding is the change in one metric of one test. Changes are head minus base,
// whichever direction is better. Error rates are judged in points, so they fill
// the Abs fields; all other metrics fill the Pct fields.
type Finding struct {
	Test string `json:"test"`
	// Request is set for a finding on one request name.
	Request string  `json:"request,omitempty"`
	Metric  string  `json:"metric"`
	Base    float64 `json:"base"`
	Head    float64 `json:"head"`
	// ChangePct is absent when base is zero.
	ChangePct *float64 `json:"change_pct,omitempty"`
	ChangeAbs float64  `json:"change_abs"`
	// Low and High bound the change at the confidence that an alarm needs.
	// They are absent when there were too few rounds for an interval.
	LowPct  *float64 `json:"low_pct,omitempty"`
	HighPct *float64 `json:"high_pct,omitempty"`
	LowAbs  *float64 `json:"low_abs,omitempty"`
	HighAbs *float64 `json:"high_abs,omitempty"`
	// RulesOut is the one-sided 95% bound on the worsening, positive when worse.
	RulesOutPct *float64 `json:"rules_out_pct,omitempty"`
	RulesOutAbs *float64 `json:"rules_out_abs,omitempty"`
	MarginPct   *float64 `json:"margin_pct,omitempty"`
	MarginAbs   *float64 `json:"margin_abs,omitempty"`

	HigherIsBetter bool    `json:"higher_is_better,omitempty"`
	Verdict        Outcome `json:"verdict"`
	// Suspect is true for an inconclusive change that looks like a regression. Format 1
	// began without it, so read it through compare.Suspect.
	Suspect *bool `json:"suspect,omitempty"`
	// Evidence is EvidenceHistory where Base is the history's level.
	Evidence string `json:"evidence,omitempty"`
}

// TestVerdict is the verdict on one test.
type TestVerdict struct {
	Name    string  `json:"name"`
	Verdict Outcome `json:"verdict"`
	Passed  bool    `json:"passed"`
	// Evidence is EvidenceHistory for a test that had only stored runs to go by.
	// HistoryRuns is how many of them were comparable.
	Evidence    string `json:"evidence,omitempty"`
	HistoryRuns int    `json:"history_runs,omitempty"`
	// Reason says why the test was not measured or not compared, or why the history cannot judge it.
	Reason string `json:"reason,omitempty"`
	// BoundPct is set when nothing is suspect, and a slowdown is firmly bounded: it is
	// the largest rise in CPU or median latency that was not ruled out.
	BoundPct *float64 `json:"bound_pct,omitempty"`
	// Questions are what keeps a pass from being green, such as head answering differently.
	Questions []string `json:"questions,omitempty"`
	// Load and Notes are those of the Comparison.
	Load  string   `json:"load,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Advice says how to settle an inconclusive comparison.
	Advice string  `json:"advice,omitempty"`
	Rounds int     `json:"rounds,omitempty"`
	Starts int     `json:"starts,omitempty"`
	WallS  float64 `json:"wall_s,omitempty"`
	// Blocks takes the place of Rounds for a log: the blocks of time on the side that has fewer.
	Blocks int `json:"blocks,omitempty"`

	CPUMsPerRequest   *float64 `json:"cpu_ms_per_request,omitempty"`
	MemoryPeakBytes   *float64 `json:"memory_peak_bytes,omitempty"`
	DroppedIterations *int64   `json:"dropped_iterations,omitempty"`
	GeneratorBound    bool     `json:"generator_bound,omitempty"`
	Checks            *Checks  `json:"checks,omitempty"`
	// Movers lists the request names whose median latency moved most.
	Movers   []Mover  `json:"movers,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Mover is the change in one request name's median latency. It has no interval:
// it shows where to look, and judges nothing.
type Mover struct {
	Name      string  `json:"name"`
	Requests  int64   `json:"requests"`
	BaseMs    float64 `json:"base_ms"`
	HeadMs    float64 `json:"head_ms"`
	ChangePct float64 `json:"change_pct"`
}

// BrokenLimit is a threshold or a resource limit that head did not keep.
type BrokenLimit struct {
	Test string `json:"test"`
	Threshold
}

// Row is one line of the results table, as text. A cell without a figure is "-".
type Row struct {
	Name      string `json:"name"`
	RPS       string `json:"rps"`
	RPSResult string `json:"rps_result"`
	TTFBAvg   string `json:"ttfb_avg"`
	TTFBP90   string `json:"ttfb_p90"`
	ReqStatus string `json:"req_status"`
	Result    string `json:"result"`
}
