package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gce"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type downFlags struct {
	access
	identity
	Hosts string `arg:"" optional:"" help:"The hosts.json that up wrote. Not needed in the same pipeline, or with --run-id."`
}

type sweepFlags struct {
	access
	DryRun bool `from:"CPERF_GCP_DRY_RUN" help:"Only print what would be deleted."`
}

func down(ctx context.Context, p entry.Process, f downFlags) error {
	run, err := f.findRun(p)
	if err != nil {
		return err
	}
	ctx, cancel := forCleanup(ctx)
	defer cancel()
	client, err := f.connect(ctx, p)
	if err != nil {
		return err
	}
	found, listErr := find(ctx, client, ofRun(run))
	if len(found) == 0 && listErr == nil {
		fmt.Fprintf(p.Stdout, "nothing is left of run %s\n", run)
	}
	return errors.Join(listErr, deleteAll(ctx, client, found, printDeleted(p)))
}

// findRun prefers --run-id, then hosts.json, then the pipeline.
func (f downFlags) findRun(p entry.Process) (string, error) {
	run, err := f.run(p)
	if f.RunID != "" {
		return run, err
	}
	if f.Hosts != "" {
		named, hostsErr := runOfHosts(f.Hosts)
		if hostsErr == nil || run == "" {
			return named, hostsErr
		}
		cli.NewProgress(p).Infof("%s names no run, so this pipeline's is deleted: %s", f.Hosts, run)
	}
	if run == "" {
		return "", cmp.Or(err, cli.BadInputf("no run to delete; give the hosts.json that up wrote, or --run-id with the id that it printed"))
	}
	return run, nil
}

func runOfHosts(path string) (string, error) {
	var hosts artifact.Hosts
	if err := artifact.Read(path, &hosts); err != nil {
		return "", err
	}
	for _, host := range hosts.Load {
		if run, ok := gce.RunOf(host.Name); ok {
			return run, nil
		}
	}
	return "", cli.Problem{File: path, Cause: "gcp-provisioner created none of these hosts", Remedy: "give the file that up wrote, or --run-id"}.Err()
}

func sweep(ctx context.Context, p entry.Process, f sweepFlags) error {
	client, err := f.connect(ctx, p)
	if err != nil {
		return err
	}
	now := time.Now()
	found, listErr := find(ctx, client, func(r gce.Owned) bool { return !r.Expires.IsZero() && r.Expires.Before(now) })
	if len(found) == 0 && listErr == nil {
		fmt.Fprintln(p.Stdout, "nothing has expired")
	}
	if f.DryRun {
		for _, r := range found {
			fmt.Fprintf(p.Stdout, "would delete %s\n", r)
		}
		return listErr
	}
	return errors.Join(listErr, deleteAll(ctx, client, found, printDeleted(p)))
}

func ofRun(run string) func(gce.Owned) bool {
	return func(r gce.Owned) bool { return r.Run == run }
}

// find returns what it could find even with an error, so that this much gets deleted.
func find(ctx context.Context, client *gce.Client, wanted func(gce.Owned) bool) ([]gce.Resource, error) {
	all, err := client.List(ctx)
	var found []gce.Resource
	for _, r := range all {
		if wanted(r) {
			found = append(found, r.Resource)
		}
	}
	return found, err
}

func printDeleted(p entry.Process) func(gce.Resource) {
	var mu sync.Mutex
	return func(r gce.Resource) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(p.Stdout, "deleted %s\n", r)
	}
}

func deleteAll(ctx context.Context, client *gce.Client, resources []gce.Resource, deleted func(gce.Resource)) error {
	return forEach(resources, func(r gce.Resource) error {
		ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
		defer cancel()
		if err := client.Delete(ctx, r); err != nil {
			return err
		}
		deleted(r)
		return nil
	})
}

// forEach works in parallel, and one failure does not stop the rest.
func forEach[T any](items []T, do func(T) error) error {
	failures := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(maxLoadHosts + 4) // a whole run at once
	for i, item := range items {
		group.Go(func() error {
			failures[i] = do(item)
			return nil
		})
	}
	return errors.Join(append(failures, group.Wait())...)
}
