package stream

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	columnMetric = "metric_name"
	columnTime   = "timestamp"
	columnValue  = "metric_value"
)

// separator allows for a stream that a spreadsheet has saved again.
func separator(start []byte) rune {
	if i := bytes.IndexAny(start, ",;\t"); i >= 0 {
		return rune(start[i])
	}
	return ','
}

func readCSV(r io.Reader, comma rune, deliver func(*Sample)) error {
	input := &recordLimit{Reader: r}
	rows := csv.NewReader(input)
	rows.Comma, rows.ReuseRecord, rows.FieldsPerRecord = comma, true, -1
	var parser *csvParser
	for line := 0; ; {
		input.used = 0
		row, err := rows.Read()
		if err != nil {
			return csvError(err, line+1, rows)
		}
		line, _ = rows.FieldPos(0)
		switch {
		case !slices.ContainsFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }):
		case parser == nil:
			parser, err = newCSVParser(row)
		case len(row) < len(parser.columns) && atEnd(rows):
			return ErrCutOff
		default:
			if err = parser.parse(row); err == nil {
				deliver(&parser.sample)
			}
		}
		if err != nil {
			return &LineError{Line: line, Cause: err.Error()}
		}
	}
}

func csvError(err error, line int, rows *csv.Reader) error {
	syntax, isSyntax := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, errLineTooLong):
		return &LineError{Line: line, Cause: errLineTooLong.Error()}
	case !isSyntax:
		return readError(err)
	case errors.Is(err, csv.ErrQuote) && syntax.Line <= syntax.StartLine+1 && atEnd(rows):
		return ErrCutOff
	}
	return &LineError{Line: syntax.StartLine, Cause: syntax.Err.Error()}
}

func atEnd(rows *csv.Reader) bool {
	_, err := rows.Read()
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// recordLimit stops encoding/csv from buffering a record without end.
type recordLimit struct {
	io.Reader
	used int
}

func (l *recordLimit) Read(p []byte) (int, error) {
	if l.used > maxLineBytes {
		return 0, errLineTooLong
	}
	n, err := l.Reader.Read(p)
	l.used += n
	return n, err
}

// csvParser turns rows into its sample. Columns vary with k6's version and options.
type csvParser struct {
	columns             []string
	metric, time, value int
	metrics             registry
	sample              Sample
	// text is what the sample's tags point into.
	text []byte
}

func newCSVParser(header []string) (*csvParser, error) {
	p := &csvParser{metrics: registry{}}
	for _, name := range header {
		if strings.Contains(name, "\r") {
			return nil, errBareReturn
		}
		p.columns = append(p.columns, strings.ToLower(strings.TrimSpace(name)))
	}
	p.metric, p.time, p.value = slices.Index(p.columns, columnMetric), slices.Index(p.columns, columnTime), slices.Index(p.columns, columnValue)
	if min(p.metric, p.time, p.value) < 0 {
		return nil, fmt.Errorf("the header lacks one of %s, %s and %s", columnMetric, columnTime, columnValue)
	}
	return p, nil
}

func (p *csvParser) parse(row []string) (err error) {
	if len(row) != len(p.columns) {
		return fmt.Errorf("%d fields under a header of %d", len(row), len(p.columns))
	}
	for i, cell := range row {
		row[i] = strings.TrimSpace(cell)
	}
	if p.sample.Metric, err = p.metrics.metric([]byte(row[p.metric])); err != nil {
		return err
	}
	if p.sample.Time, err = parseTimestamp(row[p.time]); err != nil {
		return err
	}
	p.sample.Value, err = strconv.ParseFloat(row[p.value], 64)
	if err != nil || math.IsNaN(p.sample.Value) || math.IsInf(p.sample.Value, 0) {
		return fmt.Errorf("%s %.40q is not a number such as 12.5", columnValue, row[p.value])
	}
	p.readTags(row)
	return nil
}

func (p *csvParser) readTags(row []string) {
	p.sample.Tags, p.text = p.sample.Tags[:0], p.text[:0]
	p.sample.TagSet++
	for i, cell := range row {
		switch column := p.columns[i]; {
		case cell == "" || i == p.metric || i == p.time || i == p.value || column == "metadata":
		case column == "extra_tags":
			for pair := range strings.SplitSeq(cell, "&") {
				key, value, _ := strings.Cut(pair, "=")
				// k6 does not escape "&", so a value's tail could pose as a tag that has a column.
				if !slices.Contains(p.columns, key) {
					p.addTag(key, value)
				}
			}
		default:
			p.addTag(column, cell)
		}
	}
}

func (p *csvParser) addTag(key, value string) {
	start := len(p.text)
	p.text = append(append(p.text, key...), value...)
	p.sample.Tags = append(p.sample.Tags, Tag{p.text[start : start+len(key)], p.text[start+len(key):]})
}

// parseTimestamp reads each K6_CSV_TIME_FORMAT. A count's unit shows in its size:
// only in nanoseconds is a recent time too large to multiply by 1,000.
func parseTimestamp(text string) (int64, error) {
	if count, err := strconv.ParseInt(text, 10, 64); err == nil && count > 0 {
		for range 3 {
			if count < math.MaxInt64/1000 {
				count *= 1000
			}
		}
		return count, nil
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return 0, fmt.Errorf("%s %.40q is neither a Unix time nor RFC 3339", columnTime, text)
	}
	return t.UnixNano(), nil
}
