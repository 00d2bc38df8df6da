package jsonlog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 10

var (
	fieldName = regexp.MustCompile(`^(?:json\.\S+|@timestamp|_source|\w*duration_s(?:\.\w+)?)$`)
	// Kibana writes 1234.5 as 1,234.5, unless its format:number:defaultLocale says otherwise.
	groupedNumber = regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$`)
	secondsKey    = regexp.MustCompile(`_s(?:\.|$)`)
	decimalComma  = regexp.MustCompile(`^\d[\d. ]*,\d+$`)
)

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

// csvLayout is where the header of Kibana's CSV begins, and what parts its cells.
type csvLayout struct {
	offset, linesAbove int
	separator          rune
}

func findCSV(start []byte) (l csvLayout, found bool) {
	for line := range bytes.Lines(start) {
		if l.linesAbove == maxTitleLines || bytes.Contains(line, []byte("{")) {
			break
		}
		most := 1
		for _, separator := range ",;\t|" {
			cells, _ := newCSVReader(bytes.NewReader(line), separator).Read() // what is no row has no cells
			if len(cells) > most && slices.ContainsFunc(cells, func(cell string) bool { return fieldName.MatchString(columnKey(cell)) }) {
				most, l.separator = len(cells), separator
			}
		}
		if most > 1 {
			return l, true
		}
		l.offset, l.linesAbove = l.offset+len(line), l.linesAbove+1
	}
	return l, false
}

// columnKey knows that Discover heads its time column "Time".
func columnKey(header string) string {
	if key := strings.ToLower(strings.TrimSpace(header)); key != "time" {
		return key
	}
	return "@timestamp"
}

// readCSV takes each row for a hit's source. A row of another width than the header's is broken.
func (a *lookahead) readCSV(text io.Reader, l csvLayout) error {
	r := newCSVReader(text, l.separator)
	header, err := r.Read()
	var keys [][]byte
	for _, cell := range header {
		keys = append(keys, []byte(columnKey(cell)))
	}
	r.ReuseRecord = true
	var object Object
	for err == nil {
		var row []string
		if row, err = r.Read(); err != nil || slices.Equal(row, header) || strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		line, _ := r.FieldPos(0)
		line, object = line+l.linesAbove, object[:0]
		if len(row) != len(keys) {
			a.add(line, brokenLine)
			continue
		}
		for i, cell := range row {
			value := cellValue(strings.TrimSpace(cell))
			if strings.Contains(cell, ",") && secondsKey.Match(keys[i]) && decimalComma.Match(value.Text()) {
				cause := fmt.Sprintf("%s under %s has a decimal comma, so a number such as 1,234 is ambiguous", value, keys[i])
				return &exportError{line, cause, "set Kibana's format:number:defaultLocale to English, and export again"}
			} else if value != nil {
				object = append(object, Field{keys[i], value})
			}
		}
		a.addUnwrapped(line, object)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// cellValue is nil for a field that the hit does not have.
func cellValue(cell string) Value {
	switch {
	case cell == "", cell == "-", cell == "'-", cell == "(empty)", cell == "(null)":
		return nil
	case strings.EqualFold(cell, "false"), strings.EqualFold(cell, "true"):
		return Value(strings.ToLower(cell))
	case strings.Contains(cell, ",") && groupedNumber.MatchString(cell):
		cell = strings.ReplaceAll(cell, ",", "")
	}
	if text := []byte(cell); scanValue(text, 0, 0) == len(text) {
		return text
	}
	return appendString(nil, []byte(cell))
}
