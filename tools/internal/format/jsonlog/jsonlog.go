// Package jsonlog reads logs that hold one JSON object a line: plain or gzipped,
// in any encoding that textfile knows, from a file or from standard input. It gives the
// same objects for an export from Elasticsearch or Kibana: a hit a line, search replies, or CSV.
//
// Memory is a few times MaxLineBytes, or an export's largest hit. Every line's syntax is checked, but only
// the values that the caller asks for are decoded. A line that is not an object
// is counted and passed over, as logs are cut, rotated and mixed with other output.
package jsonlog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// MaxLineBytes is the longest line that is read. A longer one counts as broken.
const MaxLineBytes = 4 << 20

const chunkBytes = 128 << 10

// Counts says what a log held.
type Counts struct {
	// Lines counts those that are not blank, the Broken ones included.
	Lines, Broken int
	// FirstBroken is a line's number, from 1.
	FirstBroken int
	// CutOff is set when a gzipped log or a search reply ends early. All before the cut was read.
	CutOff bool
	// Exported is set for hits from Elasticsearch or Kibana, each of which counts as a line.
	Exported bool
	// Matched is how many hits a search reply says that there are. Partial is set if the search timed out or a shard failed.
	Matched int
	Partial bool
}

// Warnings words what could not be read of some logs, given the counts of each.
func Warnings(paths []string, counts []Counts) []string {
	var warnings []string
	for i, c := range counts {
		name := Name(paths[i])
		if c.Broken > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %d of %d lines broken and left out, the first at line %d", name, c.Broken, c.Lines, c.FirstBroken))
		}
		if c.CutOff {
			warnings = append(warnings, name+": the file is cut off, so the end of the log is missing")
		}
		if c.Partial {
			warnings = append(warnings, name+": the search timed out or a shard failed, so hits are missing")
		}
	}
	return append(warnings, pageWarnings(paths, counts)...)
}

// exportError is a fault that makes a whole export unreadable.
type exportError struct {
	line          int
	cause, remedy string
}

func (e *exportError) Error() string { return e.cause }

// Name is what messages call the log at path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// ReadFile is Read for a path, of which "-" means stdin. A file that cannot be read is bad input.
// After ctx ends, visit may still be running: what it gathered must not be used.
func ReadFile(ctx context.Context, path string, stdin io.Reader, visit func(Object) bool) (Counts, error) {
	source := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Counts{}, unreadable(path, err)
		}
		defer file.Close()
		source = file
	}
	counts, err := cli.UnlessStopped(ctx, func() (Counts, error) { return Read(source, visit) })
	switch {
	case ctx.Err() != nil:
		return Counts{}, fmt.Errorf("read %s: %w", Name(path), context.Cause(ctx))
	case err != nil:
		return counts, unreadable(path, err)
	}
	return counts, nil
}

func unreadable(path string, err error) error {
	if fault, ok := errors.AsType[*exportError](err); ok {
		return cli.Problem{File: Name(path), Line: fault.line, Cause: fault.cause, Remedy: fault.remedy}.Err()
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return cli.Problem{File: Name(path), Cause: err.Error(), Remedy: "give JSON lines or an export from Kibana, plain or gzipped"}.Err()
}

// Read calls visit for each object in turn, which is valid until visit returns. visit
// returns false for a line whose values it cannot use, which then counts as broken.
func Read(r io.Reader, visit func(Object) bool) (Counts, error) {
	text, err := unzip(r)
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	ahead := scanAhead(textfile.Decode(text))
	for b := range ahead.full {
		for _, line := range b.lines {
			if counts.Lines++; !line.valid || !visit(b.fields[line.from:line.to:line.to]) {
				if counts.Broken++; counts.Broken == 1 {
					counts.FirstBroken = line.number
				}
			}
		}
		ahead.empty <- b
	}
	counts.Exported, counts.Matched, counts.Partial = ahead.counts.Exported, ahead.counts.Matched, ahead.counts.Partial
	if counts.CutOff = errors.Is(ahead.err, io.ErrUnexpectedEOF); counts.CutOff {
		return counts, nil
	}
	return counts, ahead.err
}

func unzip(r io.Reader) (io.Reader, error) {
	raw := bufio.NewReaderSize(r, chunkBytes)
	magic, err := raw.Peek(2)
	if bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return gzip.NewReader(raw)
	}
	if errors.Is(err, io.EOF) {
		return raw, nil
	}
	return raw, err
}
