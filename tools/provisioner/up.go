package provisioner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gce"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

func up(ctx context.Context, p entry.Process, f upFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	progress := cli.NewProgress(p)
	plan, err := readPlan(f, progress)
	if err != nil {
		return err
	}
	run, err := f.run(p)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.Timeout, fmt.Errorf("the --timeout of %s is over", f.Timeout))
	defer cancel()
	client, err := f.connect(ctx, p)
	if err != nil {
		return err
	}
	if run == "" {
		run = strings.ToLower(rand.Text()[:12])
	} else if err := deleteEarlierAttempts(ctx, client, run, progress); err != nil {
		return err
	}
	key, err := writeKey(keyPath(f.Out))
	if err != nil {
		return cli.BadInputf("write the run's key beside %s: %w; give --out a path that can be written", f.Out, err)
	}
	fmt.Fprintf(p.Stdout, "run id: %s\n", run)

	fleet := fleet{
		flags: f, client: client, progress: progress, batch: gce.NewBatch(run, f.MaxRunTime),
		authorizedKey: key, hasComponent: plan.Target.Kind == artifact.TargetCompose,
	}
	hosts, err := fleet.create(ctx)
	if err == nil {
		err = artifact.Write(f.Out, hosts)
	}
	if err != nil {
		os.Remove(keyPath(f.Out))
		return abandon(ctx, &fleet, run, err)
	}
	fmt.Fprintf(p.Stdout, "wrote %s; the VMs delete themselves after %s\n", f.Out, f.MaxRunTime)
	return nil
}

func readPlan(f upFlags, progress *cli.Progress) (*artifact.Plan, error) {
	var plan artifact.Plan
	if err := artifact.Read(f.Plan, &plan); err != nil {
		return nil, err
	}
	if plan.Target.Kind != artifact.TargetCompose && plan.Target.Kind != artifact.TargetURL {
		return nil, cli.Problem{File: f.Plan, Cause: "only a Compose project or a URL can be tested from VMs", Remedy: "add setup/docker-compose.yml to the test folder"}.Err()
	}
	var longest time.Duration
	for _, test := range plan.Tests {
		if len(plan.Variants) > 1 {
			longest += max(test.Pacing.Budget, test.MaxDuration)
		} else {
			longest += test.MaxDuration
		}
	}
	if longest > f.MaxRunTime {
		progress.Warnf("the tests may take %s, but the VMs are deleted after %s; raise --max-run-time", longest, f.MaxRunTime)
	}
	return &plan, nil
}

// deleteEarlierAttempts lets a retried job start afresh. It cannot use the old
// VMs, whose key is lost, and they would hold the quota. Failing here is no
// reason to stop: the new names differ, and down looks again.
func deleteEarlierAttempts(ctx context.Context, client *gce.Client, run string, progress *cli.Progress) error {
	found, err := find(ctx, client, ofRun(run))
	err = errors.Join(err, deleteAll(ctx, client, found, func(r gce.Resource) {
		progress.Infof("deleted %s, of an earlier attempt", r)
	}))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		progress.Warnf("something may be left of an earlier attempt: %v", err)
	}
	return nil
}

// abandon deletes what a failed up asked for, and says whether that worked.
func abandon(ctx context.Context, fleet *fleet, run string, cause error) error {
	fleet.progress.Infof("deleting what was created")
	ctx, cancel := forCleanup(ctx)
	defer cancel()
	if err := undo(ctx, append(fleet.vms, fleet.rules...)); err != nil {
		return fmt.Errorf("%w\nthe clean-up failed too; run gcp-provisioner down --project %s --run-id %s\n%w", cause, fleet.flags.Project, run, err)
	}
	fleet.progress.Infof("nothing is left of run %s", run)
	if errors.Is(cause, gce.ErrInvalid) {
		return entry.WithExitCode(entry.ExitBadInput, cause)
	}
	return cause
}

func undo(ctx context.Context, creations []*gce.Creation) error {
	return forEach(creations, func(c *gce.Creation) error { return c.Undo(ctx) })
}
