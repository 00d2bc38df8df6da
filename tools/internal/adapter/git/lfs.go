package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// maxPointerBytes is from the specification of Git LFS.
const maxPointerBytes = 1024

var pointerText = regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

// pointer is what Git LFS commits in place of a file.
type pointer struct {
	text, oid string
	size      int64
}

func parsePointer(text string) (pointer, bool) {
	match := pointerText.FindStringSubmatch(text)
	if match == nil {
		return pointer{}, false
	}
	size, _ := strconv.ParseInt(match[2], 10, 64) // 18 digits fit
	return pointer{text, match[1], size}, true
}

func readPointer(path string) (pointer, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return pointer{}, false
	}
	text, _ := bounded.ReadFile(path, maxPointerBytes) // a longer file is no pointer
	return parsePointer(string(text))
}

// fillPointers replaces the export's pointers by their content.
func (e export) fillPointers(ctx context.Context) error {
	names, err := e.inDest(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	if err != nil || names == "" {
		return err
	}
	store, err := e.lfsStore(ctx)
	if err != nil {
		return err
	}
	for _, name := range splitNames(names) {
		p, isPointer := readPointer(filepath.Join(e.dest, name))
		if _, inHeadToo := readPointer(filepath.Join(e.workTree, name)); !isPointer || inHeadToo {
			continue
		}
		if err := e.fill(ctx, name, p, store); err != nil {
			return fmt.Errorf("%s is a Git LFS pointer, and its content is not in the clone: %w", name, err)
		}
	}
	return nil
}

func (e export) lfsStore(ctx context.Context) (string, error) {
	storage, _ := run(ctx, e.repository, "config", "lfs.storage") // most have none
	if filepath.IsAbs(storage) {
		return storage, nil
	} else if storage == "" {
		storage = "lfs"
	}
	common, err := e.commonDir(ctx)
	return filepath.Join(common, storage), err
}

// commonDir is the folder that the repository's linked work trees share.
func (e export) commonDir(ctx context.Context) (string, error) {
	dir, err := run(ctx, e.repository, "rev-parse", "--git-common-dir")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(e.repository, dir)
	}
	return dir, err
}

// fill takes the content from the clone's store, else from the work tree's file if
// that is the same, else through git-lfs.
func (e export) fill(ctx context.Context, name string, p pointer, store string) error {
	path := filepath.Join(e.dest, name)
	for _, source := range []string{filepath.Join(store, "objects", p.oid[:2], p.oid[2:4], p.oid), filepath.Join(e.workTree, name)} {
		if info, err := os.Stat(source); err == nil && info.Size() == p.size && p.write(path, copyOf(source)) == nil {
			return ctx.Err()
		}
	}
	if _, err := run(ctx, e.repository, "lfs", "version"); err != nil {
		return fmt.Errorf("git-lfs is not installed; install it, or run \"git lfs fetch origin %s\" before cperf", e.sha)
	}
	// git-lfs repeats a failed download itself. The hooks that it would install go to the scratch folder.
	return p.write(path, func(content io.Writer) error {
		_, err := call{
			dir: e.repository, timeout: checkoutTimeout, stdin: strings.NewReader(p.text), stdout: content, env: []string{"GIT_LFS_SKIP_SMUDGE=0"},
			args: []string{"-c", "core.hooksPath=" + e.scratch, "-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude=", "lfs", "smudge", "--", name},
		}.run(ctx)
		if err != nil {
			return fmt.Errorf("%w; check that \"git lfs fetch origin %s\" works", err, e.sha)
		}
		return nil
	})
}

func copyOf(path string) func(io.Writer) error {
	return func(content io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(content, file)
		return err
	}
}

// write puts content into the pointer's file, and fails unless it is the content that was meant.
func (p pointer) write(path string, produce func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(produce(io.MultiWriter(file, hash)), file.Close()); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != p.oid {
		return errors.New(`git-lfs gave other content; check the clone with "git lfs fsck"`)
	}
	return nil
}
