package store

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Key names one history. The project is empty for runs made outside a pipeline.
type Key struct{ Project, Component string }

// KeyOf returns the history that a run belongs to.
func KeyOf(run artifact.HistoryRun) Key { return Key{run.Project, run.Component} }

func (k Key) String() string {
	if k.Project == "" {
		return k.Component
	}
	return k.Component + " of " + k.Project
}

// name can be a folder, a package's version or a tag's value.
func (k Key) name() string {
	if k.Project == "" {
		return escape(k.Component)
	}
	return escape(k.Project) + "__" + escape(k.Component)
}

func parseKey(name string) (Key, bool) {
	key := Key{Component: unescape(name)}
	if project, component, ok := strings.Cut(name, "__"); ok {
		key = Key{unescape(project), unescape(component)}
	}
	return key, key.Component != "" && key.name() == name
}

// escape keeps letters, digits, hyphens and single inner dots, and writes any
// other byte as _ and two hexadecimal digits.
func escape(text string) string {
	var out strings.Builder
	for i, c := range []byte(text) {
		innerDot := c == '.' && i > 0 && i < len(text)-1 && text[i-1] != '.'
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || innerDot {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "_%02x", c)
		}
	}
	return out.String()
}

func unescape(name string) string {
	text, _ := url.PathUnescape(strings.ReplaceAll(name, "_", "%")) // what escape did not write is ""
	return text
}

// Entry is a record as its name describes it.
type Entry struct {
	Commit     string
	CommitTime time.Time
	// Sequence is negative where it is not known.
	Sequence int64
	Tag      string

	name string
	// origin tells the runs of one commit apart, and id all runs.
	origin, id string
	// kind and mark are those of a pin or an unpin, which count up from 1.
	kind string
	mark int64
}

func (e Entry) String() string {
	if e.Tag != "" {
		return e.Tag
	}
	return fmt.Sprintf("%.8s", e.Commit)
}

const (
	kindPin    = "pin"
	kindUnpin  = "unpin"
	timeLayout = "20060102T150405Z"
	// maxName leaves room for a pin's prefix within the 255 bytes of a file's name.
	maxName = 240
)

// recordName is [KIND-MARK_]TIME_SEQUENCE_COMMIT_ORIGIN[_TAG].json.
var recordName = regexp.MustCompile(`^(?:(pin|unpin)-(\d{1,9})_)?(\d{8}T\d{6}Z)_(x|\d{1,19})_(([0-9a-f]+)_([0-9a-z-]+)(?:_([\w.-]+))?)\.json$`)

func parseEntry(name string) (Entry, bool) {
	part := recordName.FindStringSubmatch(name)
	if part == nil {
		return Entry{}, false
	}
	entry := Entry{name: name, kind: part[1], Sequence: -1, id: part[5], Commit: part[6], origin: part[7], Tag: unescape(part[8])}
	entry.mark, _ = strconv.ParseInt(part[2], 10, 64) // a run has none
	if part[4] != "x" {
		entry.Sequence, _ = strconv.ParseInt(part[4], 10, 64) // too large a number is the largest
	}
	var err error
	entry.CommitTime, err = time.Parse(timeLayout, part[3])
	return entry, err == nil
}

func entryOf(run artifact.HistoryRun) (Entry, error) {
	sequence := "x"
	if run.Sequence != nil {
		sequence = fmt.Sprintf("%06d", *run.Sequence)
	}
	parts := []string{run.CommitTime.UTC().Format(timeLayout), sequence, run.Commit, originOf(run)}
	if run.Tag != "" {
		parts = append(parts, escape(run.Tag))
	}
	name := strings.Join(parts, "_") + ".json"
	entry, ok := parseEntry(name)
	if !ok || len(name) > maxName || len(KeyOf(run).name()) > maxName {
		return entry, cli.BadInputf("the run cannot be stored as %s/%s; give a shorter --project, --component or --tag", KeyOf(run).name(), name)
	}
	return entry, nil
}

// originOf is the pipeline, so that a job that measures again adds nothing.
// Outside a pipeline it is the measurement itself.
func originOf(run artifact.HistoryRun) string {
	if run.PipelineID > 0 {
		return fmt.Sprintf("p%012d", run.PipelineID)
	}
	measured, _ := json.Marshal(run.Tests) // figures that cannot be encoded fail the write
	return fmt.Sprintf("m%010d-%.4x", max(run.Time.Unix(), 0), sha256.Sum256(measured))
}

// marked returns the name of a pin or an unpin of this run.
func (e Entry) marked(kind string, mark int64) string {
	name := e.name
	if e.kind != "" {
		_, name, _ = strings.Cut(name, "_")
	}
	return fmt.Sprintf("%s-%04d_%s", kind, mark, name)
}

func namesOf(entries []Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.name
	}
	return names
}
