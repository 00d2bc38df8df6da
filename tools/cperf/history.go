package cperf

import (
	"cmp"
	"context"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/store"
	"gitlab.com/cperf/cperf/tools/keeper"
)

// fetchHistory writes baseline.json, and returns the flags that hand it to
// perf-judge. A store that fails does not stop the run, as paired rounds need
// none: perf-judge gets the reason instead.
func (o output) fetchHistory(ctx context.Context, p entry.Process, given []string) ([]string, error) {
	addresses := store.Addresses(given, p.Getenv)
	if len(addresses) == 0 {
		return nil, nil
	}
	var plan artifact.Plan
	if err := artifact.Read(o.path(artifact.PlanFile), &plan); err != nil {
		return nil, err
	}
	at := cmp.Or(plan.Variants[0].Ref, config.MergeBase(p), plan.Commit)
	baseline := o.path(artifact.BaselineFile)
	p.Stdout = p.Stderr // here it is progress, not the result
	if err := keeper.Main(ctx, p.WithArgs("get", "--store="+addresses[0], "--component="+plan.Component, "--at="+at, "--out="+baseline)); err != nil {
		return []string{"--baseline-error=" + err.Error()}, nil
	}
	return []string{"--baseline=" + baseline}, nil
}
