package compare

import (
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// probeAlpha is the chance of the wrong side that a bisection accepts at one look. It can recover from that.
const probeAlpha = 0.02

// StepIn returns the worsening of one metric and its standard error, in a unit in which successive
// steps add up: a hundred times the log ratio, which is close to percent, or else points.
func StepIn(base, head *artifact.Test, focus artifact.Focus) (step, stdErr float64, found bool) {
	c, found := judgeRounds(base, head, artifact.Gate{}).focused(focus)
	return c.worsening() * c.stepUnits(), c.stdErr * c.stepUnits(), found
}

// stepUnits converts from the inner scale to that of StepIn.
func (c change) stepUnits() float64 {
	if c.scale.log {
		return 100
	}
	return 1
}

func (j judgement) focused(focus artifact.Focus) (change, bool) {
	for _, c := range slices.Concat(j.whole, j.requests) {
		if c.Name == focus.Metric && c.request == focus.Request {
			return c, true
		}
	}
	return change{}, false
}

// focusOn lets one metric decide when to stop. Knowing the step's size makes that a choice
// between two levels, which takes fewer rounds than bounding any change by its margin.
func (j judgement) focusOn(focus artifact.Focus, s Status) Status {
	c, found := j.focused(focus)
	if !found {
		return s
	}
	step, worse := focus.Step/c.stepUnits(), c.worsening()
	present, absent := c.outcome == artifact.Regressed, c.settled()
	if step > 0 {
		absent = absent && !focus.Probe || worse < step/2 && c.within(step-worse, probeAlpha)
	}
	if focus.Probe {
		present = worse >= step/2 && c.within(worse, probeAlpha)
	}
	s.CanStop, s.Unnamed, s.NoiseRatio = present || absent, false, c.noiseRatio
	s.Unproven, s.WantsRequests = !s.CanStop && c.large(), s.WantsRequests && c.inPoints()
	s.Plain = focus.Probe || present && c.margins() >= plainMargins
	return s
}
