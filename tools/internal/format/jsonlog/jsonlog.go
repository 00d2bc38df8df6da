// Package jsonlog reads logs that hold one JSON object a line: plain or gzipped,
// in any encoding that textfile knows, from a file or from standard input.
//
// Memory is a few times MaxLineBytes at most. Every line's syntax is checked, but only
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
	// CutOff is set when a gzipped log ends early. All before the cut was read.
	CutOff bool
}

// Warnings words what could not be read of the log at path.
func (c Counts) Warnings(path string) []string {
	var warnings []string
	if c.Broken > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: %d of %d lines broken and left out, the first at line %d", Name(path), c.Broken, c.Lines, c.FirstBroken))
	}
	if c.CutOff {
		warnings = append(warnings, Name(path)+": the gzip stream is cut off, so the end of the log is missing")
	}
	return warnings
}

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
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return cli.Problem{File: Name(path), Cause: err.Error(), Remedy: "give a file of JSON lines, plain or gzipped"}.Err()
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
