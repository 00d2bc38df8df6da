package runner

import (
	"context"
	"math"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const (
	// ownRateLength is how long head is held at the script's own rate, or ownRateJourneys if that is longer.
	ownRateLength   = 10 * time.Second
	ownRateJourneys = 5
)

// checkOwnRate loads a fresh head alone, with the whole machine, if the paced rounds
// leave one of the script's limits on its rate unsettled.
func (c *comparison) checkOwnRate(ctx context.Context, journey time.Duration, wasLowered bool) error {
	launches := slices.DeleteFunc(slices.Clone(c.record.Launches), func(l artifact.Launch) bool { return l.Variant != c.head.variant.Name })
	if c.test.Policy.Focus != nil || !summary.NeedsOwnRate(c.dir, c.Plan, c.test, launches, wasLowered) {
		return nil
	}
	c.Progress.Infof("Checking the limits on the rate: head alone, at the script's own rate")
	if err := c.stop(ctx, c.sides()...); err != nil {
		return err
	}
	if err := c.restart(ctx, nil, c.head); err != nil {
		return err
	}
	j := averageLoad(c.test, max(ownRateLength, ownRateJourneys*journey))
	j.round, j.folder, j.partial = c.round+1, "own-rate", true
	launches, err := c.runJob(ctx, j, c.head)
	if len(launches) > 0 {
		c.record.OwnRate = &launches[0]
	}
	c.overrun = "the script's rate was checked afterwards"
	c.note("the limits on the rate were checked on head alone, at the script's own rate")
	return err
}

// averageLoad returns the job that holds a script at its average level for a length
// of time. A script that is no longer, or that counts iterations, runs as it is.
func averageLoad(test *artifact.PlanTest, length time.Duration) job {
	measured := test.Measured()
	_, span := timeline(measured)
	if span <= length || slices.ContainsFunc(measured, func(s artifact.Scenario) bool { return s.Iterations > 0 }) {
		return job{}
	}
	j := job{loads: map[string]*k6.Load{}}
	for _, s := range measured {
		level := s.MeanLevel * s.Duration.Seconds() / span.Seconds()
		if level == 0 {
			continue
		}
		load := &k6.Load{Duration: length, VUs: int(math.Ceil(level))}
		held := artifact.Scenario{Name: s.Name, Executor: artifact.ConstantVUs, Duration: length}
		if s.ArrivalRate() {
			load.Rate, load.VUs, load.MaxVUs = level, max(s.PreAllocatedVUs, 1), s.VUs
			held.Executor, held.Rate = artifact.ConstantArrivalRate, level
		}
		j.loads[s.Name], j.scenarios = load, append(j.scenarios, held)
	}
	return j
}
