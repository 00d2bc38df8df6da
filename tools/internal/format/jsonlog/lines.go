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

func (b *batch) add(number int, line []byte) {
	b.text = append(b.text, line...)
	from := len(b.fields)
	valid := line[0] == '{' && scanObject(b.text[len(b.text)-len(line):], 0, 0, &b.fields) == len(line)
	b.lines = append(b.lines, scannedLine{number, from, len(b.fields), valid})
}

// lookahead reads and scans on another core while the caller decodes, which is
// about half of the work each. err is set when full is closed.
type lookahead struct {
	full, empty chan *batch
	err         error
}

func scanAhead(text io.Reader) *lookahead {
	ahead := &lookahead{full: make(chan *batch, batchesInFlight), empty: make(chan *batch, batchesInFlight)}
	for range batchesInFlight {
		ahead.empty <- &batch{}
	}
	go ahead.scan(text)
	return ahead
}

func (a *lookahead) scan(text io.Reader) {
	defer close(a.full)
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, chunkBytes), MaxLineBytes+2)
	lines.Split(new(lineSplitter).split)
	b := <-a.empty
	for number := 1; lines.Scan(); number++ {
		// Files that were joined keep their byte-order marks.
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			b.add(number, line)
		}
		if len(b.text) >= chunkBytes {
			a.full <- b
			b = <-a.empty
			b.text, b.fields, b.lines = b.text[:0], b.fields[:0], b.lines[:0]
		}
	}
	a.full <- b
	a.err = lines.Err()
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
		return advance, []byte("?"), nil
	}
	return advance, data[:end], nil
}
