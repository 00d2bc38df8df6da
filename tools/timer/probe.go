package timer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// maxInARow is how often the limit or a fault may strike without a creation between.
const maxInARow = 5

// probe is one run of timed creations, one at a time.
type probe struct {
	*probeFlags
	progress *cli.Progress
	// timed waits for a creation as long as it is told to; client makes all other calls.
	timed, client *gitlab.Client
	project       int
	// name is unique to the run. It names the generated branch and begins each pipeline's mark.
	name string
	// ref is what pipelines are created for, and content what a dry run is given in its place.
	ref, content string
	// foreign holds the pipelines that are known not to be the probe's.
	foreign map[int]bool

	samples []sample
	limited int
	// unanswered counts the requests that may have made a pipeline without naming it in
	// time. recovered is a set, as a search and a late reply can both name one.
	unanswered int
	recovered  map[int]bool
}

func (r *probe) unaccounted() int { return r.unanswered - len(r.recovered) }

// sample is one creation. One that got no reply in time lasted at least the timeout.
type sample struct {
	start    time.Time
	length   time.Duration
	timedOut bool
}

func (f *probeFlags) measure(ctx context.Context, p entry.Process, results *artifact.Results) error {
	base, err := f.readBase()
	if err != nil {
		return err
	}
	run := &probe{
		probeFlags: f, progress: cli.NewProgress(p), name: "cperf-timer-" + strings.ToLower(rand.Text()[:12]),
		foreign: map[int]bool{}, recovered: map[int]bool{},
	}
	if err := run.connect(ctx, p); err != nil {
		return err
	}
	if err = run.prepare(ctx); err == nil {
		err = run.loop(ctx)
	}
	err = errors.Join(err, run.cleanUp(ctx))
	run.report(results, base, err)
	return err
}

func (r *probe) connect(ctx context.Context, p entry.Process) (err error) {
	config := gitlab.BotConfig(r.APIURL, p.Getenv)
	if r.client, err = gitlab.New(config); err != nil {
		return err
	}
	config.Timeout = r.Timeout + r.Grace + time.Minute
	if r.timed, err = gitlab.New(config); err != nil {
		return err
	}
	// This also opens the connection, so that the first sample holds no handshake.
	project, err := r.timed.FindProject(ctx, r.Project)
	if err != nil {
		return err
	}
	r.project, r.ref = project.ID, cmp.Or(r.Ref, project.DefaultBranch)
	if r.ref == "" {
		return cli.BadInputf("project %s has no branch; commit any file to it first", r.Project)
	}
	if r.ownsBranch() && cmp.Or(project.ConfigPath, gitlab.ConfigFile) != gitlab.ConfigFile {
		return cli.BadInputf("project %s takes its CI configuration from %q, so its real jobs would run in place of the generated ones; use a project that reads %s",
			r.Project, project.ConfigPath, gitlab.ConfigFile)
	}
	return nil
}

func (r *probe) ownsBranch() bool { return r.generated() && !r.Lint }

func (r *probe) prepare(ctx context.Context) error {
	switch {
	case r.ownsBranch():
		from := r.ref
		r.ref = r.name
		r.progress.Infof("Committing %d jobs to the temporary branch %s", r.size().jobs, r.ref)
		// A commit that is cut short could land after the branch was looked for.
		err := r.client.BranchOff(context.WithoutCancel(ctx), r.project, from, r.ref, "Add a configuration for pipeline-timer", r.size().files(r.name))
		if err != nil {
			return explainRefusal(fmt.Errorf("branch off %s: %w", from, err))
		}
	case r.generated():
		r.content = r.size().inline(r.name)
	case !r.Lint:
		r.progress.Warnf("the jobs of %s are real: each pipeline is cancelled at once, but an idle runner may start a job first", r.ref)
		earlier, err := r.candidates(ctx)
		for _, pipeline := range earlier {
			r.foreign[pipeline.ID] = true
		}
		return err
	}
	return nil
}

func (r *probe) loop(ctx context.Context) error {
	interval := time.Duration(float64(time.Minute) / r.PerMinute)
	r.progress.Infof("Timing %d creations, at most %g a minute", r.Count, r.PerMinute)
	var next time.Time
	for setbacks := 0; len(r.samples) < r.Count; {
		if err := pause(ctx, time.Until(next)); err != nil {
			return err
		}
		next = time.Now().Add(interval)
		a, err := r.attempt(ctx)
		if err != nil {
			return err
		}
		switch {
		case gitlab.IsCreationLimited(a.err):
			r.limited++
			next = time.Now().Add(max(r.LimitWait, interval))
			r.progress.Infof("The creation limit was reached; waiting %s", r.LimitWait)
		case refused(a.err):
			return explainRefusal(a.err)
		case ctx.Err() != nil:
			return errInterrupted
		default:
			r.record(a)
		}
		if a.err == nil || errors.Is(a.err, errNoReply) {
			setbacks = 0
		} else if setbacks++; setbacks == maxInARow {
			return fmt.Errorf("%w (%d times in a row)", a.err, maxInARow)
		}
	}
	return nil
}

// record counts a creation that failed or came late as slow. Leaving it out
// would make an instance look the better the worse it is.
func (r *probe) record(a attempt) {
	s := sample{start: a.start, length: a.length, timedOut: a.err != nil || a.length > r.Timeout}
	if s.timedOut {
		s.length = max(s.length, r.Timeout)
		r.progress.Infof("Creation %d counts as %s: %v", len(r.samples)+1, s.length.Round(time.Millisecond), cmp.Or(a.err, errNoReply))
	}
	r.samples = append(r.samples, s)
	r.progress.Statusf("%d of %d, the last in %s", len(r.samples), r.Count, s.length.Round(time.Millisecond))
}
