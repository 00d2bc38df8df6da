package table

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// A draft is a column whose decimal mark and unit are not settled yet.
type draft struct {
	meaning
	header string
	index  int

	values         []float64
	forms          []form
	numbers, texts int
	marks          marksSeen
	// The first cell of each kind, for messages.
	firstText place
	doubts    map[Decimal]place
	// firstInUnit is in order of rows. Zero is the same in any unit, so a bare one is not in it.
	firstInUnit []unitPlace
	unitSeen    [256]bool

	converted, maybeShares bool
}

type marksSeen struct{ point, comma bool }

// only returns the one mark that was seen, else Detect.
func (m marksSeen) only() Decimal {
	switch {
	case m.point == m.comma:
		return Detect
	case m.point:
		return Point
	}
	return Comma
}

type place struct {
	row  int
	text string
}

type unitPlace struct {
	place
	unit unit
}

// A fault is a cell that stops the reading. Its cause has the cell as its subject.
type fault struct {
	place
	cause, remedy string
}

func newDraft(m meaning, header string, index, expectedRows int) *draft {
	return &draft{
		meaning: m, header: header, index: index, doubts: map[Decimal]place{},
		values: make([]float64, 0, expectedRows), forms: make([]form, 0, expectedRows),
	}
}

func (d *draft) add(cell string) {
	f, ok := parseCell(cell)
	here := place{len(d.values), cell}
	d.values, d.forms = append(d.values, f.value), append(d.forms, f.form)
	if !ok {
		if d.texts++; d.texts == 1 {
			d.firstText = here
		}
	}
	if math.IsNaN(f.value) {
		return
	}
	d.numbers++
	d.marks.point, d.marks.comma = d.marks.point || f.proves == Point, d.marks.comma || f.proves == Comma
	if f.doubt != Detect {
		if _, seen := d.doubts[f.doubt]; !seen {
			d.doubts[f.doubt] = here
		}
	}
	if !d.unitSeen[f.unit] && (f.unit != 0 || f.value != 0) {
		d.unitSeen[f.unit] = true
		d.firstInUnit = append(d.firstInUnit, unitPlace{here, units[f.unit]})
	}
}

// settleMarks decides whether 1,234 is a thousand: by the user's word, else by
// the column's other numbers, else by the file's.
func (d *draft) settleMarks(decimal Decimal, inFile marksSeen, pointByDefault bool) *fault {
	if len(d.doubts) == 0 {
		return nil
	}
	decimal = cmp.Or(decimal, d.marks.only(), inFile.only())
	if d.whole && d.marks == (marksSeen{}) {
		return nil // a count has no fraction
	}
	if decimal == Detect {
		doubt, withComma := d.doubts[Comma]
		if !withComma {
			doubt = d.doubts[Point]
		}
		if withComma || !pointByDefault || inFile.comma || d.looksGrouped() {
			return &fault{doubt, "is ambiguous: its mark may be a decimal mark or a thousands separator", "pass --decimal point or --decimal comma"}
		}
		decimal = Point
	}
	for i, f := range d.forms {
		if f.doubt == decimal {
			d.values[i] /= 1000
		}
	}
	return nil
}

// looksGrouped reports a column such as 120 and 1.340: what writes a fraction's
// last zero would have written 120.000.
func (d *draft) looksGrouped() bool {
	whole, lastZero := false, false
	for i, value := range d.values {
		if d.forms[i].doubt == Point {
			lastZero = lastZero || math.Mod(value, 10) == 0
		} else {
			whole = whole || math.Abs(value) >= 10
		}
	}
	return whole && lastZero
}

// settleUnits brings all values to the header's unit, else to the base unit of the cells' own.
func (d *draft) settleUnits(from source) *fault {
	var bare *place
	for _, first := range d.firstInUnit {
		if first.unit == (unit{}) {
			bare = &first.place
			continue
		}
		d.unit = cmp.Or(d.unit, unit{first.unit.dimension, 1})
		if first.unit.dimension != d.unit.dimension {
			return &fault{first.place, fmt.Sprintf("does not belong in a column of %s", d.unit.dimension), "correct its unit"}
		}
		d.converted = d.converted || first.unit != d.unit
	}
	if bare != nil && d.written == (unit{}) && d.converted {
		return &fault{*bare, "is ambiguous: it has no unit, while other cells have one", "add the unit to the cell or to the header"}
	}
	d.written = cmp.Or(d.written, d.unit)
	if len(d.firstInUnit) == 1 && bare != nil && d.written != share && d.atMostOne() {
		// Outside GPT, a success rate is a share unless something says percent.
		if d.key == keySuccess && from != gpt && strings.HasSuffix(strings.ToLower(d.header), "rate") {
			d.written = share
		} else {
			d.maybeShares = true
		}
	}
	for i, f := range d.forms {
		d.values[i] = convert(d.values[i], cmp.Or(units[f.unit], d.written), d.unit)
	}
	return nil
}

func (d *draft) atMostOne() bool {
	for _, value := range d.values {
		if value > 1 {
			return false
		}
	}
	return true
}

func (d *draft) column() *Column {
	c := &Column{
		Key: d.key, Metric: d.metric, Header: d.header, Better: d.better, Values: d.values,
		meant: d.key, unit: d.unit, converted: d.converted, maybeShares: d.maybeShares, percentSigns: d.unitSeen[unitNumbers["%"]],
	}
	if !d.known {
		c.Better = directionOf(d.header, d.unit)
		// A header's unit converts nothing, yet bare numbers elsewhere need not share it.
		c.converted = c.converted || d.unit.size != 0 && d.unit.size != 1
	}
	return c
}
