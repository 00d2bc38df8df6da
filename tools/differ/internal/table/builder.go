package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

// A builder collects rows under a header, whatever format they come from.
type builder struct {
	table      Table
	header     []string
	headerLine int
	source     source
	// name, method and pair are the numbers of those columns, or -1.
	name, method, pair int
	unitColumns        []*unitColumn
	drafts             []*draft
	// expected is about how many rows will come.
	expected        int
	skipped, padded bool
}

func newBuilder(header []string, line, expectedRows int) (*builder, *cli.Problem) {
	if len(header) > maxColumns {
		return nil, problemf(line, "keep the columns to compare", "the table has more than the limit of %d columns", maxColumns)
	}
	b := &builder{headerLine: line, expected: min(expectedRows, maxCells/max(len(header), 25))}
	for _, cell := range header {
		b.header = append(b.header, cleanName(width.Fold.String(cell)))
	}
	words := wordsOfAll(b.header)
	b.source, b.name, b.method = words.source(), words.nameColumn(), slices.Index(words, "method")
	b.pair = slices.Index(b.header, tables.PairColumn)
	if b.method < 0 && b.source == locust {
		b.method = slices.Index(words, "type")
	}
	return b, words.refusal(line)
}

func (b *builder) repeatsHeader(row []string) bool {
	return len(row) >= len(b.header) && slices.EqualFunc(b.header, row[:len(b.header)], func(header, cell string) bool {
		return header == strings.TrimSpace(cell)
	})
}

// endsOptional reports whether the columns from this one on are those that cperf adds to GPT's.
func (b *builder) endsOptional(column int) bool {
	return b.source == gpt && slices.Contains(wordsOfAll(b.header[:column]), "result")
}

func (b *builder) warnOnce(warned *bool, format string, args ...any) {
	if !*warned {
		*warned, b.table.Warnings = true, append(b.table.Warnings, fmt.Sprintf(format, args...))
	}
}

// chooseColumns needs the first row: where no header announces the names, they are its first text, else its id.
func (b *builder) chooseColumns(first []string, line int) *cli.Problem {
	for i := 0; b.name < 0 && i < len(b.header); i++ {
		_, figure := parseCell(first[i])
		if words := wordsOf(b.header[i]); !figure && i != b.method && !labelHeaders.MatchString(words) && words != "unit" {
			b.name = i
		}
	}
	if b.name < 0 {
		b.name = slices.IndexFunc(wordsOfAll(b.header), func(words string) bool { return strings.HasSuffix(" "+words, " id") })
	}
	if b.name < 0 && b.method >= 0 {
		b.name, b.method = b.method, -1
	}
	if b.name < 0 {
		return problemf(cmp.Or(b.headerLine, line), `head the column of test names "name"`, "no column holds names")
	}
	b.unitColumns = unitColumnsOf(wordsOfAll(b.header), b.name)
	if b.pair >= 0 {
		b.table.Pair = cleanName(first[b.pair])
	}
	for i, header := range b.header {
		if m, ok := meaningOf(header, b.source); ok && i != b.name && i != b.method {
			b.drafts = append(b.drafts, newDraft(m, header, i, b.expected))
		}
	}
	b.table.Names, b.table.Lines = make([]string, 0, b.expected), make([]int, 0, b.expected)
	return nil
}

// add takes a row that is at least as wide as the header.
func (b *builder) add(row []string, line int) *cli.Problem {
	t := &b.table
	if t.Names == nil {
		if problem := b.chooseColumns(row, line); problem != nil {
			return problem
		}
	}
	name := cleanName(row[b.name])
	if name == "" {
		if !slices.ContainsFunc(row, isNumber) {
			return nil
		}
		return problemf(line, "name the test or delete the row", "a row has figures but nothing under %q", b.header[b.name])
	}
	if len(t.Names)*len(b.header) >= maxCells {
		return problemf(line, "split the table", "the table has more than the limit of %d million cells", maxCells/1_000_000)
	}
	for _, d := range b.drafts {
		d.add(row[d.index])
	}
	b.addUnits(row, line)
	t.Names, t.Lines = append(t.Names, strings.Clone(name)), append(t.Lines, line)
	if b.method >= 0 {
		t.Methods = append(t.Methods, strings.ToUpper(cleanName(row[b.method])))
	}
	return nil
}

// finish settles what needs the whole file. pointByDefault says whether 1.234 is
// a little over one where no other number shows the decimal mark.
func (b *builder) finish(decimal Decimal, pointByDefault bool) (*Table, *cli.Problem) {
	t := &b.table
	if len(t.Names) == 0 {
		return nil, problemf(b.headerLine, "check the step that wrote it", "the table has a header but no rows")
	}
	drafts, problem := b.numericDrafts()
	if problem != nil {
		return nil, problem
	}
	var inFile marksSeen
	for _, d := range drafts {
		inFile.point, inFile.comma = inFile.point || d.marks.point, inFile.comma || d.marks.comma
	}
	for _, d := range drafts {
		if fault := d.settleMarks(decimal, inFile, pointByDefault); fault != nil {
			return nil, b.problemAt(d, fault)
		}
		if problem := b.addDraft(d); problem != nil {
			return nil, problem
		}
	}
	if len(t.Columns) == 0 {
		return nil, problemf(b.headerLine, "it needs a column of numbers that are not targets or limits", "the table has no measurements")
	}
	rank := func(c *Column) uint { return uint(slices.Index(ownMetrics, c.Key)) } // the others wrap round to last
	slices.SortStableFunc(t.Columns, func(x, y *Column) int { return cmp.Compare(rank(x), rank(y)) })
	t.blankTimesWithoutRequests()
	return t, nil
}

func (b *builder) addDraft(d *draft) *cli.Problem {
	from := b.unitColumnFor(d)
	if from == nil {
		if fault := d.settleUnits(b.source); fault != nil {
			return b.problemAt(d, fault)
		}
		return b.addColumn(d.column())
	}
	for _, c := range d.splitByUnit(from.rows) {
		if problem := b.addColumn(c); problem != nil {
			return problem
		}
	}
	return nil
}

// numericDrafts leaves out the columns of text, and refuses text among numbers.
func (b *builder) numericDrafts() ([]*draft, *cli.Problem) {
	var numeric []*draft
	for _, d := range b.drafts {
		switch {
		case d.texts == 0:
			numeric = append(numeric, d)
		case d.known || d.numbers >= d.texts:
			return nil, b.problemAt(d, &fault{d.firstText, "is not a number", "correct the cell, or empty it if nothing was measured"})
		case d.numbers > 0:
			b.table.Warnings = append(b.table.Warnings, fmt.Sprintf("%q holds more text than numbers, and is not compared", excerpt(d.header)))
		}
	}
	return numeric, nil
}

func (b *builder) problemAt(d *draft, f *fault) *cli.Problem {
	return problemf(b.table.Lines[f.row], f.remedy, "%q, under %q for %q, %s",
		excerpt(strings.TrimSpace(f.text)), excerpt(d.header), excerpt(b.table.Names[f.row]), f.cause)
}

// addColumn tells columns of one meaning, such as Errors and Errors (%), apart by their whole headers.
func (b *builder) addColumn(c *Column) *cli.Problem {
	for _, other := range b.table.Columns {
		if other.meant != c.meant {
			continue
		}
		if wordsOf(other.Header) == wordsOf(c.Header) {
			return problemf(b.headerLine, "rename or delete one", "two columns are headed %q", excerpt(c.Header))
		}
		for _, twin := range []*Column{other, c} {
			if words := wordsOf(twin.Header); words != c.meant {
				twin.Key, twin.Metric = words, twin.Header
			}
		}
	}
	b.table.Columns = append(b.table.Columns, c)
	return nil
}

// blankTimesWithoutRequests takes away the 0 ms that tools write for a test that never ran.
func (t *Table) blankTimesWithoutRequests() {
	i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Key == keyRequests })
	if i < 0 {
		return
	}
	for row, requests := range t.Columns[i].Values {
		if requests != 0 {
			continue
		}
		for _, c := range t.Columns {
			if c.Values[row] == 0 && c.unit.dimension == millisecond.dimension {
				c.Values[row] = math.NaN()
			}
		}
	}
}
