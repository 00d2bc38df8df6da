package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/compare"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// windDown is kept back from the budget, to stop the last start.
const windDown = 500 * time.Millisecond

// comparison is what the two ways of loading a test's sides have in common.
type comparison struct {
	*testRun
	pairing  string
	restarts restarts
	cores    placement
	began    time.Time
	// limit is the budget, or more for the cause that overrun gives.
	limit   time.Duration
	overrun string
	result  *artifact.Comparison

	// round is the number of the latest round, or of a start that gave none.
	round int
	// headFirst says who goes first in the first start.
	headFirst bool
	// baseFaults counts the starts that base spoiled.
	baseFaults int
	// concluding is set when the load's next end is likely its last. status is that of the latest look by then.
	concluding bool
	status     compare.Status
}

// errHeadFailed ends a comparison whose script fails on head. The summary says why.
var errHeadFailed = errors.New("the script fails on head")

// noPacerError means that k6 runs where it cannot ask for its permits.
type noPacerError struct{ cause string }

func (e noPacerError) Error() string { return e.cause }

// compare runs the test in paired rounds.
func (t *testRun) compare(ctx context.Context) error {
	pacing := t.test.Pacing
	c := &comparison{testRun: t, began: time.Now(), limit: pacing.Budget, headFirst: rand.IntN(2) == 0}
	c.result = &artifact.Comparison{Against: t.base.variant.Name, BudgetS: pacing.Budget.Seconds()}
	c.pairing = c.choosePairing()
	c.cores, c.restarts = place(t.machine.Pinnable, c.pairing), c.chooseRestarts()

	run := c.runPaced
	if pacing.AsWritten {
		run = c.runAsWritten
	}
	err := run(ctx)
	if errors.Is(err, target.ErrCoresRefused) {
		t.machine.Pinnable, c.cores = nil, placement{}
		c.startOver()
		err = run(ctx)
	}
	if c.pairing == artifact.PairingTogether && len(c.cores.component) == 0 && t.Remote == nil && t.Plan.Target.Kind != artifact.TargetURL {
		c.note("base and head could not be pinned to cores apart from k6, so the result is less precise")
	}
	if unreachable, is := errors.AsType[noPacerError](err); is && ctx.Err() == nil {
		c.note("k6 was launched anew for each round, at the script's own level, because it could not ask cperf for its pace (%s)", unreachable.cause)
		c.startOver()
		err = c.runShortened(ctx)
	}
	if errors.Is(err, errHeadFailed) {
		return nil
	} else if err != nil {
		return err
	}
	c.result.Pairing, c.result.WallS, t.record.Comparison = c.pairing, c.elapsed().Seconds(), c.result
	if c.elapsed() > scale(pacing.Budget, slack) && c.overrun != "" {
		c.note("the comparison took %.0f s, more than the budget of %s, because %s", c.elapsed().Seconds(), pacing.Budget, c.overrun)
	}
	return nil
}

// measure runs the schedule on a source of rounds.
func (c *comparison) measure(ctx context.Context, source roundSource, restarts restarts, patient bool) error {
	c.result.Looks = nil
	s := schedule{
		source: source, restarts: restarts, gate: c.Plan.Gate, patient: patient,
		head:       artifact.Test{Name: c.test.Name, Policy: c.test.Policy, FixedRate: c.result.Paced || c.test.FixedRate(), Comparison: c.result},
		concluding: func(status compare.Status) { c.concluding, c.status = true, status },
	}
	err := s.run(ctx)
	c.status = s.status
	if _, onBase := errors.AsType[baseFailure](err); onBase && ctx.Err() == nil && len(s.head.Rounds) >= compare.MinRounds {
		c.note("the rounds ended early, as %v", firstLine(err))
		s.lookLast()
		err = nil
	}
	if err == nil {
		c.Progress.Infof("%s on %s in %.0f s", wording.Counted(len(s.head.Rounds), "round"), wording.Counted(s.starts, "start"), c.elapsed().Seconds())
		c.overrun = cmp.Or(s.overrun, c.overrun)
	}
	return err
}

// note records what a reader should know of how the rounds were measured.
func (c *comparison) note(format string, args ...any) {
	if text := c.Secrets.Mask(fmt.Sprintf(format, args...)); !slices.Contains(c.result.Notes, text) {
		c.result.Notes = append(c.result.Notes, text)
	}
}

// startOver forgets what was measured, and has the next start use fresh instances.
func (c *comparison) startOver() {
	for _, launch := range c.record.Launches {
		c.discard(launch)
	}
	c.record.Launches, c.head.start = nil, 0
	c.limit = max(c.limit, c.elapsed()+c.test.Pacing.Budget/2)
}

func (c *comparison) discard(launch artifact.Launch) {
	_ = os.RemoveAll(filepath.Join(c.dir, filepath.Dir(launch.Log))) // run.json does not list it, so it does no harm
}

// choosePairing loads both sides at once, which cancels the most noise, unless
// they cannot coexist or cperf.yml says otherwise.
func (c *comparison) choosePairing() string {
	reason := cmp.Or(c.base.build.Exclusive(), c.head.build.Exclusive())
	if reason == "" {
		return cmp.Or(c.test.Pacing.Pairing, artifact.PairingTogether)
	}
	if c.test.Pacing.Pairing != artifact.PairingInTurn {
		c.warn(&c.record.Warnings, "base and head were started in turn, so the result is less precise, because %s", reason)
	}
	return artifact.PairingInTurn
}

func (c *comparison) chooseRestarts() restarts {
	switch pacing := c.test.Pacing; {
	case c.pairing == artifact.PairingInTurn || pacing.Reset == artifact.ResetRound:
		return restartsAlways
	case pacing.NoRestart || c.Plan.Target.Kind == artifact.TargetURL:
		return restartsNever
	}
	return restartsSometimes
}

// order returns the sides in the order of a turn. Who goes first swaps with each
// turn, in a pattern that no steady drift favours: ABBA, BAAB, and so on.
func (c *comparison) order(turn int) []*side {
	sides := c.sides()
	if c.headFirst != (bits.OnesCount(uint(turn))%2 == 1) {
		slices.Reverse(sides)
	}
	return sides
}

func (c *comparison) elapsed() time.Duration { return time.Since(c.began) }

// stretch raises the limit so that the rounds get half of the budget after a moment.
func (c *comparison) stretch(after time.Duration, cause string) {
	if needed := after + c.test.Pacing.Budget/2; needed > c.limit {
		c.limit, c.overrun = needed, cause
	}
}

// freshInstances gives the sides new instances, unless the last test's should serve
// this one too: fresh ones tell more, but not at any price.
func (c *comparison) freshInstances(ctx context.Context, first bool, sides ...*side) (kept bool, err error) {
	pacing, base, head := c.test.Pacing, c.base, c.head
	paired := base.instance != nil && head.instance != nil && head.start > 0 && base.start == head.start
	kept = paired && len(sides) == 2 && slices.Equal(head.cores, c.cores.component) && pacing.Reset == artifact.ResetNever &&
		(pacing.NoRestart || first && head.startTime > pacing.Budget/4)
	if !kept {
		if err = c.stop(ctx, c.sides()...); err == nil {
			err = c.restart(ctx, c.cores.component, sides...)
		}
		if err != nil {
			c.head.start = 0 // a pair that is half seeded must not serve the next test
			return false, err
		}
		if c.record.StartupS == nil {
			c.record.StartupS = map[string][]float64{}
		}
		for _, side := range sides {
			c.record.StartupS[side.variant.Name] = append(c.record.StartupS[side.variant.Name], side.readyTime.Seconds())
		}
	}
	c.vendor(ctx, sides[0])
	return kept, nil
}
