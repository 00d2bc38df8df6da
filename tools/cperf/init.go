package cperf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/cperf/internal/scaffold"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/ciconfig"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type initFlags struct {
	scaffold.Flags `embed:""`
}

// Help shows under cperf init --help.
func (initFlags) Help() string {
	return "Example:\n\n  cperf init\n  cperf init --command './server --port $PORT' --path /search"
}

// initialize prints only the lines for .gitlab-ci.yml on standard output, so that they can be appended to it.
func initialize(ctx context.Context, p entry.Process, f initFlags) error {
	draft, err := scaffold.New(ctx, p, f.Flags)
	if err == nil {
		err = draft.Write()
	}
	if err != nil {
		return err
	}
	problems, warnings := draft.Check(ctx, p)
	lines, progress := draft.Include(), cli.NewProgress(p)
	if pipeline, err := ciconfig.Read(draft.Root, p.Getenv); err == nil {
		if problem, found := pipeline.Problem(); found {
			problem.Remedy = "add the workflow below as well"
			lines, warnings = lines+"\n"+ciconfig.Workflow, append(warnings, problem.String())
		}
	}
	for _, found := range draft.Found {
		progress.Infof("%s", found)
	}
	for _, kept := range draft.Kept {
		progress.Infof("  kept   %s", fromHere(kept))
	}
	for _, file := range draft.Files {
		progress.Infof("  wrote  %s", fromHere(file.Path))
	}
	if len(draft.Files) > 0 {
		warnings = append(draft.Guesses, warnings...)
	}
	for _, warning := range warnings {
		progress.Warnf("%s", warning)
	}
	next := "Next"
	if len(problems) > 0 {
		next = "Once that is mended"
		progress.Infof("\nThe folder cannot run yet:")
	}
	for _, problem := range problems {
		progress.Infof("  %s", problem)
	}
	progress.Infof("\n%s: cperf run %s\nThen add this to .gitlab-ci.yml:\n", next, fromHere(draft.Folder))
	_, err = fmt.Fprint(p.Stdout, lines)
	return err
}

// fromHere shortens a path that is below the current folder.
func fromHere(path string) string {
	here, _ := os.Getwd() // without it, the path stays whole
	here, _ = filepath.EvalSymlinks(here)
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
