package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// ErrNoComponent marks a commit from before the component existed: it has neither
// the component's files nor a way to start it.
var ErrNoComponent = errors.New("the component is new")

var (
	// setupFile matches the names of files that say how a component starts, and are no part of it.
	setupFile = regexp.MustCompile(`(?i)^(docker|container)file(\..*)?$|\.(dockerfile|dockerignore|env)$|^\.env\.|compose.*\.ya?ml$`)
	// noSource matches what a project has before it has a component.
	noSource = regexp.MustCompile(`(?i)^(\.|(readme|licen[cs]e|copying|changelog|contributing|codeowners|notice)(\.|$)|docs?$)|\.(md|rst|adoc)$`)
	// pathWord matches what may be a path in a command, also inside sh -c or before :app.
	pathWord = regexp.MustCompile(`[\pL\pN_./@+-]+`)
)

// borrowSettings lets a commit start as head does. Only what says how to start is
// copied to it, never the component's own files, which would compare head with itself.
func (c *commit) borrowSettings(ctx context.Context) error {
	target, folder := c.Plan.Target, c.Plan.Folder
	if target.Kind == artifact.TargetCompose || !exists(filepath.Join(c.root, folder)) {
		if err := git.CopyFolderInto(c.Plan.Root, folder, c.root); err != nil {
			return fmt.Errorf("copy head's test folder to it: %w", err)
		}
	}
	if target.Kind == artifact.TargetCommand {
		return c.requireComponent(ctx, []string{target.Dir}, c.commandUses(ctx))
	}
	if err := c.borrowSetupFiles(ctx); err != nil {
		return err
	}
	contexts, others := c.composeUses(ctx)
	if len(contexts) > 0 || c.variant.ImageTag != nil {
		return c.requireComponent(ctx, contexts, nil)
	}
	// In an image that is the same for every commit, the component is what is mounted.
	return c.requireComponent(ctx, nil, others)
}

// borrowSetupFiles copies the Dockerfiles and the like that head's project needs and the commit lacks.
func (c *commit) borrowSetupFiles(ctx context.Context) error {
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return err
	}
	defer root.Close()
	source := c.composeSource(c.variant)
	source.Root, source.File = c.Plan.Root, filepath.Join(c.Plan.Root, c.Plan.Target.ComposeFile)
	for _, use := range compose.Uses(ctx, source) {
		name, _ := filepath.Rel(c.Plan.Root, use.Path) // both are absolute
		if use.BuildContext {
			name = filepath.Join(name, "Dockerfile")
		}
		if !setupFile.MatchString(filepath.Base(name)) || exists(filepath.Join(c.root, name)) || !compose.Inside(c.Plan.Root, filepath.Join(c.Plan.Root, name)) {
			continue
		}
		if content, err := os.ReadFile(filepath.Join(c.Plan.Root, name)); err == nil {
			if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
				return fmt.Errorf("copy head's %s to it: %w", name, err)
			}
		}
	}
	return nil
}

// composeUses returns the project's build contexts, and the other paths that it needs.
func (c *commit) composeUses(ctx context.Context) (contexts, others []string) {
	for _, use := range compose.Uses(ctx, c.composeSource(c.variant)) {
		name, _ := filepath.Rel(c.root, use.Path) // both are absolute
		if use.BuildContext {
			contexts = append(contexts, name)
		} else if !setupFile.MatchString(filepath.Base(name)) {
			others = append(others, name)
		}
	}
	return contexts, others
}

// commandUses returns head's files that the command and its build name.
func (c *commit) commandUses(ctx context.Context) (paths []string) {
	target := c.Plan.Target
	for _, word := range pathWord.FindAllString(strings.Join(slices.Concat(target.Build, target.Command), " "), -1) {
		// The second is a Python module.
		for _, name := range []string{word, strings.ReplaceAll(word, ".", "/") + ".py"} {
			path := filepath.Join(target.Dir, name)
			if filepath.IsAbs(name) || !filepath.IsLocal(path) || !exists(filepath.Join(c.Plan.Root, path)) {
				continue
			}
			// Head has been built, so a file that git does not track may be that build's output.
			if len(target.Build) == 0 || git.Tracks(ctx, c.Repository, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// requireComponent fails if the commit has none of the folders that the component
// is made in, none of the files that start it, or nothing where its test folder stands.
func (c *commit) requireComponent(ctx context.Context, folders, files []string) error {
	if err := c.requireAny(ctx, folders); err != nil {
		return err
	}
	if err := c.requireAny(ctx, files); err != nil {
		return err
	}
	// A test folder stands beside its component, unless the component's parts are known to be elsewhere.
	home := filepath.Dir(c.Plan.Folder)
	parts := slices.DeleteFunc(slices.Concat(folders, files), c.inTestFolder)
	if len(parts) == 0 || slices.ContainsFunc(parts, func(part string) bool { return within(part, home) }) || c.hasSetupFile(home) {
		return c.requireAny(ctx, []string{home})
	}
	return nil
}

// hasSetupFile reports whether head keeps a Dockerfile or the like directly in a folder.
func (c *commit) hasSetupFile(folder string) bool {
	entries, _ := os.ReadDir(filepath.Join(c.Plan.Root, folder)) // without the folder, it has none
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return setupFile.MatchString(entry.Name()) })
}

// requireAny fails with ErrNoComponent if head has sources at some of the paths, and
// the commit at none. What git ignores proves nothing, and what has moved is not new.
func (c *commit) requireAny(ctx context.Context, paths []string) error {
	var missing []string
	for _, path := range paths {
		switch {
		case c.inTestFolder(path):
		case c.hasSources(c.root, path) || c.hasMoved(path):
			return nil
		case c.hasSources(c.Plan.Root, path) && !git.Ignores(ctx, c.Repository, path):
			missing = append(missing, path)
		}
	}
	switch {
	case len(missing) == 0:
		return nil
	case missing[0] == ".":
		return fmt.Errorf("%w: the repository has no source files there yet", ErrNoComponent)
	}
	return fmt.Errorf("%w: %s is not there yet", ErrNoComponent, missing[0])
}

func (c *commit) inTestFolder(path string) bool {
	return c.Plan.Folder != "." && within(path, c.Plan.Folder)
}

func (c *commit) hasMoved(path string) bool {
	for name := range c.former {
		if within(name, path) && !c.inTestFolder(name) && !noSource.MatchString(filepath.Base(name)) {
			return true
		}
	}
	return false
}

// hasSources reports whether a path is a file, or a folder that holds more than
// the test folder, documents and setup files.
func (c *commit) hasSources(root, path string) (found bool) {
	top := filepath.Join(root, path)
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error { // what cannot be read is not there
		switch {
		case err != nil:
		case file != top && (noSource.MatchString(entry.Name()) || file == filepath.Join(root, c.Plan.Folder)):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.IsDir() && (file == top || !setupFile.MatchString(entry.Name())):
			found = true
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

func within(path, folder string) bool {
	return folder == "." || strings.HasPrefix(path+"/", folder+"/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
