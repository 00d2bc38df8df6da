package artifact

import (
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
	ScriptHash string     `json:"script_hash"`
	Scenarios  []Scenario `json:"scenarios"`
	// Thresholds holds the script's threshold expressions by metric or sub-metric.
	Thresholds map[string][]string `json:"thresholds,omitempty"`
	// TargetRPS is the script's exported RPS_THRESHOLD; TTFBLimitMs its TTFB_THRESHOLD.
	TargetRPS   *float64 `json:"target_rps,omitempty"`
	TTFBLimitMs *float64 `json:"ttfb_limit_ms,omitempty"`
	// MaxDuration is the longest that k6 may take for the scenarios, graceful stops included.
	MaxDuration time.Duration `json:"max_duration_ns"`
	Pacing      Pacing        `json:"pacing"`
	Policy      Policy        `json:"policy"`
}

// FixedRate reports whether the script, not the component, sets the measured request rate.
func (t *PlanTest) FixedRate() bool {
	fixed := false
	for _, scenario := range t.Scenarios {
		if !scenario.Warmup {
			if fixed = strings.HasSuffix(scenario.Executor, "-arrival-rate"); !fixed {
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
}

// The executors whose load is steady, so that a part stands for the whole.
const (
	ConstantVUs         = "constant-vus"
	ConstantArrivalRate = "constant-arrival-rate"
)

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
}
