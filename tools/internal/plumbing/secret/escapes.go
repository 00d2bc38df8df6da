package secret

import (
	"html"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// layers is how often a text may have been escaped, as when a URL is put into JSON and k6 quotes that.
	layers = 3
	// maxEntityName is the length of the longest name that libraries write, as in &DiacriticalGrave;.
	maxEntityName = 16
)

// markList holds the characters that begin an escape, and marks is the same as a set.
const markList = `%\&`

var marks = [256]bool{'%': true, '\\': true, '&': true}

// controls are the letters that stand for a control character after a backslash.
var controls = [256]rune{'a': '\a', 'b': '\b', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

// A reading is one thing that a piece of text may stand for: a character in
// UTF-8, or a single byte of one.
type reading struct {
	bytes [utf8.UTFMax]byte
	size  int
	// end is where the piece ends.
	end int
}

func (r reading) is(c byte) bool { return r.size == 1 && r.bytes[0] == c }

// decoder lists the readings of a text. It does not know which library wrote the
// text, so it takes the escapes of all, character by character.
type decoder struct {
	text []byte
	// open is set once an answer has depended on what follows the text.
	open bool
}

// at returns a byte of the text, or 0 past its end.
func (d *decoder) at(i int) byte {
	if i >= len(d.text) {
		d.open = true
		return 0
	}
	return d.text[i]
}

// read returns the readings of the text at an index, in the empty slice out: the byte itself, and
// any escape that it begins. The punctuation of an escape may be escaped in turn.
func (d *decoder) read(out []reading, at, depth int) []reading {
	c := d.at(at)
	if at >= len(d.text) {
		return out
	}
	if depth == 0 || !marks[c] {
		return addByte(out, c, at+1)
	}
	// Each pass takes the marks that the one before has uncovered.
	out = addByte(out, c, at+1)
	for done, pass := 0, 0; pass < depth && done < len(out); pass++ {
		uncovered := out[done:]
		done = len(out)
		for _, mark := range uncovered {
			switch {
			case mark.is('%'):
				out = d.percent(out, mark.end)
			case mark.is('\\'):
				out = d.backslash(out, mark.end, mark.end-at, depth-1)
			case mark.is('&'):
				out = d.entity(out, mark.end, depth-1)
			}
		}
	}
	return out
}

// past returns where a character ends that stands at an index in any spelling, or -1.
func (d *decoder) past(c byte, at, depth int) int {
	if found := d.at(at); found == c {
		return at + 1
	} else if !marks[found] {
		return -1
	}
	for _, r := range d.read(nil, at, depth) {
		if r.is(c) {
			return r.end
		}
	}
	return -1
}

// number reads from least to most digits. Its end is -1 if there are too few.
func (d *decoder) number(at int, base rune, least, most int) (value rune, end int) {
	for end = at; end < at+most; end++ {
		digit := base
		switch c := rune(d.at(end)); {
		case '0' <= c && c <= '9':
			digit = c - '0'
		case 'a' <= c|0x20 && c|0x20 <= 'f':
			digit = c | 0x20 - 'a' + 10
		}
		if digit >= base {
			break
		}
		value = value*base + digit
	}
	if end < at+least {
		return 0, -1
	}
	return value, end
}

// percent reads %2F, and JavaScript's old %u20AC.
func (d *decoder) percent(out []reading, at int) []reading {
	if d.at(at) == 'u' {
		value, end := d.utf16('%', at+1, 0)
		return addCode(out, value, end)
	}
	value, end := d.number(at, 16, 2, 2)
	return addCode(out, value, end)
}

// backslash reads the escapes of JSON and of the strings of C, Go, Java, Perl, Python,
// Ruby, Rust and shells. The width is that of the backslash, as it was spelled.
func (d *decoder) backslash(out []reading, at, width, depth int) []reading {
	value, end := rune(0), -1
	switch c := d.at(at); {
	case c == 'x':
		if value, end = d.number(at+1, 16, 2, 2); end < 0 {
			value, end = d.braced(at+1, depth)
		}
	case c == 'u':
		if value, end = d.utf16('\\', at+1, depth); end < 0 {
			value, end = d.braced(at+1, depth)
		}
	case c == 'U':
		value, end = d.number(at+1, 16, 8, 8)
	case '0' <= c && c <= '7':
		value, end = d.number(at, 8, 1, 3)
	case controls[c] != 0:
		value, end = controls[c], at+1
	case !marks[c] && isPunctuation(c):
		value, end = rune(c), at+1
	case c >= utf8.RuneSelf:
		return addByte(out, c, at+1)
	case marks[c]:
		for _, r := range d.read(nil, at, depth) {
			// Both halves of \\ are spelled alike. Otherwise a match could take half of the next escape.
			if r.size == 1 && isPunctuation(r.bytes[0]) && (!r.is('\\') || r.end-at == width) {
				out = add(out, r)
			}
		}
	}
	return addCode(out, value, end)
}

// utf16 reads four digits, and the second escape of a surrogate pair.
func (d *decoder) utf16(mark byte, at, depth int) (value rune, end int) {
	if value, end = d.number(at, 16, 4, 4); end < 0 || !utf16.IsSurrogate(value) {
		return value, end
	}
	for _, r := range d.read(nil, end, depth) {
		if r.is(mark) && d.at(r.end) == 'u' {
			if low, end := d.number(r.end+1, 16, 4, 4); utf16.IsSurrogate(low) {
				return utf16.DecodeRune(value, low), end
			}
		}
	}
	return 0, -1
}

// braced reads {1F600}.
func (d *decoder) braced(at, depth int) (value rune, end int) {
	if end = d.past('{', at, depth); end >= 0 {
		value, end = d.number(end, 16, 1, 6)
	}
	if end >= 0 {
		end = d.past('}', end, depth)
	}
	return value, end
}

// entity reads &#233;, &#xE9; and &eacute;.
func (d *decoder) entity(out []reading, at, depth int) []reading {
	value, end := rune(0), d.past('#', at, depth)
	named := end < 0
	switch {
	case named:
		for end = at; end < at+maxEntityName && isAlphanumeric(d.at(end)); {
			end++
		}
	case d.at(end)|0x20 == 'x':
		value, end = d.number(end+1, 16, 1, 6)
	default:
		value, end = d.number(end, 10, 1, 7)
	}
	if end <= at {
		return out
	}
	closed := d.past(';', end, depth)
	if named && closed >= 0 {
		text := html.UnescapeString("&" + string(d.text[at:end]) + ";")
		if utf8.RuneCountInString(text) != 1 {
			return out
		}
		value, _ = utf8.DecodeRuneInString(text)
	}
	return addCode(out, value, closed)
}

// addCode adds a number that may be a character's or a byte's, unless end is -1.
func addCode(out []reading, value rune, end int) []reading {
	if end < 0 || !utf8.ValidRune(value) {
		return out
	}
	if value <= 0xff {
		out = addByte(out, byte(value), end)
	}
	r := reading{end: end}
	r.size = utf8.EncodeRune(r.bytes[:], value)
	return add(out, r)
}

func addByte(out []reading, c byte, end int) []reading {
	return add(out, reading{bytes: [utf8.UTFMax]byte{c}, size: 1, end: end})
}

func add(out []reading, r reading) []reading {
	if slices.Contains(out, r) {
		return out
	}
	return append(out, r)
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isPunctuation(c byte) bool  { return ' ' <= c && c <= '~' && !isAlphanumeric(c) }
