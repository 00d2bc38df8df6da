package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

// launchedRounds is the source of rounds that are each a launch of their own, at k6's pace.
type launchedRounds struct {
	*comparison
	// job is what each round runs, and warmUp what a fresh instance gets first, if anything.
	job                    job
	warmUp                 *job
	baseRounds, headRounds []artifact.Round
	starting               time.Duration
}

func (c *comparison) runAsWritten(ctx context.Context) error {
	c.result.Paced, c.result.Load = false, "the script as written, once a round"
	if warmup := c.test.Pacing.Warmup; warmup != nil && *warmup > 0 {
		c.note("there was no warm-up of %s, as the script ran as written; give it a scenario named warmup", *warmup)
	}
	// Each launch runs setup() and counts from 0 again, so each gets fresh instances.
	if c.restarts == restartsSometimes {
		c.restarts = restartsAlways
	}
	c.overrun = "one round of this script takes that long"
	return c.measure(ctx, &launchedRounds{comparison: c}, c.restarts, false)
}

// runShortened is for a k6 that cannot be paced. It cuts the script's average level to a round's length.
func (c *comparison) runShortened(ctx context.Context) error {
	pacing := &c.test.Pacing
	c.result.Paced, c.result.Load, pacing.AsWritten = false, "the script's average level, in short runs", true
	rounds := &launchedRounds{comparison: c, job: averageLoad(c.test, max(cmp.Or(pacing.Round, turnLength), shortestRound))}
	if length := *cmp.Or(pacing.Warmup, new(shortestRound)); length > 0 {
		rounds.warmUp = new(averageLoad(c.test, max(length, shortestRound)))
	}
	return c.measure(ctx, rounds, c.restarts, rounds.job.loads != nil)
}

// start gives some sides fresh instances, and their warm-up.
func (w *launchedRounds) start(ctx context.Context, sides ...*side) error {
	if _, err := w.freshInstances(ctx, w.round == 0, sides...); err != nil || w.warmUp == nil {
		return err
	}
	j := *w.warmUp
	j.folder, j.partial, j.cores = "warm-up", true, w.cores.generator
	launches, err := w.runJob(ctx, j, sides...)
	for _, launch := range launches {
		w.discard(launch) // a script that failed in it will fail in the round
	}
	return err
}

func (w *launchedRounds) restart(ctx context.Context, _ time.Duration) error {
	if w.pairing == artifact.PairingInTurn {
		return nil // each round starts its own
	}
	began := time.Now()
	err := w.start(ctx, w.order(w.starts)...)
	if len(w.headRounds) == 0 {
		w.stretch(w.elapsed(), "start-up took more than half of it")
	}
	w.starting = time.Since(began)
	return w.retry(ctx, err)
}

func (w *launchedRounds) restartCost() time.Duration { return w.starting }

func (w *launchedRounds) measureRound(ctx context.Context) error {
	w.round++
	w.Progress.Statusf("round %d, %.0f s of %.0f s", w.round, w.elapsed().Seconds(), w.limit.Seconds())
	launches, err := w.loadBoth(ctx)
	entries := map[string]artifact.Test{}
	for _, launch := range launches {
		entries[launch.Variant] = summary.Launches(w.dir, w.Plan, w.test, []artifact.Launch{launch})
	}
	base, head := entries[w.base.variant.Name], entries[w.head.variant.Name]
	switch {
	case err != nil:
	case head.NotMeasured != "":
		err = errHeadFailed
	case base.NotMeasured != "":
		err = scriptFailsOnBase(base.NotMeasured, summary.LacksEndpoint(&base))
	case base.SuccessRate != nil && *base.SuccessRate == 0 && *cmp.Or(head.SuccessRate, new(0.0)) > 0:
		err = scriptFailsOnBase("100% of its requests failed there", summary.LacksEndpoint(&base))
	}
	if _, onBase := errors.AsType[baseFailure](err); onBase {
		return w.retry(ctx, err)
	}
	w.record.Launches = append(w.record.Launches, launches...)
	if err == nil {
		w.baseRounds, w.headRounds, w.baseFaults = append(w.baseRounds, base.Rounds...), append(w.headRounds, head.Rounds...), 0
	}
	return err
}

// retry gives base another start after a fault that may pass.
func (w *launchedRounds) retry(ctx context.Context, err error) error {
	failure, onBase := errors.AsType[baseFailure](err)
	if w.confirmHosts(ctx, err); !onBase || ctx.Err() != nil {
		return err
	}
	w.head.start = 0 // even with restart: false
	if w.baseFaults++; w.baseFaults >= baseTries || errors.Is(failure.error, errNoEndpoint) || w.elapsed() > w.limit {
		return err
	}
	w.note("base was started again after a fault: %s", firstLine(failure))
	return errStartOver
}

func (w *launchedRounds) loadBoth(ctx context.Context) (launches []artifact.Launch, err error) {
	j, sides := w.job, w.order(w.round-1)
	j.round, j.partial, j.cores = w.round, true, w.cores.generator
	if w.pairing == artifact.PairingTogether {
		return w.runJob(ctx, j, sides...)
	}
	for _, side := range sides {
		if w.pairing == artifact.PairingInTurn {
			if err := w.start(ctx, side); err != nil {
				return launches, err
			}
		}
		launch, err := w.runJob(ctx, j, side)
		if launches = append(launches, launch...); err != nil {
			return launches, err
		}
	}
	return launches, nil
}

func (w *launchedRounds) finish(context.Context) error { return nil }
func (w *launchedRounds) budget() time.Duration        { return w.limit - windDown }

func (w *launchedRounds) rounds() (base, head []artifact.Round, whole bool) {
	return w.baseRounds, w.headRounds, true
}
