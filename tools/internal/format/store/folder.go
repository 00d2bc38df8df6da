package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

const (
	draftPattern = ".draft-*"
	// abandonedAfter is far longer than any write takes.
	abandonedAfter = 24 * time.Hour
)

// folder holds a folder for each history, and in that a JSON file for each record.
type folder string

func (f folder) histories(context.Context) ([]string, error) {
	entries, err := readDir(string(f))
	var histories []string
	for _, entry := range entries {
		if _, ok := parseKey(entry); !ok {
			continue
		}
		path := filepath.Join(string(f), entry)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		// The folder may be shared with other things, or left empty by a kill.
		names, err := readDir(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if recordName.MatchString(name) {
				histories = append(histories, entry)
				break
			}
		}
	}
	return histories, err
}

func (f folder) names(_ context.Context, history string, _ bool) ([]string, error) {
	return readDir(filepath.Join(string(f), history))
}

func readDir(path string) ([]string, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// maxRecordBytes is what the package registry's client takes.
const maxRecordBytes = 64 << 20

func (f folder) read(_ context.Context, history string, names []string) (map[string][]byte, error) {
	records := map[string][]byte{}
	for _, name := range names {
		data, err := bounded.ReadFile(filepath.Join(string(f), history, name), maxRecordBytes)
		if err == nil {
			records[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return records, nil
}

func (f folder) create(_ context.Context, history, name string, data []byte) error {
	dir := filepath.Join(string(f), history)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	sweepDrafts(dir)
	draft, err := os.CreateTemp(dir, draftPattern)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Chmod(0o644), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// A link never replaces a record. Where the file system has none, a rename is atomic too.
	path := filepath.Join(dir, name)
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft.Name(), path)
}

// sweepDrafts removes what killed writers left. Readers ignore drafts, so a failure is harmless.
func sweepDrafts(dir string) {
	drafts, _ := fs.Glob(os.DirFS(dir), draftPattern)
	for _, name := range drafts {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			os.Remove(filepath.Join(dir, name))
		}
	}
}

func (f folder) remove(_ context.Context, history string, names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(string(f), history, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
