// Package provisioner is gcp-provisioner. It gives a run its own VMs on Compute
// Engine, and sees to it that none outlives the run.
//
// Four things stand between a VM and a leak: a failed up deletes what it asked
// for, down finds a run's resources by their marks, Compute Engine deletes each
// VM at its run limit, and sweep deletes whatever has expired.
package provisioner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gce"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "gcp-provisioner",
	Summary: "Create the VMs of a run on Compute Engine, and delete them.",
	Example: "  gcp-provisioner up --project perf --zones us-east1-b,us-east1-c --credentials key.json plan.json\n" +
		"  gcp-provisioner down --project perf --credentials key.json hosts.json",
}

type flags struct {
	Up    upFlags    `cmd:"" help:"Create the VMs and write hosts.json."`
	Down  downFlags  `cmd:"" help:"Delete the VMs and firewall rules of one run."`
	Sweep sweepFlags `cmd:"" help:"Delete cperf's expired VMs and firewall rules."`
}

// Main runs gcp-provisioner.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "up":
		err = up(ctx, p, f.Up)
	case "down":
		err = down(ctx, p, f.Down)
	default:
		err = sweep(ctx, p, f.Sweep)
	}
	if errors.Is(err, gce.ErrForbidden) {
		return fmt.Errorf("%w; docs/central.md#credentials lists the permissions needed", err)
	}
	return err
}

// access is how every subcommand reaches the project.
type access struct {
	Project string `from:"CPERF_GCP_PROJECT" placeholder:"ID" help:"The Google Cloud project."`
	// No variable sets Endpoint: whoever triggers a pipeline can set its variables, and would be sent the token.
	Endpoint                 string `placeholder:"URL" help:"Another Compute Engine endpoint. A loopback one gets no credentials."`
	WorkloadIdentityProvider string `from:"CPERF_GCP_WORKLOAD_IDENTITY_PROVIDER" placeholder:"NAME" help:"Sign in by exchanging CPERF_GCP_ID_TOKEN with this provider."`
	ServiceAccount           string `from:"CPERF_GCP_SERVICE_ACCOUNT" placeholder:"EMAIL" help:"The account to impersonate after the exchange. The VMs never get it."`
	Credentials              string `from:"CPERF_GCP_CREDENTIALS" placeholder:"FILE" help:"Sign in with a service account's key or an external_account file."`
	AmbientCredentials       bool   `from:"CPERF_GCP_AMBIENT_CREDENTIALS" help:"Sign in with gcloud's or this machine's own credentials."`
}

var projectID = regexp.MustCompile(`^[a-z0-9][-a-z0-9.:]*$`)

func (a access) connect(ctx context.Context, p entry.Process) (*gce.Client, error) {
	if a.Project == "" {
		return nil, cli.BadInputf("no project; give --project or set CPERF_GCP_PROJECT")
	}
	if !projectID.MatchString(a.Project) {
		return nil, cli.BadInputf("--project %q is not a project's id; give the id, not the display name", a.Project)
	}
	return gce.Connect(ctx, gce.Config{Project: a.Project, Endpoint: a.Endpoint, Credentials: gce.Credentials{
		Provider:       a.WorkloadIdentityProvider,
		IDToken:        p.Getenv(gce.IDTokenVariable),
		ServiceAccount: a.ServiceAccount,
		File:           a.Credentials,
		Ambient:        a.AmbientCredentials,
	}})
}

const cleanupTimeout = 5 * time.Minute

// forCleanup returns a context that no signal cancels.
func forCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), cleanupTimeout, fmt.Errorf("not done after %s", cleanupTimeout))
}
