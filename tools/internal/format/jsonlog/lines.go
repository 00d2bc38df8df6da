package jsonlog

import (
	"bufio"
	"bytes"
	"io"
)

const batchesInFlight = 4

// batch is a stretch of lines, split into fields that point into its text.
type batch struct {
	text   []byte
	fields Object
	lines  []scannedLine
}

// scannedLine has the fields of its batch from one index up to another.
type scannedLine struct {
	number, from, to int
	valid            bool
}

// brokenLine stands for a line that cannot be read.
var brokenLine = []byte("?")

// lookahead reads and scans on another core while the caller decodes, which is
// about half of the work each. counts and err are set when full is closed.
type lookahead struct {
	full, empty chan *batch
	// counts holds what only an export tells.
	counts Counts
	err    error

	filling *batch
	// hit and unwrapped are room for an export's next line.
	hit       Object
	unwrapped []byte
}

func scanAhead(text io.Reader) *lookahead {
	ahead := &lookahead{full: make(chan *batch, batchesInFlight), empty: make(chan *batch, batchesInFlight), filling: &batch{}}
	for range batchesInFlight - 1 {
		ahead.empty <- &batch{}
	}
	go func() {
		defer close(ahead.full)
		ahead.err = ahead.read(bufio.NewReaderSize(text, chunkBytes))
		ahead.full <- ahead.filling
	}()
	return ahead
}

// read tells a log's form from its beginning.
func (a *lookahead) read(text *bufio.Reader) error {
	start, err := text.Peek(chunkBytes)
	var rest io.Reader = text
	if err != nil {
		// Peek has taken the error, which must still follow what was read.
		rest = io.MultiReader(text, failingReader{err})
	}
	if replyStart.Match(start) {
		return a.readReplies(rest, hitStart.Match(start))
	}
	if layout, ok := findCSV(start); ok {
		_, _ = text.Discard(layout.offset) // it is in the buffer
		return a.readCSV(rest, layout)
	}
	return a.readLines(rest)
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

func (a *lookahead) readLines(text io.Reader) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, chunkBytes), MaxLineBytes+2)
	lines.Split(new(lineSplitter).split)
	// The first object says whether all are exported.
	var known, exported bool
	for number := 1; lines.Scan(); number++ {
		// Files that were joined keep their byte-order marks.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if !known {
			a.hit, known = Value(line).Object(a.hit)
			exported = known && isExported(a.hit)
		}
		switch {
		case len(line) == 0:
		case exported:
			a.addExported(number, line)
		default:
			a.add(number, line)
		}
	}
	return lines.Err()
}

func (a *lookahead) addExported(number int, hit []byte) {
	var ok bool
	if a.hit, ok = Value(hit).Object(a.hit); ok {
		a.addUnwrapped(number, a.hit)
	} else {
		a.add(number, brokenLine)
	}
}

func (a *lookahead) addUnwrapped(number int, hit Object) {
	a.counts.Exported, a.unwrapped = true, unwrap(a.unwrapped[:0], hit)
	a.add(number, a.unwrapped)
}

func (a *lookahead) add(number int, line []byte) {
	b := a.filling
	b.text = append(b.text, line...)
	from := len(b.fields)
	valid := line[0] == '{' && scanObject(b.text[len(b.text)-len(line):], 0, 0, &b.fields) == len(line)
	b.lines = append(b.lines, scannedLine{number, from, len(b.fields), valid})
	if len(b.text) >= chunkBytes {
		a.full <- b
		b = <-a.empty
		a.filling, b.text, b.fields, b.lines = b, b.text[:0], b.fields[:0], b.lines[:0]
	}
}

// lineSplitter ends lines at LF, CRLF or CR. In place of a line that is too
// long it gives one that cannot be parsed.
type lineSplitter struct{ overlong bool }

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	if advance = end + 1; end < 0 {
		end = len(data)
	}
	// A CR that comes last may yet be followed by its LF.
	if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 && cr < end-1 {
		end, advance = cr, cr+1
	}
	switch {
	case advance > 0:
	case atEOF && (len(data) > 0 || s.overlong):
		advance = len(data)
	case len(data) > MaxLineBytes+1:
		s.overlong = true
		return len(data) - 1, nil, nil
	default:
		return 0, nil, nil
	}
	if s.overlong {
		s.overlong = false
		return advance, brokenLine, nil
	}
	return advance, data[:end], nil
}
