package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
)

const (
	// baseTries is how many starts in a row base may spoil before a round has come of one.
	baseTries = 2
	// fewIterations is how many show that something always fails.
	fewIterations = 3
	// Extra iterations fail from extraFaults on, and from extraShare more faults a request than the script's own have.
	extraFaults = 3
	extraShare  = 0.02
	// unansweredShare of head's iterations settle the test: it has failed.
	unansweredShare = 0.02
)

var (
	// errNoEndpoint is the fault of a base that lacks what a test asks for, as a test of a new endpoint does.
	errNoEndpoint = errors.New("base has no such endpoint yet")
	// errTooFree means that the script fails where cperf goes beyond its counts.
	errTooFree = errors.New("the script does not bear more iterations or users")
	// errStalled means that an iteration waits for an answer that will not come.
	errStalled = errors.New("a request was never answered")
)

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ":")
}

// watch returns what keeps the loads from going on, if anything does.
func (p *pacedRounds) watch(ctx context.Context) error {
	p.noteJourneys()
	p.allowForJourney()
	if p.sender != nil && p.continuous() && time.Since(p.adjusted) > 2*shortestRound {
		p.adjust(ctx)
	}
	if p.tooFree() {
		return errTooFree
	}
	base, head := p.loadOf(p.base), p.loadOf(p.head)
	if head != nil && head.ended() {
		return cmp.Or(head.err, errHeadFailed)
	}
	if base != nil && base.ended() {
		return p.baseEnded(base)
	}
	if err := p.compareOutcomes(ctx); err != nil {
		return err
	}
	now := time.Now()
	if slices.ContainsFunc(p.loads, func(l *load) bool { return len(p.overdue(l, now)) > 0 }) {
		return errStalled
	}
	return nil
}

// latest returns what a side's newest launch has done, and earlier ones where each runs only an iteration or two.
func (p *pacedRounds) latest(s *side) (progress summary.Progress) {
	for _, feed := range slices.Backward(p.feeds[s]) {
		next := feed.Progress()
		progress.Own, progress.Extra, progress.Missing = progress.Own.Plus(next.Own), progress.Extra.Plus(next.Extra), progress.Missing+next.Missing
		if p.loadMode > ownCount || progress.Own.Iterations >= fewIterations {
			break
		}
	}
	return progress
}

// tooFree reports whether both sides fail in the iterations that the script would not have run.
func (p *pacedRounds) tooFree() bool {
	if p.loadMode == ownCount {
		return false
	}
	// A script may abort the test when its data runs out. If it had another reason, it will again.
	aborted := slices.ContainsFunc(p.loads, func(l *load) bool { return l.ended() && l.err == nil && l.users.census().extras })
	return aborted || !slices.ContainsFunc(p.sides(), func(s *side) bool {
		own, extra := p.latest(s).Own, p.latest(s).Extra
		if p.loadMode == moreUsers {
			own = summary.Outcomes{} // even its first iteration may have met another user's
		}
		faultShare := func(o summary.Outcomes) float64 { return float64(o.Faults) / float64(max(o.Requests, o.Iterations, 1)) }
		failing := extra.Faults >= extraFaults && faultShare(extra) > 1.5*faultShare(own)+extraShare
		idle := extra.Iterations > extraFaults && extra.Requests == 0 && p.latest(s).Own.Requests > 0
		return !failing && !idle
	})
}

func (p *pacedRounds) baseEnded(base *load) error {
	if _, unreachable := errors.AsType[noPacerError](base.err); unreachable || errors.Is(base.err, docker.ErrNoAnswer) {
		return base.err
	}
	if base.err != nil {
		return baseFailure{fmt.Errorf("base was lost under load: %w", base.err)}
	}
	return scriptFailsOnBase(cmp.Or(base.launch.Error, fmt.Sprintf("k6 exited with %d", base.launch.ExitCode)), base.feed.Progress().Missing > 0)
}

func scriptFailsOnBase(cause string, missing bool) error {
	if missing {
		return baseFailure{fmt.Errorf("%w: %s", errNoEndpoint, cause)}
	}
	return baseFailure{errors.New("the test fails on base: " + cause)}
}

// compareOutcomes recognises a script that works on one side only, or on neither.
func (p *pacedRounds) compareOutcomes(ctx context.Context) error {
	progress := p.latest(p.base)
	base, head := progress.Total(), p.latest(p.head).Total()
	// Sides that share their state refuse each other's "unique" values.
	if base.Faults > 1 && head.Faults > 1 {
		p.sameSeeds.Store(false)
	}
	switch {
	case head.Iterations >= fewIterations && head.Requests == 0 && head.Faults >= head.Iterations:
		return errHeadFailed
	case base.Iterations < fewIterations || base.Succeeded > 0 || head.Succeeded == 0:
		return nil
	case base.Requests == 0:
		return scriptFailsOnBase("it made no request there", progress.Missing > 0)
	case base.Requests < roundRequests && p.loadMode > ownCount:
		return nil
	}
	// A base that has just died fails every request too, and the recorder will say so.
	if l := p.loadOf(p.base); l != nil && l.side.instance.Check(ctx) != nil {
		return nil
	}
	return scriptFailsOnBase("100% of its requests failed there", 2*progress.Missing >= base.Requests)
}

func (p *pacedRounds) overdue(l *load, now time.Time) []time.Time {
	var other census
	for _, side := range p.loads {
		if side != l {
			other = side.users.census()
		}
	}
	return l.users.census().overdue(other, p.journeys, now)
}

// afterFault ends a start that a fault has spoiled, and says whether another may follow.
func (p *pacedRounds) afterFault(ctx context.Context, err error) error {
	failure, onBase := errors.AsType[baseFailure](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errStalled):
		return p.endStalled(ctx)
	case !onBase:
		return err
	}
	p.confirmHosts(ctx, err)
	// A script that fails on both sides has failed on head.
	head := p.loadOf(p.head)
	if head != nil && head.users.census().waiting == 0 && head.users.census().total() == 0 {
		for !head.ended() && head.users.census().waiting == 0 && ctx.Err() == nil {
			time.Sleep(pollInterval)
		}
	}
	before := p.lastSoundRound()
	if stopErr := p.abandonStart(ctx, before); stopErr != nil {
		return stopErr
	} else if head != nil && head.launch.ExitCode != 0 {
		return errHeadFailed
	}
	if p.baseFaults++; p.soundRounds < before {
		p.soundRounds, p.baseFaults = before, 1
	}
	p.head.start = 0 // even with restart: false
	if errors.Is(failure.error, errNoEndpoint) || p.baseFaults >= baseTries || p.soundRounds == 0 && p.elapsed() > p.limit {
		return err
	}
	p.note("base was started again after a fault: %s", firstLine(failure))
	return errStartOver
}

// lastSoundRound leaves out the last rounds if base was already failing in them.
func (p *pacedRounds) lastSoundRound() (sound int) {
	base, head, _ := p.rounds()
	for _, before := range slices.Backward(base) {
		i := slices.IndexFunc(head, func(r artifact.Round) bool { return r.Round == before.Round })
		if i < 0 {
			continue
		}
		_, sampled := before.Figures[metric.CPU]
		_, expected := head[i].Figures[metric.CPU]
		if before.Round <= p.round-2 || before.Figures[metric.Errors] <= head[i].Figures[metric.Errors] && sampled == expected {
			return before.Round
		}
	}
	return 0
}

// abandonStart stops the loads in the middle of a round. Its number is not used
// again, as a launch may have had it for its files and its CPERF_ROUND.
func (p *pacedRounds) abandonStart(ctx context.Context, lastRound int) error {
	defer func() { p.round++ }()
	return p.stopLoads(ctx, lastRound)
}

// endStalled gives every iteration that is under way the time to become overdue
// too, so that each is either answered or counted.
func (p *pacedRounds) endStalled(ctx context.Context) error {
	p.pause()
	p.mark(ctx, summary.None, p.loads...)
	deadline := time.Now().Add(overdueAfter + overdueFactor*p.journey())
	for time.Now().Before(deadline) && ctx.Err() == nil && slices.ContainsFunc(p.loads, func(l *load) bool {
		return !l.ended() && len(l.users.census().running) > len(p.overdue(l, time.Now()))
	}) {
		time.Sleep(pollInterval)
	}
	var share float64
	if head := p.loadOf(p.head); head != nil {
		share = float64(len(p.overdue(head, time.Now()))) / float64(max(head.users.census().total(), 1))
	}
	if err := p.abandonStart(ctx, p.round); err != nil {
		return err
	}
	if p.stalls++; share >= unansweredShare || p.stalls > baseTries {
		return errNoMoreRounds
	}
	return errStartOver
}
