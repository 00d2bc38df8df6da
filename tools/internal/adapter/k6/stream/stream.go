// Package stream reads the samples that k6 writes with --out json and --out csv,
// plain or gzipped, in memory that does not grow with the stream. A line that is
// not a sample is an error with its number; none is skipped.
package stream

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

const (
	maxLineBytes = 4 << 20
	maxMetrics   = 10_000
	bufferBytes  = 64 << 10
)

// ErrCutOff means that a stream ends part-way. All that came before was delivered.
var ErrCutOff = errors.New("the stream is cut off part-way")

// LineError is a fault on one line of a stream.
type LineError struct {
	Line  int
	Cause string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Sample is one measurement. It and its tags are valid only during the call
// that delivers it.
type Sample struct {
	// Metric is the same pointer for all of a metric's samples in one stream.
	Metric *Metric
	// Time is in nanoseconds since 1970.
	Time  int64
	Value float64
	Tags  Tags
	// TagSet numbers a stream's sets of tags from 1. Samples that share a number have
	// equal tags, so that what follows from them can be kept. Equal tags may differ in number.
	TagSet int
}

// Tags are a sample's tags, in no order.
type Tags []Tag

// Tag is one of a sample's tags.
type Tag struct{ Key, Value []byte }

// Get returns a tag's value, which is empty if there is no such tag.
func (t Tags) Get(key string) []byte {
	for i := len(t) - 1; i >= 0; i-- {
		if string(t[i].Key) == key {
			return t[i].Value
		}
	}
	return nil
}

// Format is what a file holds, judged by its beginning.
type Format int

// The formats.
const (
	Other Format = iota
	Empty
	JSON
	CSV
)

// Source is a file's text, unzipped and in UTF-8.
type Source struct {
	io.Reader
	Format Format
	start  []byte
}

// Open looks at the beginning of a file. The whole text remains to be read.
func Open(r io.Reader) (*Source, error) {
	raw := bufio.NewReaderSize(r, bufferBytes)
	r = raw
	if magic, _ := raw.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, readError(err)
		}
		r = unzipped
	}
	text := bufio.NewReaderSize(textfile.Decode(r), bufferBytes)
	// Reading again meets the same error, after the text that came before it.
	start, err := text.Peek(bufferBytes)
	source := &Source{Reader: text, start: bytes.TrimSpace(start)}
	source.Format = detect(source.start)
	if source.Format == Empty && err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	return source, nil
}

// Samples delivers every sample of a JSON or CSV stream, one at a time and in the
// file's order, though not on the caller's goroutine.
func (s *Source) Samples(deliver func(*Sample)) error {
	switch s.Format {
	case JSON:
		return readJSON(s, blockBytes, deliver)
	case CSV:
		return readCSV(s, separator(s.start), deliver)
	case Empty:
		return errors.New("the stream is empty")
	default:
		return errors.New("not a stream of k6 samples")
	}
}

func detect(start []byte) Format {
	header, _, _ := bytes.Cut(start, []byte("\n"))
	switch {
	case len(start) == 0:
		return Empty
	case beginsWithRecord(start):
		return JSON
	case start[0] != '{' && bytes.Contains(bytes.ToLower(header), []byte(columnMetric)):
		return CSV
	}
	return Other
}

func beginsWithRecord(start []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return false
	}
	for {
		var value any
		key, err := decoder.Token()
		if err != nil || key == json.Delim('}') || decoder.Decode(&value) != nil {
			return false
		}
		if key == "type" {
			return value == "Metric" || value == "Point"
		}
	}
}

func readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutOff
	}
	return err
}

var (
	errLineTooLong = fmt.Errorf("longer than the limit of %d MiB", maxLineBytes>>20)
	errBareReturn  = errors.New("lines end in a carriage return alone")
)
