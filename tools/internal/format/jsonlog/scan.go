package jsonlog

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The scan functions take the index at which a value begins and return the index
// after it, or invalid. They accept what encoding/json accepts, many times as fast.
const invalid = -1

// The limits keep a freak line from growing the stack or the list of fields.
const (
	maxDepth  = 10_000
	maxFields = 100_000
)

// each spreads a byte over a word.
const each = 0x0101010101010101

func scanValue(text []byte, i, depth int) int {
	switch at(text, i) {
	case '"':
		end, _ := scanString(text, i)
		return end
	case '{':
		return scanObject(text, i, depth, nil)
	case '[':
		return scanArray(text, i, depth)
	case 't':
		return scanWord(text, i, "true")
	case 'f':
		return scanWord(text, i, "false")
	case 'n':
		return scanWord(text, i, "null")
	}
	return scanNumber(text, i)
}

// scanObject appends the members to fields, unless that is nil.
func scanObject(text []byte, i, depth int, fields *Object) int {
	if i = skipSpace(text, i+1); at(text, i) == '}' {
		return i + 1
	}
	for at(text, i) == '"' && depth < maxDepth {
		keyEnd, plain := scanString(text, i)
		if keyEnd == invalid {
			break
		}
		colon := skipSpace(text, keyEnd)
		if at(text, colon) != ':' {
			break
		}
		start := skipSpace(text, colon+1)
		end := scanValue(text, start, depth+1)
		if end == invalid || fields != nil && len(*fields) == maxFields {
			break
		}
		if fields != nil {
			key := text[i+1 : keyEnd-1]
			if !plain {
				key = Value(text[i:keyEnd]).Text()
			}
			*fields = append(*fields, Field{key, text[start:end]})
		}
		if i = skipSpace(text, end); at(text, i) == '}' {
			return i + 1
		} else if at(text, i) != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return invalid
}

func scanArray(text []byte, i, depth int) int {
	if i = skipSpace(text, i+1); at(text, i) == ']' {
		return i + 1
	}
	for depth < maxDepth {
		if i = scanValue(text, i, depth+1); i == invalid {
			break
		}
		if i = skipSpace(text, i); at(text, i) == ']' {
			return i + 1
		} else if at(text, i) != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return invalid
}

// scanString also reports whether the string is ASCII without escapes.
func scanString(text []byte, i int) (end int, plain bool) {
	plain = true
	for i++; ; {
		i = skipPlain(text, i)
		switch c := at(text, i); {
		case c == '"':
			return i + 1, plain
		case c < ' ':
			return invalid, false
		case c == '\\':
			if i, plain = scanEscape(text, i), false; i == invalid {
				return invalid, false
			}
		default:
			i, plain = i+1, plain && c < 0x80
		}
	}
}

// skipPlain passes over printable ASCII other than " and \, eight bytes at a
// time. Subtracting from a byte sets its top bit where the byte was smaller.
func skipPlain(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		special := (word | (word - ' '*each) | ((word ^ '"'*each) - each) | ((word ^ '\\'*each) - each)) & (0x80 * each)
		if special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	return i
}

func scanEscape(text []byte, i int) int {
	switch at(text, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		if i+6 <= len(text) && len(bytes.TrimLeft(text[i+2:i+6], "0123456789abcdefABCDEF")) == 0 {
			return i + 6
		}
	}
	return invalid
}

func scanWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return invalid
}

func skipSpace(text []byte, i int) int {
	for c := at(text, i); c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n'); c = at(text, i) {
		i++
	}
	return i
}

// at returns 0, which no JSON text holds, for an index outside the text.
func at(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}
