// Package cperf is the front door. It chains the other steps in one process,
// through the same artifacts that they would pass in a pipeline.
package cperf

import (
	"context"
	"io"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name:    "cperf",
	Summary: "Find out whether a change made a component slower.",
	Example: "  cperf init\n  cperf run performance-test\n  cperf run --base-ref main performance-test",
}

type flags struct {
	Init       initFlags       `cmd:"" help:"Write a test folder for a repository, and print the include line. Replaces nothing."`
	Run        runFlags        `cmd:"" help:"Validate a test folder, load the component, and judge the results."`
	Bisect     bisectFlags     `cmd:"" help:"Find the commit that made a component slower, by paired runs."`
	Doctor     doctorFlags     `cmd:"" help:"Check k6, Docker, the machine, the pipeline's rules, the token, the store and the central project, and give remedies."`
	Schema     struct{}        `cmd:"" help:"Print the JSON Schema of cperf.yml."`
	Completion completionFlags `cmd:"" help:"Print the completion script for a shell."`
}

// Main runs the command.
func Main(ctx context.Context, p entry.Process) error {
	if len(p.Args) > 0 && p.Args[0] == completeWord {
		return complete(p)
	}
	var f flags
	call, err := command.Parse(p, &f)
	if err != nil || call.Done {
		return err
	}
	switch call.Subcommand {
	case "init":
		err = initialize(ctx, p, f.Init)
	case "bisect":
		err = bisect(ctx, p, f.Bisect)
	case "doctor":
		err = diagnose(ctx, p, f.Doctor)
	case "schema":
		_, err = p.Stdout.Write(config.Schema())
	case "completion":
		_, err = io.WriteString(p.Stdout, completionScripts[f.Completion.Shell])
	default:
		err = run(ctx, p, f.Run, nil)
	}
	return err
}
