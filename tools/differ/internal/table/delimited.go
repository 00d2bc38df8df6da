package table

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const closeQuote = `close the quote, and write a quote within a quoted cell as ""`

// parseDelimited reads CSV and its relatives, and text tables with bars.
func parseDelimited(text string, decimal Decimal) (*Table, *cli.Problem) {
	l, problem := findLayout(text)
	if problem != nil {
		return nil, problem
	}
	text = text[l.offset:]
	d := delimited{layout: l, text: text, lastLine: l.linesAbove + strings.Count(text, "\n") + 1}
	b, problem := d.read(l.delimiter == '|')
	if d.strayQuote {
		b, problem = d.read(true)
	}
	if problem != nil {
		return nil, problem
	}
	// Where semicolons part the cells, 1.234 is as likely to be a thousand.
	return b.finish(decimal, l.delimiter != ';')
}

type delimited struct {
	layout
	text string
	// lastLine is the number of what follows the last line ending.
	lastLine int
	// strayQuote is set by a quote within an unquoted cell, as in 5" disk.
	strayQuote bool
}

func (d *delimited) read(lazyQuotes bool) (*builder, *cli.Problem) {
	r := newReader(d.text, d.delimiter, lazyQuotes)
	header, line, problem := d.next(r)
	if problem != nil {
		return nil, problem
	}
	for len(header) > 0 && strings.TrimSpace(header[len(header)-1]) == "" {
		header = header[:len(header)-1]
	}
	b, problem := newBuilder(header, line, d.lastLine-line)
	r.ReuseRecord = true
	for problem == nil {
		var row []string
		if row, line, problem = d.next(r); row == nil {
			break
		}
		problem = d.add(b, row, line)
	}
	return b, problem
}

// next returns no row at the end.
func (d *delimited) next(r *csv.Reader) ([]string, int, *cli.Problem) {
	row, err := r.Read()
	if errors.Is(err, io.EOF) {
		return nil, 0, nil
	}
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		d.strayQuote = errors.Is(err, csv.ErrBareQuote)
		return nil, 0, problemf(d.linesAbove+parseErr.StartLine, closeQuote, "a quoted cell does not end")
	}
	line, _ := r.FieldPos(0)
	line += d.linesAbove
	// A lenient reader lets an open quote swallow the rows beneath it.
	if r.LazyQuotes && slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		return nil, 0, problemf(line, closeQuote, "a quoted cell does not end")
	}
	return row, line, nil
}

func (d *delimited) add(b *builder, row []string, line int) *cli.Problem {
	width := len(b.header)
	switch {
	case isFiller(row), b.repeatsHeader(row):
		return nil
	case len(row) == 1 || strings.HasPrefix(row[0], "# ") && len(row) < width:
		// Footnotes are part of a text table.
		if d.delimiter != '|' {
			b.warnOnce(&b.skipped, "line %d and any like it are not rows of the table, and were left out", line)
		}
		return nil
	case len(row) > width && !isFiller(row[width:]):
		if b.source == gpt && width == 11 && len(row) == 13 {
			return problemf(line, "give the JSON or the text table of the same run",
				"13 cells stand under 11 headers, as some GPT releases write their CSV, so the columns cannot be told apart")
		}
		return problemf(line, "give each column a header, and quote cells that hold the delimiter", "the row has %d cells but the header has %d", len(row), width)
	case len(row) < width:
		// Spreadsheets may drop empty cells at a row's end; load tools never do.
		if b.source != anyTool && !b.endsOptional(len(row)) || line == d.lastLine || d.delimiter == '|' {
			return problemf(line, "fill in the row, or check whether the file was cut short", "the row has %d cells but the header has %d", len(row), width)
		}
		b.warnOnce(&b.padded, "line %d and any like it have fewer cells than the header; the last ones are taken as empty", line)
		row = append(row, make([]string, width-len(row))...)
	}
	return b.add(row, line)
}
