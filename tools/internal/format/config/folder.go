package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// The spellings that are found, the preferred one first.
var (
	folderNames  = []string{"performance-test", "performance-tests", "performance_test", "performance_tests"}
	composeNames = []string{"docker-compose.yml", "docker-compose.yaml", "compose.yaml", "compose.yml", "docker-setup.yml"}
	configNames  = []string{"cperf.yml", "cperf.yaml"}
)

// Folder is a test folder's parts. Paths are relative to Root.
type Folder struct {
	// Root is the repository, absolute and free of symbolic links.
	Root string
	Dir  string
	// Config is empty if there is no cperf.yml.
	Config string
	// ComposeFiles holds every candidate, the preferred one first.
	ComposeFiles []string
	// Scripts holds those of k6-test, and then those that cperf.yml lists.
	Scripts []string
}

// FindFolder returns the test folder at a path, below it, or beside it under
// another spelling. The problems concern finding it, not what it lacks.
func FindFolder(ctx context.Context, p entry.Process, path string) (*Folder, cli.Problems) {
	dir, problems := findDir(path)
	if len(problems) > 0 {
		return nil, problems
	}
	root := rootOf(ctx, p, dir)
	relative := func(paths ...string) []string { return relativeTo(root, paths) }
	folder := &Folder{
		Root:         root,
		Dir:          relative(dir)[0],
		ComposeFiles: relative(existing(filepath.Join(dir, "setup"), composeNames)...),
		Scripts:      relative(scriptsIn(dir)...),
	}
	if len(folder.ComposeFiles) == 0 {
		folder.ComposeFiles = relative(existing(dir, composeNames)...)
	}
	configs := relative(existing(dir, configNames)...)
	if len(configs) > 1 {
		return nil, cli.Problems{{File: configs[1], Cause: "there is also a cperf.yml", Remedy: "keep one of the two"}}
	} else if len(configs) == 1 {
		folder.Config = configs[0]
	}
	file, _ := Read(folder) // its callers report the problems
	listed, _ := file.listedScripts(folder)
	for _, script := range listed {
		if !slices.Contains(folder.Scripts, script) {
			folder.Scripts = append(folder.Scripts, script)
		}
	}
	return folder, nil
}

func findDir(path string) (string, cli.Problems) {
	fail := func(cause, remedy string) (string, cli.Problems) {
		return "", cli.Problems{{File: path, Cause: cause, Remedy: remedy}}
	}
	dir, err := filepath.Abs(path)
	if err != nil {
		return fail(err.Error(), "")
	}
	info, err := os.Stat(dir)
	wellNamed := slices.Contains(folderNames, filepath.Base(dir))
	var found []string
	switch {
	case err != nil && wellNamed:
		found = existing(filepath.Dir(dir), folderNames)
	case err != nil:
	case !info.IsDir():
		return fail("not a folder", "give the test folder, and choose one script with --test")
	case len(existing(dir, configNames)) > 0, len(existing(dir, slices.Concat(scriptDirs, loneScripts))) > 0 && !holdsConfiguredFolder(dir):
		found = []string{dir}
	default:
		if found = existing(dir, folderNames); len(found) == 0 && (wellNamed || len(existing(filepath.Join(dir, "setup"), composeNames)) > 0) {
			found = []string{dir}
		}
	}
	switch {
	case len(found) > 1:
		return fail(fmt.Sprintf("both %s and %s could be the test folder", filepath.Base(found[0]), filepath.Base(found[1])), "give one of them")
	case len(found) == 0 && err != nil:
		return fail("no such folder", "give the folder that holds setup/docker-compose.yml and k6-test/*.js, or create one with cperf init")
	case len(found) == 0:
		return fail("holds neither k6-test/*.js nor a performance-test folder", "give the test folder, or create one with cperf init")
	}
	if dir, err = filepath.EvalSymlinks(found[0]); err != nil {
		return fail(err.Error(), "")
	}
	return dir, nil
}

// holdsConfiguredFolder tells a repository that keeps its scripts in k6-tests from a test folder.
func holdsConfiguredFolder(dir string) bool {
	return slices.ContainsFunc(existing(dir, folderNames), func(folder string) bool { return len(existing(folder, configNames)) > 0 })
}

func rootOf(ctx context.Context, p entry.Process, dir string) string {
	top, _ := git.Toplevel(ctx, dir)
	for _, candidate := range []string{top, p.Getenv("CI_PROJECT_DIR")} {
		root, err := filepath.EvalSymlinks(candidate)
		if rel, relErr := filepath.Rel(root, dir); err == nil && relErr == nil && filepath.IsLocal(rel) {
			return root
		}
	}
	return filepath.Dir(dir)
}

func existing(dir string, names []string) []string {
	var paths []string
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// FolderFor returns where the test folder of a component's folder is, or would be.
func FolderFor(dir string) (string, error) {
	found := existing(dir, folderNames)
	switch {
	case slices.Contains(folderNames, filepath.Base(dir)):
		return dir, nil
	case len(found) > 1:
		return "", cli.BadInputf("both %s and %s could be the test folder; give one of them", filepath.Base(found[0]), filepath.Base(found[1]))
	}
	return append(found, filepath.Join(dir, folderNames[0]))[0], nil
}
