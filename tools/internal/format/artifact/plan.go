package artifact

import (
	"slices"
	"strings"
	"time"
)

// Plan is plan.json: a validated test folder and how to run it. It is private
// to one release, and names secrets without holding their values.
type Plan struct {
	Header
	Subject
	// Root is the repository's absolute path, or the test folder's parent outside
	// a repository. All other paths in the plan are relative to it.
	Root   string `json:"root"`
	Folder string `json:"folder"`
	Target Target `json:"target"`
	// Variants holds head alone, or base and then head.
	Variants []Variant `json:"variants"`
	// Secrets names the variables whose values are read at run time and masked.
	Secrets  []string   `json:"secrets,omitempty"`
	Tests    []PlanTest `json:"tests"`
	Gate     Gate       `json:"gate"`
	Warnings []string   `json:"warnings,omitempty"`
	// Shard is set when Tests is a share of the run's. Gate is the whole run's.
	Shard    *Shard   `json:"shard,omitempty"`
	GitCrypt GitCrypt `json:"git_crypt,omitzero"`
}

// GitCrypt says how the repository's encrypted files are unlocked.
type GitCrypt struct {
	// KeyVariable names the variable that holds the key.
	KeyVariable string `json:"key_variable,omitempty"`
	// Unchecked marks a plan that lacks parts for want of the key, and cannot be run.
	Unchecked bool `json:"unchecked,omitempty"`
}

// PlanTest is one k6 script.
type PlanTest struct {
	// Name is the script's exported TEST_NAME, else its file name without the extension.
	Name   string `json:"name"`
	Script string `json:"script"`
	// ScriptHash is the SHA-256 of the script, in hexadecimal.
	ScriptHash string `json:"script_hash"`
	// FilesHash covers the modules that the script imports and the files that it opens.
	FilesHash string     `json:"files_hash,omitempty"`
	Scenarios []Scenario `json:"scenarios"`
	// Thresholds holds the script's threshold expressions by metric or sub-metric.
	Thresholds map[string][]string `json:"thresholds,omitempty"`
	// TargetRPS is the script's exported RPS_THRESHOLD; TTFBLimitMs its TTFB_THRESHOLD.
	TargetRPS   *float64 `json:"target_rps,omitempty"`
	TTFBLimitMs *float64 `json:"ttfb_limit_ms,omitempty"`
	// MaxDuration is the longest that k6 may take for the scenarios, graceful stops included.
	MaxDuration time.Duration `json:"max_duration_ns"`
	// NoLoad is true for a script that names no users, duration or iterations.
	NoLoad bool `json:"no_load,omitempty"`
	// MaxRPS is the script's rps option, a cap on requests a second.
	MaxRPS float64 `json:"max_rps,omitempty"`
	// ThinkTime adds up the sleeps that the script's text spells as numbers or ranges. It is a
	// guess at a journey's length, until one has been timed.
	ThinkTime time.Duration `json:"think_time_ns,omitempty"`
	// Imports is true for a script that imports more than k6's own modules.
	Imports bool   `json:"imports,omitempty"`
	Pacing  Pacing `json:"pacing"`
	Policy  Policy `json:"policy"`
}

// FixedRate reports whether the script, not the component, sets the measured request rate.
func (t *PlanTest) FixedRate() bool {
	fixed := false
	for _, scenario := range t.Scenarios {
		if !scenario.Warmup {
			if fixed = scenario.ArrivalRate(); !fixed {
				break
			}
		}
	}
	return fixed
}

// Scenario is the shape of one k6 scenario, as k6 derives it from the options.
type Scenario struct {
	Name     string `json:"name"`
	Executor string `json:"executor"`
	// Warmup marks a scenario whose requests are not measured.
	Warmup    bool          `json:"warmup,omitempty"`
	StartTime time.Duration `json:"start_time_ns,omitempty"`
	// Duration is the sum of the stages for a ramp, and 0 for a count of iterations.
	Duration time.Duration `json:"duration_ns,omitempty"`
	VUs      int           `json:"vus,omitempty"`
	// Rate is iterations a second, for constant-arrival-rate.
	Rate float64 `json:"rate_per_s,omitempty"`
	// Level is the load that the typical iteration meets, and MeanLevel the average
	// over time: iterations a second for an arrival rate, and otherwise users.
	Level     float64 `json:"level"`
	MeanLevel float64 `json:"mean_level"`
	// PreAllocatedVUs is how many of an arrival rate's VUs the script expects to need.
	PreAllocatedVUs int `json:"pre_allocated_vus,omitempty"`
	// Iterations is the count of a scenario that has one, over all its users.
	Iterations int64 `json:"iterations,omitempty"`
	// StopsAt is when k6 first tells a user to stop, and Grace how long it then waits.
	StopsAt time.Duration `json:"stops_at_ns,omitempty"`
	Grace   time.Duration `json:"grace_ns,omitempty"`
}

// ArrivalRate reports whether iterations start on a schedule, however long they take.
func (s Scenario) ArrivalRate() bool { return strings.HasSuffix(s.Executor, "-arrival-rate") }

// The executors that code singles out.
const (
	ConstantVUs         = "constant-vus"
	ConstantArrivalRate = "constant-arrival-rate"
	PerVUIterations     = "per-vu-iterations"
)

// Measured returns the script's scenarios without the warm-up.
func (t *PlanTest) Measured() []Scenario {
	return slices.DeleteFunc(slices.Clone(t.Scenarios), func(s Scenario) bool { return s.Warmup })
}

// When the seeded state is restored.
const (
	ResetNever = "never"
	ResetTest  = "test"
	ResetRound = "round"
)

// How the variants of a comparison share the machine.
const (
	// PairingTogether loads both at once.
	PairingTogether = "together"
	// PairingAlternate keeps both started and loads one at a time.
	PairingAlternate = "alternate"
	// PairingInTurn never has both started.
	PairingInTurn = "in-turn"
)

// Pacing says how a test is run. Apart from Reset it concerns comparisons only.
type Pacing struct {
	Reset  string        `json:"reset"`
	Budget time.Duration `json:"budget_ns"`
	// Pairing, Round and Warmup are chosen by load-runner where they are unset.
	Pairing string         `json:"pairing,omitempty"`
	Round   time.Duration  `json:"round_ns,omitempty"`
	Warmup  *time.Duration `json:"warmup_ns,omitempty"`
	// NoRestart keeps one pair of instances for the whole comparison.
	NoRestart bool `json:"no_restart,omitempty"`
	// AsWritten makes each round a whole run of the script, with its own ramps, rates and counts.
	AsWritten bool `json:"as_written,omitempty"`
	// NoExplain counts no calls and takes no profile. Profile takes one whatever the verdict.
	NoExplain bool `json:"no_explain,omitempty"`
	Profile   bool `json:"profile,omitempty"`
}
