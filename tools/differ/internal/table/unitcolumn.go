package table

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A unitColumn gives each row's unit, as in name,value,unit.
type unitColumn struct {
	index int
	// subject is the words of the one column that it is for, as in latency_unit. Empty means all that can take a unit.
	subject string
	rows    []uint8
	warned  bool
}

var (
	unitHeader   = regexp.MustCompile(`^(?:(?:time )?units?|(.+) units?)$`)
	countWords   = anyOf(`iterations?|samples|threads|rounds|runs|count|errors?|fail(?:s|ed|ures?)?|requests|users|vus|n|param|items|rows`)
	elapsedWords = anyOf(`latency|ttfb|duration|elapsed|time`)
	sizeWords    = anyOf(`memory|size|bytes`)
	// valueWords name a figure that only its unit gives a meaning.
	valueWords = anyOf(`value|score|avg|average|mean|med|median|min|max|p ?\d\d+(?:\.\d+)?`)
)

// unitColumnsOf finds them in a header, leaving out the column of names.
func unitColumnsOf(header headerWords, name int) []*unitColumn {
	var columns []*unitColumn
	for i, words := range header {
		m := unitHeader.FindStringSubmatch(words)
		if m != nil && i != name && (m[1] == "" || header.has(m[1])) {
			columns = append(columns, &unitColumn{index: i, subject: m[1]})
		}
	}
	return columns
}

func (b *builder) addUnits(row []string, line int) {
	for _, c := range b.unitColumns {
		spelling := strings.TrimSpace(row[c.index])
		number, known := unitNumber(strings.TrimSuffix(strings.TrimSuffix(spelling, "/op"), "/iter"))
		if !known && !noValue[strings.ToLower(spelling)] {
			b.warnOnce(&c.warned, "line %d: the unit %q is not known, so its figures are compared as they stand", line, excerpt(spelling))
		}
		c.rows = append(c.rows, number)
	}
}

// unitColumnFor returns nil for a count, and for a column whose header has its unit.
func (b *builder) unitColumnFor(d *draft) *unitColumn {
	words := wordsOfAll([]string{d.header})[0]
	if i := slices.IndexFunc(b.unitColumns, func(c *unitColumn) bool { return c.subject == words }); i >= 0 {
		return b.unitColumns[i]
	}
	_, own := splitUnit(d.header)
	i := slices.IndexFunc(b.unitColumns, func(c *unitColumn) bool { return c.subject == "" })
	if i < 0 || own != (unit{}) || d.whole || !d.known && countWords.MatchString(words) {
		return nil
	}
	// A column of units that holds none, such as a business unit, is only a label.
	if !slices.ContainsFunc(b.unitColumns[i].rows, func(number uint8) bool { return d.takes(units[number]) }) {
		return nil
	}
	return b.unitColumns[i]
}

// takes reports whether a row's unit can be this column's: ms is not that of a throughput beside a latency.
func (d *draft) takes(u unit) bool {
	words := wordsOfAll([]string{d.header})[0]
	switch {
	case u == (unit{}):
		return false
	case d.known:
		return u.dimension == d.unit.dimension
	case elapsedWords.MatchString(words):
		return u.dimension == millisecond.dimension
	case sizeWords.MatchString(words):
		return u.dimension == "sizes"
	case higherWords.MatchString(words):
		return u.dimension != millisecond.dimension
	}
	return true
}

// splitByUnit makes one column of each dimension among the rows. Rows in one unit keep it, and mixed ones get the base unit.
func (d *draft) splitByUnit(rowUnits []uint8) []*Column {
	var taken [256]bool
	for number, u := range units {
		taken[number] = d.takes(u)
	}
	unitAt := func(row int) unit {
		if own := d.forms[row].unit; own != 0 || !taken[rowUnits[row]] {
			return cmp.Or(units[own], d.written)
		}
		return units[rowUnits[row]]
	}
	var columns []*Column
	columnOf := func(u unit) *Column {
		i := slices.IndexFunc(columns, func(c *Column) bool { return c.unit.dimension == u.dimension })
		if i < 0 {
			i, columns = len(columns), append(columns, d.emptyColumn(u))
		}
		return columns[i]
	}
	for row, value := range d.values {
		if math.IsNaN(value) {
			continue
		}
		if c := columnOf(unitAt(row)); c.unit != unitAt(row) {
			c.unit.size, c.converted = 1, true
		}
	}
	for row, value := range d.values {
		if !math.IsNaN(value) {
			c := columnOf(unitAt(row))
			c.Values[row] = convert(value, unitAt(row), c.unit)
		}
	}
	if columns == nil {
		return []*Column{d.column()}
	}
	return columns
}

func (d *draft) emptyColumn(u unit) *Column {
	c := &Column{
		Key: d.key, Metric: d.metric, Header: d.header, Better: d.better, Values: slices.Repeat([]float64{math.NaN()}, len(d.values)),
		meant: d.key + " in " + u.dimension, unit: u,
	}
	if d.known {
		if u.dimension == d.unit.dimension {
			c.unit = d.unit
		}
		return c
	}
	c.Better = directionOf(d.header, u)
	if words := wordsOf(d.header); valueWords.MatchString(words) && !lowerWords.MatchString(words) {
		c.Better = map[string]Direction{millisecond.dimension: Lower, perSecond.dimension: Higher}[u.dimension]
	}
	return c
}
