package k6

import (
	"os"
	"path/filepath"
	"strings"
)

const mirrorFolder = "mirror"

// writeEntry writes the module that k6 is started on, and returns its path.
//
// gRPC's load() and k6/experimental/fs resolve paths from that module's folder, so
// it must seem to lie beside the script. The repository is not cperf's to write
// to. So the module goes into a mirror below scratch: the folders from root down
// to the script's, with a link to everything else in them.
func writeEntry(root, script, scratch, name, source string) (string, error) {
	below, err := filepath.Rel(root, filepath.Dir(script))
	if err != nil || !filepath.IsLocal(below) {
		root, below = filepath.Dir(script), "."
	}
	original, mirror := root, filepath.Join(scratch, mirrorFolder)
	for _, next := range append(strings.Split(below, string(filepath.Separator)), name) {
		if next == "." {
			continue
		}
		if err := linkEntries(original, mirror, next); err != nil {
			return "", err
		}
		original, mirror = filepath.Join(original, next), filepath.Join(mirror, next)
	}
	return mirror, os.WriteFile(mirror, []byte(source), 0o600)
}

func linkEntries(original, mirror, except string) error {
	entries, err := os.ReadDir(original)
	if err != nil {
		return err
	}
	if err := os.Mkdir(mirror, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != except {
			if err := os.Symlink(filepath.Join(original, name), filepath.Join(mirror, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
