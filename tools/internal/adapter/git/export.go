package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Export writes a commit's files into dest as a checkout would, so that
// export-ignore has no effect, with the content of its Git LFS files and with its
// submodules. What the work tree does without, the export does without too: a file
// that is an LFS pointer there, and a submodule that is not checked out.
func Export(ctx context.Context, dir, sha, dest string) error {
	top, ok := Toplevel(ctx, dir)
	if !ok {
		return fmt.Errorf("export %s: %s is not in a git repository", sha, dir)
	}
	dest, err := filepath.Abs(dest)
	if err == nil {
		err = export{repository: top, workTree: top, sha: sha, dest: dest}.write(ctx)
	}
	if err == nil {
		err = copyModes(top, dest)
	}
	if err != nil {
		return fmt.Errorf("export %s: %w", sha, err)
	}
	return nil
}

// copyModes gives an export the modes of the work tree, which a runner checks out under
// another umask than the job's. Otherwise the same files would build two images. A file
// that the work tree lacks takes after its folder.
func copyModes(workTree, dest string) error {
	return fs.WalkDir(os.DirFS(dest), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		file := filepath.Join(dest, name)
		own, err := entry.Info()
		if err != nil {
			return err
		}
		executable := own.Mode() & 0o100
		model, err := os.Stat(filepath.Join(workTree, name))
		if err == nil && model.IsDir() == own.IsDir() && model.Mode()&0o100 == executable {
			return os.Chmod(file, model.Mode().Perm()|0o600)
		}
		if model, err = os.Stat(filepath.Dir(file)); err != nil {
			return err
		} else if executable == 0 {
			return os.Chmod(file, model.Mode()&0o666)
		}
		return os.Chmod(file, model.Mode().Perm())
	})
}

// export is one commit on its way into a folder.
type export struct {
	// repository has the commit. workTree is head's counterpart of dest, and need not exist.
	repository, workTree string
	sha, dest            string
	// scratch holds the export's own index, which leaves the user's alone.
	gitDir, scratch string
}

func (e export) write(ctx context.Context) (err error) {
	if e.gitDir, err = run(ctx, e.repository, "rev-parse", "--absolute-git-dir"); err != nil {
		return err
	}
	if err := os.MkdirAll(e.dest, 0o755); err != nil {
		return err
	}
	if e.scratch, err = os.MkdirTemp("", "cperf-index-"); err != nil {
		return err
	}
	defer os.RemoveAll(e.scratch)
	// LFS files come out as pointers, whether or not git-lfs is set up.
	if _, err := e.inDest(ctx, "-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false",
		"read-tree", "--reset", "-u", "--no-recurse-submodules", "--end-of-options", e.sha); err != nil {
		return err
	}
	if err := e.fillPointers(ctx); err != nil {
		return err
	}
	return e.writeSubmodules(ctx)
}

// inDest runs git with the export as its work tree.
func (e export) inDest(ctx context.Context, args ...string) (string, error) {
	return call{
		dir: e.dest, timeout: checkoutTimeout,
		env:  []string{"GIT_DIR=" + e.gitDir, "GIT_WORK_TREE=" + e.dest, "GIT_INDEX_FILE=" + filepath.Join(e.scratch, "index")},
		args: slices.Concat([]string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"}, args),
	}.run(ctx)
}

// CopyFolderInto puts a folder of the work tree in place of an export's own, for a commit
// from before the folder was complete.
func CopyFolderInto(workTree, folder, export string) error {
	if filepath.Clean(folder) == "." {
		return errors.New("it is the whole repository, so the commit would become the work tree")
	}
	dest := filepath.Join(export, folder)
	source := filepath.Join(workTree, folder)
	return errors.Join(os.RemoveAll(dest), os.CopyFS(dest, os.DirFS(source)), copyModes(source, dest))
}
