// Package runner is the load-runner step: it starts a plan's variants, runs its
// scripts against them and keeps what was measured in a run folder.
//
// A plain run loads head once with each script as written. In a comparison the
// script says what to send, and the runner decides how hard and how long: it
// starts the same iterations on base and head, at a pace that the machine can
// serve, and cuts that load into paired rounds until the answer is clear or the
// budget is spent. Either way the folder's run.json says how it ended, nothing that was
// started is left, and no secret is written.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/lock"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

var command = cli.Command{
	Name:    "load-runner",
	Summary: "Start the component that a plan describes, load it with k6, and keep the samples.",
	Example: "  load-runner --out run plan.json\n  load-runner --hosts hosts.json plan.json",
}

type flags struct {
	Out         string        `default:"run" placeholder:"DIR" help:"Folder for the samples and logs. An earlier run in it is replaced."`
	K6          string        `name:"k6" from:"CPERF_K6" placeholder:"PATH" help:"The k6 program to use."`
	K6Out       string        `name:"k6-out" from:"CPERF_K6_OUT" placeholder:"influxdb=URL" help:"Also stream k6's raw samples, unmasked, to influxdb=URL/DATABASE or xk6-influxdb=URL."`
	Hosts       string        `from:"CPERF_HOSTS" placeholder:"FILE" help:"A hosts.json: run the component and k6 on its machines, over SSH."`
	HostsWait   time.Duration `from:"CPERF_HOSTS_WAIT" default:"3m" placeholder:"3m" help:"How long those machines may take to boot."`
	K6Image     string        `name:"k6-image" from:"CPERF_K6_IMAGE" placeholder:"IMAGE" help:"Run k6 in a container of this image. With --hosts, the default is the official one."`
	GitCryptKey string        `from:"CPERF_GIT_CRYPT_KEY_VARIABLE" placeholder:"NAME" help:"The variable that holds a git-crypt key in base64. Default: the one that the plan names."`
	Plan        string        `arg:"" help:"The plan.json that validator wrote."`
}

// Main runs the step.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	if call, err := command.Parse(p, &f); err != nil || call.Done {
		return err
	}
	if err := k6.CheckLive(f.K6Out); err != nil {
		return err
	}
	s := &session{dir: f.Out, live: f.K6Out, keyVariable: f.GitCryptKey, image: f.K6Image, run: artifact.Run{Time: time.Now().UTC(), Failure: "load-runner was killed before it finished"}}
	if err := artifact.Read(f.Plan, &s.run.Plan); err != nil {
		return err
	}
	if len(s.run.Plan.Variants) == 0 || len(s.run.Plan.Tests) == 0 && !s.run.Plan.Shard.Idle() {
		return cli.Problem{File: f.Plan, Cause: "the plan has no variant or no test", Remedy: "write it again with validator"}.Err()
	}
	release, err := lock.Folder(f.Out)
	if err != nil {
		return err
	}
	defer release()
	if err := clearRun(f.Out); err != nil {
		return err
	}
	index := filepath.Join(f.Out, artifact.RunFile)
	if err := artifact.Write(index, &s.run); err != nil {
		return err
	}

	err = s.open(ctx, p, f)
	s.run.Failure = ""
	if err != nil {
		s.run.Failure = err.Error()
	}
	return errors.Join(err, artifact.Write(index, &s.run))
}

// open gathers what a session needs, and runs it. Its error has the secrets masked.
func (s *session) open(ctx context.Context, p entry.Process, f flags) error {
	if s.run.Plan.Shard.Idle() {
		return nil
	}
	secrets, err := secret.Read(s.run.Plan.Secrets, p.LookupEnv)
	if err != nil {
		return err
	}
	if s.k6, err = k6.Find(f.K6, p); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(p.Getenv("TMPDIR"), "cperf-")
	if err != nil {
		return fmt.Errorf("create a scratch folder: %w", err)
	}
	defer os.RemoveAll(scratch)
	s.Setting = target.Setting{
		Plan: &s.run.Plan, Secrets: secrets, Progress: cli.NewProgress(p), Getenv: p.Getenv,
		LogDir: filepath.Join(s.dir, "logs"), Scratch: scratch,
	}
	if err := s.unlock(ctx, p); err != nil {
		return err
	}
	ctx, lost := context.WithCancelCause(ctx)
	defer lost(nil)
	defer s.disconnect()
	if err := s.connect(ctx, f, lost); err != nil {
		return err
	}
	if err := s.measure(ctx); err != nil {
		return errors.New(secrets.Mask(err.Error()))
	}
	return nil
}

// clearRun removes an earlier run, so that none of it can pass for this one's.
func clearRun(dir string) error {
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) == 0 {
		return nil
	}
	if artifact.Read(filepath.Join(dir, artifact.RunFile), &artifact.Run{}) != nil {
		return cli.Problem{File: dir, Cause: "this exists and is not an earlier run", Remedy: "move it away, or choose another --out"}.Err()
	}
	// The folder itself stays, as it holds the lock.
	for _, entry := range entries {
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return fmt.Errorf("remove the earlier run: %w", err)
		}
	}
	return nil
}
