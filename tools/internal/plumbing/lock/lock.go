// Package lock keeps two runs from writing to one output folder.
package lock

import (
	"os"

	"github.com/gofrs/flock"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Folder creates a folder if need be, and holds it until release is called or the
// process ends. The lock is on the folder itself, so it leaves no file behind, and
// the holder must empty the folder rather than replace it. Its errors are bad input.
//
// On a file system that has no locks, it succeeds without one.
func Folder(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, cli.BadInputf("%s cannot hold the artifacts: %w; choose another --out", dir, err)
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, cli.BadInputf("%s is in use by another run; wait for that to end, or choose another --out", dir)
	}
	return func() { _ = lock.Close() }, nil // the lock ends with the process in any case
}
