package gitcrypt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// maxMaskedBytes bounds the memory and time that masking one file's lines takes.
const maxMaskedBytes = 4 << 20

// Open returns a folder with root's files in the clear: root itself if none is
// encrypted, else a copy below scratch, which must be private. folder is the test
// folder, relative to root.
func (k *Key) Open(ctx context.Context, root, folder, scratch string) (open string, warnings []string, err error) {
	locked := Locked(root)
	if len(locked) == 0 {
		// In a clone that its owner has unlocked, the contents are secret all the same.
		return root, k.mask(root, git.Filtered(ctx, root, "git-crypt"), ""), nil
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return "", nil, err
	}
	if rel, err := filepath.Rel(root, scratch); err == nil && filepath.IsLocal(rel) {
		return "", nil, cli.Problem{Cause: "files would be unlocked inside the project, where the temporary folder is", Remedy: "set TMPDIR to a folder outside it"}.Err()
	}
	open = filepath.Join(scratch, "unlocked", filepath.Base(root))
	if err := copyTree(ctx, root, open); err != nil {
		return "", nil, fmt.Errorf("copy the repository, to unlock it: %w", err)
	}
	warnings, err = k.unlock(ctx, open, folder, locked)
	return open, warnings, err
}

// Unlock decrypts the files of a private copy in place.
func (k *Key) Unlock(ctx context.Context, root, folder string) (warnings []string, err error) {
	return k.unlock(ctx, root, folder, Locked(root))
}

// unlock leaves alone the files of a repository's other keys, unless all are.
func (k *Key) unlock(ctx context.Context, root, folder string, locked []string) (warnings []string, err error) {
	scripts := clearScripts(root, folder)
	var opened, refused []string
	for _, name := range locked {
		switch err := k.unlockFile(ctx, filepath.Join(root, name)); {
		case errors.Is(err, errOtherKey):
			refused = append(refused, name)
		case err != nil:
			return nil, fmt.Errorf("unlock %s: %w", name, err)
		default:
			opened = append(opened, name)
		}
	}
	if len(refused) > 0 {
		cause := "the git-crypt key in " + k.variable + " does not unlock this file"
		if len(refused) > 1 {
			cause += fmt.Sprintf(", nor %d more", len(refused)-1)
		}
		problem := cli.Problem{File: refused[0], Cause: cause + ": it is the wrong key, or the file is damaged"}
		if len(opened) == 0 {
			problem.Remedy = "in an unlocked clone, " + exportKey
			return nil, problem.Err()
		}
		warnings = append(warnings, problem.String())
	}
	return append(warnings, k.mask(root, opened, scripts)...), nil
}

func (k *Key) unlockFile(ctx context.Context, path string) error {
	locked, err := os.Open(path)
	if err != nil {
		return err
	}
	defer locked.Close()
	info, err := locked.Stat()
	if err != nil {
		return err
	}
	// The mode is kept, since a container's user may have to read the file.
	plain, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(info.Mode().Perm()))
	if err != nil {
		return err
	}
	defer func() { _ = plain.Cleanup() }()
	if err := k.smudge(ctx, locked, plain); err != nil {
		return err
	}
	return plain.CloseAtomicallyReplace()
}

func (k *Key) mask(root string, names []string, scripts string) (warnings []string) {
	var texts []string
	for _, name := range names {
		content, err := textfile.Read(filepath.Join(root, name), maxMaskedBytes)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: its contents are not masked: %v", name, err))
		}
		texts = append(texts, secretsIn(name, string(content), scripts)...)
	}
	k.secrets.Hide(texts...)
	return warnings
}

// clearScripts joins the unencrypted scripts: the test folder's, and those for k6 that lie elsewhere.
func clearScripts(root, folder string) string {
	var all strings.Builder
	eachFile(root, func(name string) {
		path := filepath.Join(root, name)
		if !k6script.HasExtension(name) || strings.Contains(name, "node_modules/") || IsLocked(path) {
			return
		}
		if folder == "." || strings.HasPrefix(name, folder+"/") || k6script.Read(root, name).UsesK6() {
			content, _ := textfile.Read(path, maxMaskedBytes) // without it, more is masked
			all.Write(content)
		}
	})
	return all.String()
}

// copyTree copies files, folders and links, without .git and what cannot be read.
func copyTree(ctx context.Context, root, dest string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path) // it is below root
		target := filepath.Join(dest, name)
		switch {
		case err != nil:
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case entry.Name() == ".git":
		case entry.IsDir():
			err = copyFolder(entry, target)
		case entry.Type() == fs.ModeSymlink:
			err = copyLink(root, dest, name)
		case entry.Type().IsRegular():
			err = copyFile(path, target)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func copyFolder(entry fs.DirEntry, target string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(target, 0o700), os.Chmod(target, info.Mode().Perm()|0o700))
}

// copyLink turns an absolute link into the repository into one into the copy.
func copyLink(root, dest, name string) error {
	link, err := os.Readlink(filepath.Join(root, name))
	if err != nil {
		return err
	}
	if rel, err := filepath.Rel(root, link); err == nil && filepath.IsLocal(rel) {
		link = filepath.Join(dest, rel)
	}
	return os.Symlink(link, filepath.Join(dest, name))
}

func copyFile(path, target string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	to, err := os.Create(target)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(info.Mode().Perm()), to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
