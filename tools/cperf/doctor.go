package cperf

import (
	"context"
	"fmt"
	"os"

	"gitlab.com/cperf/cperf/tools/cperf/internal/doctor"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type doctorFlags struct {
	doctor.Flags `embed:""`
}

// Help shows under cperf doctor --help.
func (doctorFlags) Help() string {
	return "Exits with 1 if a check failed, else with 3 if one could not be made.\n\n" +
		"Example:\n\n  cperf doctor --api-url https://gitlab.example.com/api/v4 --project team/shop --central perf/central"
}

func diagnose(ctx context.Context, p entry.Process, f doctorFlags) error {
	if _, err := os.Stat(f.Folder); err != nil {
		return cli.Problem{File: f.Folder, Cause: "no such folder", Remedy: "give the test folder, or leave it out"}.Err()
	}
	// The findings are the result. Progress keeps others' text from steering the terminal.
	results := p
	results.Stderr = p.Stdout
	out, count := cli.NewProgress(results), map[doctor.State]int{}
	for finding := range doctor.Examine(ctx, p, f.Flags) {
		count[finding.State]++
		out.Infof("%-8s %-14s %s", finding.State, finding.Check, finding.Detail)
		if finding.Remedy != "" {
			out.Infof("%23s -> %s", "", finding.Remedy)
		}
	}
	tally := fmt.Sprintf("%d ok, %d with a warning, %d failed, %d could not be checked, %d skipped",
		count[doctor.OK], count[doctor.Warning], count[doctor.Failed], count[doctor.Unknown], count[doctor.Skipped])
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("stopped before the last check: %w", context.Cause(ctx))
	case count[doctor.Failed] > 0:
		return cli.Gatef("%s", tally)
	case count[doctor.Unknown] > 0:
		return fmt.Errorf("%s", tally)
	}
	out.Infof("%s", tally)
	return nil
}
