package config

import (
	"context"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
)

// FolderIn returns the test folder at dir, under any spelling, among another
// commit's files in root. It is nil if they have none.
func FolderIn(ctx context.Context, root, dir string) *Folder {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil
	}
	inRoot := entry.Process{LookupEnv: func(name string) (string, bool) { return root, name == "CI_PROJECT_DIR" }}
	folder, _ := FindFolder(ctx, inRoot, filepath.Join(root, dir))
	if folder == nil || !compose.Inside(root, filepath.Join(folder.Root, folder.Dir)) {
		return nil
	}
	// The files may lie inside a repository, which is then taken for their root.
	rebase := func(path string) string {
		relative, _ := filepath.Rel(root, filepath.Join(folder.Root, path)) // both are absolute
		return relative
	}
	if folder.Dir = rebase(folder.Dir); folder.Config != "" {
		folder.Config = rebase(folder.Config)
	}
	for _, paths := range [][]string{folder.ComposeFiles, folder.Scripts} {
		for i, path := range paths {
			paths[i] = rebase(path)
		}
	}
	folder.Root = root
	return folder
}
