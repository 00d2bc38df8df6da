package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const maxLinks = 40

// Inside reports whether an absolute path stays in root once symbolic links are
// followed. The path need not exist: Docker creates a bind mount's source.
func Inside(root, path string) bool {
	root, rootOK := realPath(root, maxLinks)
	path, pathOK := realPath(path, maxLinks)
	rel, err := filepath.Rel(root, path)
	return rootOK && pathOK && err == nil && filepath.IsLocal(rel)
}

// realPath follows the links in a path, dangling ones too. It never cleans the
// path first, as "link/.." is not the folder that holds the link.
func realPath(path string, links int) (string, bool) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, true
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" || links == 0 {
		return "", false
	}
	dir, ok := realPath(dir, links)
	if !ok {
		return "", false
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return path, true
	case filepath.IsAbs(target):
		return realPath(target, links-1)
	}
	return realPath(dir+"/"+target, links-1)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// confine reports a path that leaves the repository.
func (l *loading) confine(at position, what, path string) bool {
	if filepath.IsAbs(path) && Inside(l.Root, path) {
		l.uses = append(l.uses, Use{Path: path, BuildContext: what == "the build context"})
		return l.readable(at, what, path)
	}
	cause := fmt.Sprintf("%s %s is outside the repository", what, path)
	if rel := l.relative(path); rel != path {
		cause = fmt.Sprintf("%s %s leads outside the repository through a symbolic link", what, rel)
	}
	l.report(at, cause, "keep it in the repository and give a relative path")
	return false
}

func (l *loading) mustExist(at position, what, path string) bool {
	_, err := os.Stat(path)
	if err != nil {
		l.report(at, fmt.Sprintf("%s %s does not exist", what, l.relative(path)), "correct the path, which is relative to the Compose file")
	}
	return err == nil
}
