package handover

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// accessOptions are those that every subcommand of gcp-provisioner takes.
var accessOptions = []string{"project", "endpoint", "workload_identity_provider", "service_account", "credentials", "ambient_credentials"}

// provision makes up its own plan. The validator's is the work of a job that
// executed the merge request's files, and this job takes no artifact of that one.
func (j *job) provision(ctx context.Context) error {
	r, g, err := j.admitted()
	if err != nil {
		return err
	}
	plan := artifact.Plan{Subject: r.Subject, Target: artifact.Target{Kind: artifact.TargetCompose}}
	if r.URLTarget {
		plan.Target.Kind = artifact.TargetURL
	}
	file := filepath.Join(j.scratch, artifact.PlanFile)
	if err := artifact.Write(file, &plan); err != nil {
		return err
	}
	options := maps.Clone(j.policy.GCP)
	maps.Copy(options, g.GCP)
	return j.provisioner(ctx, "up", options, "--run-id="+r.RunID, "--out="+j.path(provisionJob, artifact.HostsFile), file)
}

func (j *job) destroy(ctx context.Context) error {
	r, err := j.readRecord()
	if errors.Is(err, errUnverified) {
		cli.NewProgress(j.Process).Infof("No upstream job was verified, so no machine was created.")
		return nil
	} else if err != nil {
		return err
	}
	return j.provisioner(ctx, "down", j.access(), "--run-id="+r.RunID)
}

func (j *job) sweep(ctx context.Context) error { return j.provisioner(ctx, "sweep", j.access()) }

func (j *job) access() map[string]option {
	options := maps.Clone(j.policy.GCP)
	maps.DeleteFunc(options, func(name string, _ option) bool { return !slices.Contains(accessOptions, name) })
	return options
}

func (j *job) provisioner(ctx context.Context, subcommand string, options map[string]option, args ...string) error {
	all := []string{subcommand}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		all = append(all, "--"+strings.ReplaceAll(name, "_", "-")+"="+string(options[name]))
	}
	// One credential only: a forwarded credentials file could say where to send the other.
	credential := "CPERF_GCP_CREDENTIALS"
	if options["workload_identity_provider"] != "" {
		credential = "CPERF_GCP_ID_TOKEN"
	}
	return j.step(ctx, variables{}.with(j.Process, credential), "gcp-provisioner", append(all, args...)...)
}
