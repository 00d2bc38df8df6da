// Package store keeps the history of runs in a folder, in GitLab's generic
// package registry or in InfluxDB.
//
// A history is a set of immutable records, each written whole under a name that
// follows from its run. No record depends on another, so writers need no lock,
// a retry finds its record in place, and the order of arrival means nothing.
// Names hold all that ordering needs, so a read opens only the records it uses.
package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// DefaultWindow is the number of runs in a baseline.
const DefaultWindow = 200

// backend holds named records, by history.
type backend interface {
	histories(ctx context.Context) ([]string, error)
	// names may include records that were just removed, unless it must be exact.
	names(ctx context.Context, history string, exact bool) ([]string, error)
	// read leaves out the records that have been removed.
	read(ctx context.Context, history string, names []string) (map[string][]byte, error)
	// create stores all of a record or none of it. A name that is taken is no error.
	create(ctx context.Context, history, name string, data []byte) error
	remove(ctx context.Context, history string, names []string) error
}

// Store is one place that holds histories. It is not safe for concurrent use,
// but any number of Stores may use one place at once.
type Store struct {
	label   string
	backend backend
}

// String names the store, without credentials.
func (s *Store) String() string { return s.label }

// Keys lists the histories. A store that was never written to has none; one
// that is down or refuses is an error.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	names, err := s.backend.histories(ctx)
	slices.Sort(names)
	var keys []Key
	for _, name := range names {
		if key, ok := parseKey(name); ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Index lists one history without opening its records.
func (s *Store) Index(ctx context.Context, key Key) (*Index, error) { return s.index(ctx, key, false) }

func (s *Store) index(ctx context.Context, key Key, exact bool) (*Index, error) {
	names, err := s.backend.names(ctx, key.name(), exact)
	return newIndex(names), err
}

// Load returns the runs of entries, in order, less any that retention has just dropped.
func (s *Store) Load(ctx context.Context, key Key, entries ...Entry) ([]artifact.HistoryRun, error) {
	records, err := s.backend.read(ctx, key.name(), namesOf(entries))
	if err != nil {
		return nil, err
	}
	var runs []artifact.HistoryRun
	for _, entry := range entries {
		if data, ok := records[entry.name]; ok {
			run, err := decode(data)
			if err != nil {
				return nil, fmt.Errorf("the record %s/%s %w", key.name(), entry.name, err)
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func decode(data []byte) (run artifact.HistoryRun, err error) {
	if _, err = bounded.CheckJSON(data, bounded.MaxJSONValues); err == nil {
		err = json.NewDecoder(textfile.Decode(bytes.NewReader(data))).Decode(&run)
	}
	switch {
	case run.SchemaVersion > artifact.SchemaVersion:
		return run, fmt.Errorf("has schema_version %d, and this release reads %d; upgrade cperf", run.SchemaVersion, artifact.SchemaVersion)
	case err != nil:
		return run, fmt.Errorf("is damaged: %w; delete it", err)
	case run.SchemaVersion < 1 || len(run.Tests) == 0:
		return run, errors.New("holds no run; delete it")
	}
	return run, nil
}

// Add stores a run, unless the store has it, and returns its entry.
func (s *Store) Add(ctx context.Context, run artifact.HistoryRun) (entry Entry, added bool, err error) {
	key := KeyOf(run)
	if entry, err = entryOf(run); err != nil {
		return entry, false, err
	}
	index, err := s.index(ctx, key, true)
	if err != nil {
		return entry, false, err
	}
	for _, held := range slices.Concat(index.Runs, index.Releases) {
		if held.id == entry.id {
			return held, false, nil
		}
	}
	return entry, true, s.create(ctx, key, entry.name, run)
}

func (s *Store) create(ctx context.Context, key Key, name string, run artifact.HistoryRun) error {
	data, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return s.backend.create(ctx, key.name(), name, append(data, '\n'))
}

// Pin makes a run the one that drift is measured from. The pin is a copy of the
// run, so not even a retention that runs at the same moment can take it.
func (s *Store) Pin(ctx context.Context, key Key, entry Entry) error {
	return s.mark(ctx, key, kindPin, entry)
}

// Unpin cancels a pin by adding a record, as most tokens may not delete one.
func (s *Store) Unpin(ctx context.Context, key Key, entry Entry) error {
	return s.mark(ctx, key, kindUnpin, entry)
}

func (s *Store) mark(ctx context.Context, key Key, kind string, entry Entry) error {
	index, err := s.index(ctx, key, true)
	if err != nil {
		return err
	}
	if n := len(index.Pins); kind == kindPin && n > 0 && index.Pins[n-1].id == entry.id {
		return nil
	}
	runs, err := s.Load(ctx, key, entry)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("the run of %s has just been dropped", entry)
	}
	return s.create(ctx, key, entry.marked(kind, index.lastMark+1), runs[0])
}

// Tidy applies a retention and renews what the store keeps to speed up reads.
// The history is whole whether or not it succeeds.
func (s *Store) Tidy(ctx context.Context, key Key, retention Retention) (dropped int, err error) {
	index, err := s.index(ctx, key, true)
	if err != nil {
		return 0, err
	}
	if expired := retention.expired(index); len(expired) > 0 {
		if err = s.backend.remove(ctx, key.name(), namesOf(expired)); err == nil {
			dropped = len(expired)
		}
	}
	if registry, ok := s.backend.(*registry); ok {
		err = errors.Join(err, registry.renewSnapshot(ctx, key.name()))
	}
	return dropped, err
}
