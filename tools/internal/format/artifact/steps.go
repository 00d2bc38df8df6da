package artifact

// Step is one part of what a test times. A test's steps do not overlap.
type Step struct {
	Name string `json:"name"`
	// Count is the number of samples that went through the step.
	Count    int64 `json:"count"`
	Duration Stats `json:"duration_ms"`
	// SharePct is the step's part of all the time that the test measured.
	SharePct float64 `json:"share_pct"`
}
