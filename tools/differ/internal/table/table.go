// Package table reads tables of test results: cperf's CSV, GPT's CSV, JSON and
// text, JMeter's, Gatling's and Locust's reports, and any CSV of names and numbers.
//
// The result does not depend on how the file was saved: encoding, line endings,
// delimiter, number format, title rows. A cell without a figure is NaN, never
// zero. What could be read in two ways is refused with its line and a remedy.
package table

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// What a file may hold.
const (
	maxFileBytes = 256 << 20
	maxLineBytes = 1 << 20
	maxColumns   = 1000
	maxCells     = 50_000_000
	// maxTitleRows is how far down the header is looked for.
	maxTitleRows = 100
)

// Table is the measurements of one file. Its slices have one element per row.
type Table struct {
	Path string
	// Names may repeat: whether that is a fault depends on Methods.
	Names []string
	// Methods is nil unless a column holds the HTTP method, as in Locust's tables.
	Methods []string
	// Lines holds 0 where a format has no line for a row.
	Lines    []int
	Columns  []*Column
	Warnings []string
	// Pair names the run of a version matrix that the figures are from, if the file says so.
	Pair string
}

// ColumnLike returns the column for the same metric as c of another table, or nil.
// A column of units can split one header into times, rates and so on.
func (t *Table) ColumnLike(c *Column, of *Table) *Column {
	mine, theirs := t.columnsOf(c.Key), of.columnsOf(c.Key)
	for _, candidate := range mine {
		if len(mine) == 1 && len(theirs) == 1 || candidate.unit.dimension == c.unit.dimension {
			return candidate
		}
	}
	return nil
}

func (t *Table) columnsOf(key string) []*Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c.Key != key })
}

// Direction says which way a metric improves.
type Direction int

// The directions. Times a change, one gives a positive number for an improvement.
const (
	Lower   Direction = -1
	Unknown Direction = 0
	Higher  Direction = 1
)

// Column is one metric. Targets, limits and text are not columns of a Table.
type Column struct {
	// Key is the same for the same metric, whichever tool or unit wrote it.
	Key string
	// Metric is the name to show; Header is the name in the file.
	Metric, Header string
	Better         Direction
	Values         []float64

	// meant is Key, unless the file has two columns of that meaning.
	meant string
	unit  unit
	// converted says that some cell was written in another unit than Values are in.
	converted bool
	// percentSigns says that cells had them; maybeShares that none had, and all lie within 0 and 1.
	percentSigns, maybeShares bool
}

// Decimal is the mark between a number's whole part and its fraction.
type Decimal byte

// The marks. With Detect, the file's other numbers decide what 1,234 means.
const (
	Detect Decimal = 0
	Point  Decimal = '.'
	Comma  Decimal = ','
)

// Read reads a table from a file. Every error is bad input.
func Read(path string, decimal Decimal) (*Table, error) {
	data, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, cli.Problem{File: path, Cause: err.Error(), Remedy: "give a file with one row of results per test"}.Err()
	}
	t, problem := parse(data, decimal)
	if problem != nil {
		problem.File = path
		return nil, problem.Err()
	}
	t.Path = path
	return t, nil
}

func parse(data []byte, decimal Decimal) (*Table, *cli.Problem) {
	text, problem := cleanText(data)
	if problem != nil {
		return nil, problem
	}
	if looksLikeJSON(text) {
		return parseJSON(text, decimal)
	}
	if problem := checkLineLengths(text); problem != nil {
		return nil, problem
	}
	return parseDelimited(text, decimal)
}

func problemf(line int, remedy, format string, args ...any) *cli.Problem {
	return &cli.Problem{Line: line, Cause: fmt.Sprintf(format, args...), Remedy: remedy}
}

// excerpt keeps a message short, whatever the cell holds.
func excerpt(cell string) string {
	if len(cell) > 60 {
		return strings.ToValidUTF8(cell[:60], "") + "…"
	}
	return cell
}
