package handover

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// session is the test as the two jobs see it that execute the merge request's files.
type session struct {
	*workspace
	record record
	grant  grant
	// env holds the secrets that the test asked for, and no credential of cperf's.
	env variables
}

func (j *job) openSession(ctx context.Context) (s session, err error) {
	if s.record, s.grant, err = j.admitted(); err != nil {
		return s, err
	}
	if s.workspace, err = j.unpack(); err != nil {
		return s, err
	}
	folder, file, err := s.read(ctx)
	if err != nil {
		return s, err
	}
	var problems cli.Problems
	for _, name := range s.secrets(file) {
		if !slices.Contains(s.grant.Secrets, name) {
			problems = append(problems, cli.Problem{
				Cause:  fmt.Sprintf("%s may not have the secret %s", s.record.Project, name),
				Remedy: "the central project's owner can add it to the project's secrets in " + j.policy.file,
			})
		}
	}
	const onTheRunner = " would run on the central project's runner"
	if file.Has("target.command") {
		problems = append(problems, file.Problem("target.command", "target.command"+onTheRunner, "start the component from a Compose file"))
	}
	if seed := file.Target.Seed; seed != nil && seed.Service == "" {
		problems = append(problems, file.Problem("seed.command", "seed.command"+onTheRunner, "name a service to run it in, under seed.service"))
	}
	if len(problems) > 0 {
		return s, problems.Err()
	}
	s.env = s.record.environment().with(j.Process, s.secrets(file)...)
	s.Variables = artifact.Variant{Variables: map[string]string{"CI_REGISTRY_IMAGE": s.record.RegistryImage}}.With(s.Variables)
	s.adoptMergeBase(folder, file, s.record.MergeBase)
	return s, s.standIn(ctx, s.record.Line)
}

func (j *job) validate(ctx context.Context) error {
	s, err := j.openSession(ctx)
	if err != nil {
		return err
	}
	file := j.path(validateJob, artifact.PlanFile)
	if err := j.step(ctx, s.env, "validator", s.validatorArgs(s.record.Component, file, s.grant.Allow)...); err != nil {
		return err
	}
	var plan artifact.Plan
	if err := artifact.Read(file, &plan); err != nil {
		return err
	}
	for i, test := range plan.Tests {
		plan.Tests[i].Pacing.NoExplain = test.Pacing.NoExplain || j.policy.NoHelpers
		if limit := j.policy.MaxBudget; test.Pacing.Budget > limit {
			plan.Tests[i].Pacing.Budget = limit
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s: its budget is cut from %s to %s, the central project's max_budget", test.Name, test.Pacing.Budget, limit))
		}
	}
	return artifact.Write(file, &plan)
}

func (j *job) run(ctx context.Context) error {
	s, err := j.openSession(ctx)
	if err != nil {
		return err
	}
	var plan artifact.Plan
	if err := artifact.Read(j.path(validateJob, artifact.PlanFile), &plan); err != nil {
		return err
	}
	file, dir := filepath.Join(j.scratch, artifact.PlanFile), j.path(runJob, artifact.RunDir)
	plan.Root = s.root
	if err := artifact.Write(file, &plan); err != nil {
		return err
	}
	args := []string{"--hosts=" + j.path(provisionJob, artifact.HostsFile), "--out=" + dir, file}
	if j.policy.K6Image != "" {
		args = append(args, "--k6-image="+j.policy.K6Image)
	}
	// The registry is the one that GitLab gave for the project, not the one in a variable.
	failure := j.step(ctx, s.env.with(j.Process, "CI_REGISTRY_USER", "CI_REGISTRY_PASSWORD", "DOCKER_AUTH_CONFIG"), "load-runner", args...)
	if _, err := os.Stat(filepath.Join(dir, artifact.RunFile)); err != nil {
		return cmp.Or(failure, err)
	}
	if err := j.step(context.WithoutCancel(ctx), nil, "k6-summarizer", "--out="+j.path(runJob), dir); err != nil {
		return cmp.Or(failure, err)
	}
	// The samples can exceed GitLab's limit for an artifact, and only InfluxDB still needs them.
	if j.policy.Variables["CPERF_INFLUX_URL"] == "" {
		return cmp.Or(failure, removeSamples(dir))
	}
	return failure
}

func removeSamples(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(entry.Name(), "samples.json.gz") {
			return os.Remove(path)
		}
		return err
	})
}
