// Package trial is flag-trial: it turns feature flags on and off for one
// project, and reads what they did from Sidekiq's logs.
//
// No flag changes before its earlier state is saved, and none is set for more
// than the one project. Every way out of a run but a kill puts the flags back,
// and after a kill the saved state is enough to do so. The logs become blocks
// of time in a results.json, which the one judge then judges.
package trial

import (
	"context"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "flag-trial",
	Summary: "Try feature flags on one GitLab project, and say from Sidekiq's logs what they did to each worker's cost.",
	Example: "  flag-trial run flag-trial.yml\n  flag-trial logs --trial flag-trial.json sidekiq.log\n  flag-trial logs --off monday.log --on tuesday.log.gz",
}

type flags struct {
	Run     runFlags     `cmd:"" help:"Follow a plan: a pilot, then off and on windows. Exits with 1 if the guardrail made it back out."`
	Restore restoreFlags `cmd:"" help:"Put the flags back as they were, after a run was killed."`
	Logs    logsFlags    `cmd:"" help:"Compare Sidekiq's JSON logs. Writes results.json, verdict.json and report.html. Exits with 1 for a regression."`
}

// instance says which GitLab to call.
type instance struct {
	APIURL       string `name:"api-url" from:"CI_API_V4_URL" placeholder:"URL" help:"GitLab's API. The token is read from CPERF_GITLAB_TOKEN."`
	StateProject string `from:"CI_PROJECT_ID" placeholder:"PROJECT" help:"The project whose package registry holds a state named gitlab:NAME."`
}

func (i instance) client(p entry.Process) (*gitlab.Client, error) {
	return gitlab.New(gitlab.BotConfig(i.APIURL, p.Getenv))
}

// Main runs flag-trial.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "run":
		return run(ctx, p, f.Run)
	case "restore":
		return restore(ctx, p, f.Restore)
	}
	return logs(ctx, p, f.Logs)
}
