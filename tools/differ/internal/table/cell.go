package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// A figure is a cell that was read as a number.
type figure struct {
	// value is NaN if the cell says that there is none.
	value float64
	form
	// proves is the decimal mark that the cell can only have been written with.
	proves Decimal
}

// form is what remains to be applied to a value once the whole file is known.
type form struct {
	unit uint8
	// doubt is the mark in a number like 1,234 or 1.234. The value is then 1234.
	doubt Decimal
}

var (
	noValue = map[string]bool{
		"": true, "-": true, "--": true, "–": true, "—": true, "n/a": true, "na": true, "nan": true, "null": true,
		"none": true, "#n/a": true, "#div/0!": true,
	}
	typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "≤", "<", "≥", ">")
	// Groups have three digits, or two before the last three as in India.
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+|(?:'\d{3})+)$|^[1-9]\d?(?:,\d\d)+,\d{3}$`)
)

// parseCell reads a number with its unit, such as "1,5 s" or "71.89ms (<200ms)".
func parseCell(cell string) (figure, bool) {
	for i := range len(cell) {
		if cell[i] > '~' {
			cell = strings.TrimRight(typography.Replace(width.Fold.String(cell)), "¹²³⁴⁵⁶⁷⁸⁹ ")
			break
		}
	}
	cell = withoutLimit(strings.TrimPrefix(strings.TrimSpace(cell), "'"))
	number, suffix := splitNumber(cell)
	f, ok := parseNumber(number)
	if !ok {
		return figure{value: math.NaN()}, noValue[strings.ToLower(cell)]
	}
	if suffix == "" {
		return f, true
	}
	if f.unit, ok = unitNumber(suffix); ok {
		return f, true
	}
	// k6 writes 1m30s. A lone m could be millions as well as minutes.
	if d, err := time.ParseDuration(cell); err == nil && suffix != "m" {
		return figure{value: float64(d) / 1e9, form: form{unit: unitNumbers["s"]}}, true
	}
	return figure{value: math.NaN()}, false
}

func withoutLimit(cell string) string {
	if value, limit, ok := strings.Cut(cell, "("); ok && strings.HasSuffix(limit, ")") && strings.IndexAny(strings.TrimSpace(limit), "<>") == 0 {
		return strings.TrimSpace(value)
	}
	return cell
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func splitNumber(cell string) (number, suffix string) {
	end := 0
	for ; end < len(cell); end++ {
		b := cell[end]
		if isDigit(b) || strings.IndexByte(".,+-' ", b) >= 0 {
			continue
		}
		if exponent := b|0x20 == 'e' && end+1 < len(cell) && cell[end+1] <= '9'; !exponent {
			break
		}
	}
	return strings.TrimSpace(cell[:end]), cell[end:]
}

func parseNumber(text string) (f figure, ok bool) {
	sign, exponent := 1.0, ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	if text == "" || text[0] == '-' || text[0] == '+' {
		return f, false
	}
	marks, last := 0, -1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '.', ',', ' ', '\'':
			marks, last = marks+1, i
		case 'e', 'E':
			text, exponent = text[:i], text[i:]
		}
	}
	if marks > 0 {
		text = f.withoutGroups(text, marks, last, exponent != "")
	}
	value, err := strconv.ParseFloat(text+exponent, 64)
	f.value = sign * value
	return f, err == nil && value < 1e100
}

// withoutGroups rewrites digits with marks between them as Go reads them, or to ""
// if they are no number, and notes what the marks say about the file.
func (f *figure) withoutGroups(text string, marks, last int, scientific bool) string {
	mark, whole, fraction := Decimal(text[last]), text[:last], text[last+1:]
	canBeDecimal := mark == Point || mark == Comma
	if marks == 1 && canBeDecimal {
		if len(fraction) == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !scientific {
			f.doubt = mark
			return whole + fraction
		}
		if f.proves = mark; mark == Point {
			return text
		}
		return whole + "." + fraction
	}
	switch {
	case groupedDigits.MatchString(text):
		if canBeDecimal {
			f.proves = Point + Comma - mark
		}
		return digitsOf(text)
	case canBeDecimal && groupedDigits.MatchString(whole) && strings.IndexByte(whole, byte(mark)) < 0:
		f.proves = mark
		return digitsOf(whole) + "." + fraction
	}
	return ""
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' {
			return -1
		}
		return r
	}, text)
}

func isNumber(cell string) bool {
	f, ok := parseCell(cell)
	return ok && !math.IsNaN(f.value)
}
