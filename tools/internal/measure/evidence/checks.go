package evidence

import (
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
)

const (
	// Source marks a limit that base sets by keeping it.
	Source = "base"

	checkAlpha = 0.001
	// checkFactor is how many times as often head must fail a check.
	checkFactor = 3
	// A check that fails less often than usualShare must fail in manyRounds, as
	// one stall of the machine can fail a check on timing several times in a row.
	usualShare = 0.2
	manyRounds = 4
)

// failedChecks returns the checks that fail on head and not on base. An iteration
// that throws has failed its script's own test of the answer, and counts as one.
func failedChecks(base, head *artifact.Test) (broken []artifact.Threshold) {
	// Base lists only the checks that failed there. It ran the others as often as head, for its requests.
	scale := 1.0
	if base.Requests != nil && head.Requests != nil && *head.Requests > 0 {
		scale = float64(*base.Requests) / float64(*head.Requests)
	}
	for _, check := range failing(head) {
		after := compare.Count{Hits: check.Fails, Of: check.Fails + check.Passes}
		before := compare.Count{Of: max(int64(scale*float64(after.Of)), 1)}
		for _, other := range failing(base) {
			if other.Name == check.Name {
				before = compare.Count{Hits: other.Fails, Of: other.Fails + other.Passes}
			}
		}
		if worse(before, after) && (after.Share() >= usualShare || failsInManyRounds(base, head)) {
			broken = append(broken, artifact.Threshold{Metric: "checks", Expression: check.Name, Value: new(1 - after.Share()), Source: Source})
		}
	}
	before, after := thrown(base), thrown(head)
	if worse(before, after) {
		broken = append(broken, artifact.Threshold{Metric: "checks", Expression: "the iteration ends without an exception", Value: new(1 - after.Share()), Source: Source})
	}
	return broken
}

func worse(before, after compare.Count) bool {
	return after.Share() > min(checkFactor*before.Share(), before.Share()+usualShare) && after.Exceeds(before, checkAlpha)
}

func failing(test *artifact.Test) []artifact.Check {
	if test.Checks == nil {
		return nil
	}
	return test.Checks.Failing
}

func thrown(test *artifact.Test) compare.Count {
	return compare.Count{Hits: test.ThrownIterations, Of: max(int64(test.Metrics["iterations"].Values["count"]), test.ThrownIterations)}
}

func failsInManyRounds(base, head *artifact.Test) bool {
	var more, fewer int
	for before, after := range artifact.PairedRounds(base, head) {
		if after.FailedChecks > before.FailedChecks {
			more++
		} else if after.FailedChecks < before.FailedChecks {
			fewer++
		}
	}
	return more >= manyRounds*max(fewer, 1)
}
