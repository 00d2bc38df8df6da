package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
	"gitlab.com/cperf/cperf/tools/runner/internal/remote"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// session is one run of a plan.
type session struct {
	target.Setting
	dir string
	run artifact.Run
	k6  k6.Binary
	// live is k6's further output, if one was asked for.
	live        string
	liveWarning sync.Once
	// key is nil unless keyVariable, or the plan, names a git-crypt key.
	key         *gitcrypt.Key
	keyVariable string
	// image is the one asked for. containers is nil unless it is the generator.
	image      string
	generator  k6.Generator
	containers *k6.Containers
	// hosts is empty in a local run. It begins with loadHosts.
	hosts, loadHosts []*remote.Host

	target  target.Target
	machine target.Machine
	// quota is the job's, as it stood before the first test.
	quota process.Quota
	// base is nil in a plain run, and once it has proved unable to start.
	base, head *side
	// starts counts the starts of instances, and firstReady is when the first was done.
	starts     int
	firstReady time.Time
}

// measure sets up, runs every test and tears down, timing each.
func (s *session) measure(ctx context.Context) error {
	began := time.Now()
	err := s.prepare(ctx)
	s.quota = process.ReadQuota()
	for i := 0; err == nil && i < len(s.Plan.Tests); i++ {
		err = s.runTest(ctx, i)
	}
	if held := process.ReadQuota().Throttled - s.quota.Throttled; held >= time.Second/2 {
		s.warn(&s.run.Warnings, "this job's CPU quota of %.3g cores throttled it for %.1f s, which adds to latency; raise the runner's CPU limit", s.quota.Cores, held.Seconds())
	}
	s.confirmHosts(ctx, err)
	if loss, lost := errors.AsType[remote.LostError](context.Cause(ctx)); lost {
		// What was measured of the test in hand may be of a machine that was already failing.
		if last := len(s.run.Tests) - 1; last >= 0 {
			s.run.Tests = s.run.Tests[:last]
		}
		err = loss
	} else if ctx.Err() != nil {
		err = fmt.Errorf("the run was stopped before it finished (%w)", context.Cause(ctx))
	} else if err != nil && s.head != nil && !s.head.everReady {
		s.head.info.Failure = s.Secrets.Mask(err.Error())
	}
	ended := time.Now()
	if s.firstReady.IsZero() {
		s.firstReady = ended
	}

	// What was measured stands, even if something could not be removed.
	if cleanupErr := s.tearDown(ctx); cleanupErr != nil {
		s.warn(&s.run.Warnings, "the teardown was incomplete: %v", cleanupErr)
	}
	s.run.Timings = artifact.Timings{
		SetupS: s.firstReady.Sub(began).Seconds(), TestS: ended.Sub(s.firstReady).Seconds(), TeardownS: time.Since(ended).Seconds(),
	}
	return err
}

func (s *session) tearDown(ctx context.Context) error {
	var err error
	if s.containers != nil {
		err = s.containers.Close(ctx)
	}
	if s.target == nil {
		return err
	}
	defer s.Progress.Section("Tearing down")()
	return errors.Join(err, s.stop(ctx, s.sides()...), s.target.Close(ctx))
}

func (s *session) runTest(ctx context.Context, index int) error {
	test := &s.Plan.Tests[index]
	defer s.Progress.Section(fmt.Sprintf("Test %d of %d: %s", index+1, len(s.Plan.Tests), test.Name))()
	t := &testRun{session: s, test: test, folder: testFolder(index, test.Name), record: artifact.TestRun{Name: test.Name}}
	t.root, t.script = s.Plan.Root, filepath.Join(s.Plan.Root, test.Script)
	defer func() { s.run.Tests = append(s.run.Tests, t.record) }()
	if t.segments = segmentsFor(test, s.generator.Width()); t.segments < s.generator.Width() {
		s.warn(&s.run.Warnings, "%s ran on %d of the %d load hosts, because it has too few VUs to give each one", test.Name, t.segments, s.generator.Width())
	}

	if s.base != nil {
		err := t.compare(ctx)
		failure, onBase := errors.AsType[baseFailure](err)
		if onBase {
			s.confirmHosts(ctx, err)
		}
		if !onBase || ctx.Err() != nil {
			return err
		}
		t.record = artifact.TestRun{Name: test.Name}
		if err := s.stop(ctx, s.base, s.head); err != nil {
			return err
		}
		switch {
		case !s.base.everReady:
			s.dropBase(failure.error)
		case errors.Is(failure.error, errNoEndpoint):
			s.warn(&t.record.Warnings, "head is reported alone, because %v", failure)
		default:
			t.record.NotCompared = s.Secrets.Mask(failure.Error())
		}
	}
	return t.runWhole(ctx)
}

// testRun is the work on one test.
type testRun struct {
	*session
	test *artifact.PlanTest
	// folder is where its launches are kept, below the run's folder.
	folder string
	record artifact.TestRun
	// segments is how many k6 share each launch.
	segments int
	// script is the file that k6 runs, below root: the user's, or its copy with the remote imports.
	root, script string
	vendored     bool
}

// runWhole loads head once with the script as it is written.
func (t *testRun) runWhole(ctx context.Context) error {
	if t.head.instance == nil || t.head.start == 0 || t.head.loaded && t.test.Pacing.Reset != artifact.ResetNever {
		if err := t.restart(ctx, nil, t.head); err != nil {
			return err
		}
	}
	if len(proxy.Variables(t.Getenv)) > 0 {
		t.vendor(ctx, t.head)
	}
	run := func() (err error) {
		t.record.Launches, err = t.runJob(ctx, job{round: 1}, t.head)
		return err
	}
	if t.test.Policy.Limits.BoundCalls() && !t.test.Pacing.NoExplain {
		return t.runCounted(ctx, run)
	}
	return run()
}

// warn records a warning. It travels with the results, and is printed beneath their table.
func (s *session) warn(list *[]string, format string, args ...any) {
	*list = append(*list, s.Secrets.Mask(fmt.Sprintf(format, args...)))
}
