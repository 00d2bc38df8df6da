package runner

import (
	"cmp"
	"context"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// unlock has the session work in a private copy of the repository, with its
// encrypted files in the clear. The plan that run.json keeps is left as it was.
func (s *session) unlock(ctx context.Context, p entry.Process) error {
	plan := *s.Plan
	s.Repository = plan.Root
	if plan.GitCrypt.Unchecked {
		return cli.BadInputf("the plan was written without the git-crypt key that it needs; run validator again with --git-crypt-key")
	}
	variable := cmp.Or(s.keyVariable, plan.GitCrypt.KeyVariable)
	if variable == "" {
		return nil
	}
	var problems cli.Problems
	if s.key, problems = gitcrypt.ReadKey(p, variable, s.Secrets); s.key == nil {
		return problems.Err()
	}
	root, warnings, err := s.key.Open(ctx, plan.Root, plan.Folder, s.Scratch)
	s.warnOnce(warnings)
	plan.Root, s.Plan = root, &plan
	return err
}

// unlockExport unlocks another commit's files, which are already in the scratch folder.
func (s *session) unlockExport(ctx context.Context, root string) error {
	if s.key == nil {
		return nil
	}
	warnings, err := s.key.Unlock(ctx, root, s.Plan.Folder)
	s.warnOnce(warnings)
	return err
}

func (s *session) warnOnce(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(s.run.Warnings, warning) {
			s.warn(&s.run.Warnings, "%s", warning)
		}
	}
}
