package compare

import "gitlab.com/cperf/cperf/tools/internal/format/artifact"

const (
	// earlyShare is the part of a test's false-alarm rate that early looks may
	// spend between them. A large change needs little of it; a small one is decided
	// by the look at the end of the budget.
	earlyShare = 0.35
	// overtimeShare is kept for the looks beyond the budget.
	overtimeShare = 0.1
)

// Overtime is the multiple of its budget that a test may take while a change of
// many times its margin is unproven.
const Overtime = 2

// NextLook adds a look to those taken. progress is the part of the time budget
// that has passed: 1 at its end, and up to Overtime. Each look gets a share of alpha in
// proportion to it (alpha spending, after Lan and DeMets). So the shares never
// add up to more than 1, however many looks there are.
func NextLook(taken []artifact.Look, rounds int, progress float64) []artifact.Look {
	allowed := earlyShare * progress
	if progress >= 1 {
		allowed = 1 - overtimeShare*(Overtime-min(progress, Overtime))/(Overtime-1)
	}
	for _, look := range taken {
		allowed -= look.Share
	}
	return append(taken, artifact.Look{Rounds: rounds, Share: max(allowed, 0)})
}
