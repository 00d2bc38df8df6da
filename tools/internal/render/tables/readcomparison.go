package tables

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

const maxComparisonBytes = 256 << 20

// ReadComparisonCSV reads what ComparisonCSV wrote, without the intervals. Every error is bad input.
func ReadComparisonCSV(path string) ([]ComparisonRow, error) {
	refuse := func(line int, cause string) error {
		return cli.Problem{File: path, Line: line, Cause: cause, Remedy: "give what csv-differ writes with --format csv"}.Err()
	}
	text, err := textfile.Read(path, maxComparisonBytes)
	if err != nil {
		return nil, refuse(0, err.Error())
	}
	r := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textfile.OrWindows1252(text)))))
	const needed = 6 // up to the verdict
	if header, _ := r.Read(); len(header) < needed || !slices.Equal(header[:needed], comparisonColumns[:needed]) {
		return nil, refuse(1, "the header does not begin with "+strings.Join(comparisonColumns[:needed], ","))
	}
	var rows []ComparisonRow
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, refuse(parseErr.StartLine, parseErr.Err.Error())
		}
		row, err := comparisonRowOf(cells)
		if err != nil {
			line, _ := r.FieldPos(0)
			return nil, refuse(line, err.Error())
		}
		rows = append(rows, row)
	}
}

func comparisonRowOf(cells []string) (ComparisonRow, error) {
	row := ComparisonRow{Name: FromSpreadsheet(cells[0]), Metric: FromSpreadsheet(cells[1]), Verdict: cells[5]}
	if !slices.Contains(ComparisonVerdicts, row.Verdict) {
		return row, fmt.Errorf("%.60q is not a verdict", row.Verdict)
	}
	for i, figure := range []**float64{&row.Old, &row.New, &row.ChangePct} {
		if cell := cells[2+i]; cell != "" {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil || !finite(&value) {
				return row, fmt.Errorf("%.60q is not a number", cell)
			}
			*figure = &value
		}
	}
	return row, nil
}
