package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
)

// startKeys are the keys of cperf.yml that a commit starts from.
var startKeys = []string{
	"target", "target.command", "target.build", "target.dir", "target.port", "target.scheme",
	"service", "one_off", "ready", "ready.path", "ready.status", "ready.timeout",
}

// commit is another commit than head's, with its files in root.
type commit struct {
	Setting
	variant artifact.Variant
	root    string
	// former holds the names that head's files had in it. It is read only if need be.
	former map[string]string
}

// AtCommit returns a variant as it starts from its commit's files in root.
//
// That is by the commit's own cperf.yml and Compose file. The seed and the opt-ins
// stay head's, and so does each variable that head gives. A commit that has no such
// settings, or those of another kind of target, borrows head's; its files in root
// are completed for that. The error is ErrNoComponent if there is nothing to start.
func (s Setting) AtCommit(ctx context.Context, variant artifact.Variant, root string) (artifact.Variant, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return variant, err
	}
	c := &commit{Setting: s, variant: variant, root: root}
	own, err := c.adoptSettings(ctx, s.Plan.Folder)
	if err == nil && !own {
		if c.former, err = git.Renames(ctx, s.Repository, variant.Ref); err == nil {
			own, err = c.adoptSettings(ctx, c.formerFolder())
		}
	}
	switch {
	case err == nil && !own:
		err = c.borrowSettings(ctx)
	case err == nil && s.Plan.Target.Kind == artifact.TargetCompose:
		// A handed-over commit has borrowed head's folder already.
		contexts, _ := c.composeUses(ctx)
		err = c.requireAny(ctx, contexts)
	}
	if err != nil {
		return variant, fmt.Errorf("commit %s: %w", ShortSHA(variant.Ref), err)
	}
	return c.variant, nil
}

// formerFolder returns where the test folder was, if its files have moved since the commit.
func (c *commit) formerFolder() string {
	for _, name := range slices.Sorted(maps.Keys(c.former)) {
		if inside, ok := strings.CutPrefix(name, c.Plan.Folder+"/"); ok {
			if folder, ok := strings.CutSuffix(c.former[name], "/"+inside); ok {
				return folder
			}
		}
	}
	return c.Plan.Folder
}

// adoptSettings takes the settings of the commit's test folder, if that starts the same kind of target as head's.
func (c *commit) adoptSettings(ctx context.Context, dir string) (found bool, err error) {
	folder := config.FolderIn(ctx, c.root, dir)
	if folder == nil {
		return false, nil
	}
	file, problems := config.Read(folder)
	for _, problem := range problems {
		// Its other keys are not used, and may be those of another release.
		if file.Unreadable || problem.Line > 0 && slices.ContainsFunc(startKeys, func(key string) bool { return file.Problem(key, "", "").Line == problem.Line }) {
			return false, errors.New(problem.String())
		}
	}
	head, own := c.Plan.Target, file.Target
	own.Kind, own.Seed, own.Allow, own.Scheme = head.Kind, head.Seed, head.Allow, cmp.Or(own.Scheme, "http")
	own.Ready.Timeout = max(own.Ready.Timeout, head.Ready.Timeout)
	variant := c.variant
	variant.Target, variant.Variables = &own, artifact.Variant{Variables: file.Variables}.With(variant.Variables)
	switch {
	case head.Kind == artifact.TargetCommand && len(own.Command) > 0:
		own.Service = head.Service
		if own.Dir, err = c.commandDir(folder, own.Dir); err != nil {
			return false, errors.New(file.Problem("target.dir", err.Error(), "").String())
		}
	case head.Kind == artifact.TargetCompose && len(folder.ComposeFiles) > 0 && !file.Has("target.command") && !file.Has("target.url"):
		own.ComposeFile = folder.ComposeFiles[0]
		own.Service, err = c.mainService(ctx, variant, folder)
	default:
		return false, nil
	}
	c.variant = variant
	return true, err
}

// commandDir makes target.dir relative to the root, and holds it to the same rule as head's.
func (c *commit) commandDir(folder *config.Folder, written string) (string, error) {
	if written == "" && folder.Dir == "." {
		return ".", nil
	}
	dir := filepath.Join(folder.Dir, cmp.Or(written, ".."))
	if filepath.IsAbs(written) || !filepath.IsLocal(dir) || !compose.Inside(c.root, filepath.Join(c.root, dir)) {
		return "", errors.New("target.dir is outside the repository")
	}
	return dir, nil
}

// mainService prefers head's to a guess of its own, so that both sides are loaded at the same place.
func (c *commit) mainService(ctx context.Context, variant artifact.Variant, folder *config.Folder) (string, error) {
	if named := variant.Target.Service; named != "" {
		return named, nil
	}
	source := c.composeSource(variant)
	source.Clues = folder.Clues()
	project, problems := compose.Load(ctx, source)
	if err := problems.Err(); err != nil {
		return "", err
	}
	if slices.Contains(project.ServiceNames(), c.Plan.Target.Service) {
		return c.Plan.Target.Service, nil
	}
	return project.MainService("")
}

func (c *commit) composeSource(variant artifact.Variant) compose.Source {
	target := c.planOf(variant).Target
	return compose.Source{
		Root: c.root, File: filepath.Join(c.root, target.ComposeFile), Variables: c.variablesOf(variant), Allow: target.Allow, Keep: target.NamedServices(),
	}
}
