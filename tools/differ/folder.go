package differ

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/versions"
)

// tableExtensions is in order of preference, as GPT writes each run in several
// formats. Its JSON comes first, since some releases write a broken CSV.
var tableExtensions = []string{".json", ".csv", ".tsv", ".txt"}

var outputExtensions = map[string]string{"csv": ".csv", "markdown": ".md", "table": ".txt"}

// compareFolder writes every comparison that it can. An unreadable version
// stays a gap, and decides the exit code before any gate does.
func (j *job) compareFolder(ctx context.Context) error {
	files, err := j.listVersions()
	if err != nil {
		return err
	}
	var faults, gates []error
	var older *table.Table
	for _, version := range slices.SortedFunc(maps.Keys(files), versions.Compare) {
		newer, err := j.readFirst(ctx, files[version])
		if err == nil && older != nil {
			err = j.comparePair(older, newer)
		}
		switch entry.ExitCode(err) {
		case entry.ExitOK:
		case entry.ExitGate:
			gates = append(gates, err)
		case entry.ExitBadInput:
			faults = append(faults, err)
		default:
			return err
		}
		older = newer
	}
	if len(faults) > 0 {
		return entry.WithExitCode(entry.ExitBadInput, errors.Join(append(faults, gates...)...))
	}
	return entry.WithExitCode(entry.ExitGate, errors.Join(gates...))
}

// readFirst returns the first of a version's files that is a table.
func (j *job) readFirst(ctx context.Context, paths []string) (*table.Table, error) {
	var failures []error
	for _, path := range paths {
		t, err := j.read(ctx, path)
		if err == nil {
			if len(paths) > 1 {
				j.progress.Infof("%s has %d files; reading %s", versionOf(path), len(paths), path)
			}
			return t, nil
		}
		if entry.ExitCode(err) != entry.ExitBadInput {
			return nil, err
		}
		failures = append(failures, err)
	}
	return nil, entry.WithExitCode(entry.ExitBadInput, errors.Join(failures...))
}

func (j *job) comparePair(older, newer *table.Table) error {
	c, err := j.compare(older, newer)
	if err != nil {
		return err
	}
	path := filepath.Join(j.Out, versionOf(older.Path)+"_to_"+versionOf(newer.Path)+outputExtensions[j.Format])
	if err := artifact.WriteFile(path, func(w io.Writer) error { return j.write(w, c, false) }); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(j.process.Stdout, path); err != nil {
		return err
	}
	return j.gate(c)
}

func versionOf(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// listVersions returns the paths of each version's files, the preferred one first.
func (j *job) listVersions() (map[string][]string, error) {
	entries, err := os.ReadDir(j.Dir)
	if err != nil {
		return nil, cli.BadInputf("--dir: %v", err)
	}
	in, _ := os.Stat(j.Dir) // SameFile is false for what does not exist
	if out, _ := os.Stat(j.Out); os.SameFile(in, out) {
		return nil, cli.BadInputf("--out is the folder of results, where the next run would take comparisons for results; choose another")
	}
	files := map[string][]string{}
	for _, extension := range tableExtensions {
		for _, e := range entries {
			name := e.Name()
			// Hidden files and Excel's lock files are nobody's results.
			if e.IsDir() || !strings.EqualFold(filepath.Ext(name), extension) || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") {
				continue
			}
			version := versionOf(name)
			if !versions.Numbered(version) {
				j.progress.Warnf("%s has no version in its name, so it comes last", name)
			}
			files[version] = append(files[version], filepath.Join(j.Dir, name))
		}
	}
	if len(files) < 2 {
		return nil, cli.Problem{
			File: j.Dir, Cause: fmt.Sprintf("a comparison needs two versions, and the folder has %d", len(files)),
			Remedy: "name each version's table like 12.10.csv (or .json, .tsv, .txt)",
		}.Err()
	}
	return files, nil
}
