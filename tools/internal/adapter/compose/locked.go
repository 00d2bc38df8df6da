package compose

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// readable reports a file that git-crypt has encrypted, and that would be garbage.
func (l *loading) readable(at position, what, path string) bool {
	if !gitcrypt.IsLocked(path) {
		return true
	}
	cause := fmt.Sprintf("%s %s %s", what, l.relative(path), gitcrypt.Cause)
	l.locked = append(l.locked, cli.Problem{File: l.relative(at.file), Line: at.line, Cause: cause, Remedy: gitcrypt.Remedy})
	if l.KeyLater {
		l.warn(at, cause+", so it is not checked until the key is there", "")
	} else {
		l.report(at, cause, gitcrypt.Remedy)
	}
	return false
}

// warnOfLocked only warns, as a service need not read all of a mounted folder.
func (l *loading) warnOfLocked(at position, folder string) {
	if names := gitcrypt.Locked(folder); len(names) > 0 && !l.KeyLater {
		l.warn(at, fmt.Sprintf("the mounted %s %s", l.relative(filepath.Join(folder, names[0])), gitcrypt.Cause), gitcrypt.Remedy)
	}
}

// unlessLocked reads an encrypted env file as empty. Load has reported it by then.
func unlessLocked(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(gitcrypt.Header)); string(start) == gitcrypt.Header {
		return io.MultiReader()
	}
	return buffered
}
