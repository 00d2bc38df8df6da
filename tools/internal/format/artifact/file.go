// Package artifact defines the records that cperf's steps hand to each other,
// and reads and writes them. Every record carries a schema version. A write is
// atomic; a read refuses a newer version, or another kind of file, by name.
package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// SchemaVersion is the newest format that this release reads, and the one it writes.
const SchemaVersion = 1

// The names of the artifacts in an output folder.
const (
	PlanFile    = "plan.json"
	RunDir      = "run"
	RunFile     = "run.json"
	ResultsFile = "results.json"
	ResultsCSV  = "results.csv"
	VerdictFile = "verdict.json"
	ReportFile  = "report.html"
)

const maxRecordBytes = 256 << 20

// Header begins every record.
type Header struct {
	SchemaVersion int `json:"schema_version"`
}

func (h *Header) stamp() { h.SchemaVersion = SchemaVersion }

// Record is a pointer to one of the artifacts.
type Record interface {
	stamp()
	kind() kind
}

// kind tells one sort of record from the others.
type kind struct {
	file, writer string
	// key is the top-level key that marks it.
	key string
}

// markers lists the kinds' keys, most distinctive first: several kinds have "tests".
var markers = []string{"comparisons", "runner_tag", "target", "load_hosts", "plan", "versions", "verdict", "runs", "trial", "measured", "tests"}

func (*Plan) kind() kind    { return kind{PlanFile, "validator", "target"} }
func (*Run) kind() kind     { return kind{RunFile, "load-runner", "plan"} }
func (*Verdict) kind() kind { return kind{VerdictFile, "perf-judge", "verdict"} }
func (*Results) kind() kind { return kind{ResultsFile, "k6-summarizer", "tests"} }

// Write stores a record as JSON under the current schema version.
func Write(path string, record Record) error {
	record.stamp()
	return WriteFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(record)
	})
}

// WriteText is WriteFile for a text that is at hand.
func WriteText(path, text string) error {
	return WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// SameFile reports whether two paths lead to one file, so that a step can refuse to overwrite its input.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// WriteFile creates a file and its folder. Readers see the old content or all
// of the new, never a part.
func WriteFile(path string, content func(io.Writer) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := content(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Read fills a record from a file. Every error is bad input.
func Read(path string, record Record) error { return read(path, &record) }

// ReadOneOf is Read for a file that may be of several kinds. It returns the
// record that it filled. Errors ask for the first kind.
func ReadOneOf(path string, record Record, others ...Record) (Record, error) {
	err := read(path, &record, others...)
	return record, err
}

func read(path string, record *Record, others ...Record) error {
	want := (*record).kind()
	remedy := want.remedy()
	data, err := textfile.Read(path, maxRecordBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return cli.Problem{File: path, Cause: "no such file", Remedy: remedy}.Err()
	} else if err != nil {
		return cli.Problem{File: path, Cause: err.Error(), Remedy: remedy}.Err()
	}
	if line, err := bounded.CheckJSON(data, bounded.MaxJSONValues); err != nil {
		return cli.Problem{File: path, Line: line, Cause: err.Error(), Remedy: remedy}.Err()
	}

	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return jsonProblem(path, data, err, remedy)
	}
	for _, other := range others {
		if other.kind().matches(keys) {
			*record, want = other, other.kind()
			remedy = want.remedy()
		}
	}
	var version int
	switch {
	case json.Unmarshal(keys["schema_version"], &version) != nil || version < 1:
		return cli.Problem{File: path, Cause: "no schema_version, so this is not a cperf artifact", Remedy: remedy}.Err()
	case version > SchemaVersion:
		cause := fmt.Sprintf("schema_version %d is newer than the %d that cperf %s reads", version, SchemaVersion, cli.Version())
		return cli.Problem{File: path, Cause: cause, Remedy: "upgrade cperf"}.Err()
	case !want.matches(keys):
		return cli.Problem{File: path, Cause: "this is another kind of cperf artifact", Remedy: remedy}.Err()
	}
	if err := json.Unmarshal(data, *record); err != nil {
		return jsonProblem(path, data, err, remedy)
	}
	return nil
}

func (k kind) remedy() string { return fmt.Sprintf("give the %s that %s wrote", k.file, k.writer) }

func (k kind) matches(keys map[string]json.RawMessage) bool {
	for _, marker := range markers {
		if keys[marker] != nil {
			return marker == k.key
		}
	}
	return false
}

func jsonProblem(path string, data []byte, err error, remedy string) error {
	problem := cli.Problem{File: path, Cause: "not valid JSON: " + err.Error(), Remedy: remedy}
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
		problem.Cause = fmt.Sprintf("unexpected %s in %q", mismatch.Value, mismatch.Field)
	}
	problem.Line = 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
	return problem.Err()
}
