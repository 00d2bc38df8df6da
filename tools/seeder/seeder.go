// Package seeder is ci-seeder. It fills a project of its own with finished CI
// jobs by playing their runner, and writes the k6 pack that reads them.
//
// No job is ever executed, or queued where another runner could take it. Only a
// project that bears the seeder's mark is changed or deleted. What has been done
// is read from GitLab, so a run goes on where any earlier one stopped.
package seeder

import (
	"context"
	"regexp"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "ci-seeder",
	Summary: "Fill a dedicated GitLab project with finished CI jobs, without running any, to load-test the CI API. The token is $" + gitlab.TokenVariable + ".",
	Example: "  ci-seeder seed --project perf/ci-load --pipelines 20 --jobs 50\n  ci-seeder pack ci-api\n" +
		"  cperf run --secret " + readTokenVariable + " ci-api\n  ci-seeder clean --project perf/ci-load",
}

type flags struct {
	Seed  seedFlags `cmd:"" help:"Make the project and its jobs, or go on with them, and write seed.json."`
	Pack  packFlags `cmd:"" help:"Write a test folder that loads the API with reads of the seeded jobs."`
	Clean place     `cmd:"" help:"Delete a seeded project and its runner."`
}

// place says which project of which GitLab is meant.
type place struct {
	Project string `from:"CPERF_SEED_PROJECT" placeholder:"GROUP/NAME" help:"The full path of the project that the seeder makes for itself."`
	APIURL  string `name:"api-url" from:"CPERF_SEED_API_URL,CI_API_V4_URL" placeholder:"URL" help:"GitLab's API, as in https://gitlab.example.com/api/v4."`
}

// Main runs ci-seeder.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "seed":
		return seed(ctx, p, f.Seed)
	case "pack":
		return writePack(p, f.Pack)
	}
	return clean(ctx, p, f.Clean)
}

var projectPath = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)+$`)

func (f place) check() error {
	if !projectPath.MatchString(f.Project) {
		return cli.BadInputf("--project %q is not a project's full path; name a new project in a group that exists, as in perf/ci-load", f.Project)
	}
	return nil
}

func (f place) connect(p entry.Process) (*gitlab.Client, error) {
	config := gitlab.BotConfig(f.APIURL, p.Getenv)
	config.Timeout = 2 * time.Minute // for the largest upload
	return gitlab.New(config)
}
