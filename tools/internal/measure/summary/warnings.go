package summary

import (
	"cmp"
	"fmt"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// generatorLimit is the share of its cores beyond which k6 delays its own requests.
const generatorLimit = 0.85

// warn adds the warnings that come from how the launches went.
func (p *pool) warn(test *artifact.Test) {
	test.Warnings = append(test.Warnings, p.warnings...)
	if p.aborted {
		test.Warnings = append(test.Warnings, "k6 stopped the test early, as a threshold with abortOnFail was broken")
	}
	if p.scriptError != "" && p.notMeasured == "" {
		test.Warnings = append(test.Warnings, "k6 logged an error, so iterations may have ended part-way: "+p.scriptError)
	}
	busy := 0.0
	for _, share := range p.generatorBusy {
		busy += share / float64(len(p.generatorBusy))
	}
	if test.GeneratorBound = busy > generatorLimit; test.GeneratorBound {
		test.Warnings = append(test.Warnings, fmt.Sprintf(
			"the load generator was the bottleneck: k6 used %.0f%% of its cores; lower the load or use a larger runner", 100*busy))
	}
}

// conclude adds the warnings that the figures themselves raise, and decides whether
// the test passed. targetRate is in iterations a second, if the plan gives it.
func conclude(test *artifact.Test, targetRate *float64) {
	if dropped := count(test, droppedIterations); dropped > 0 {
		done := count(test, iterations)
		warning := fmt.Sprintf("k6 dropped %.0f of %.0f iterations", dropped, dropped+done)
		if seconds := test.MeasuredS; seconds != nil {
			target := cmp.Or(targetRate, new((done+dropped) / *seconds))
			warning += fmt.Sprintf(", reaching %.1f a second against a target of %.1f", done / *seconds, *target)
		}
		test.Warnings = append(test.Warnings, warning+"; the component was too slow for that load, or the script has too few VUs")
	}
	if c := test.Checks; c != nil && c.Fails > 0 {
		warning := fmt.Sprintf("%d of %d checks failed", c.Fails, c.Passes+c.Fails)
		if len(c.Failing) > 0 {
			warning += fmt.Sprintf(`, most often "%s"`, c.Failing[0].Name)
		}
		test.Warnings = append(test.Warnings, warning)
	}
	if test.SuccessRate != nil && *test.SuccessRate == 0 && test.Duration == nil {
		test.Warnings = append(test.Warnings, "no request connected, so there is no latency to report")
	}
	test.Passed = test.NotMeasured == "" && allHeld(test)
}
