package secret

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
)

const (
	// keyLength is how many of a pattern's first bytes index it.
	keyLength = 4
	// lookBehind is enough text before a match to hold all of inFigure.
	lookBehind = 96
	// figureCharacters are those of a JSON number and of a time.
	figureCharacters = "-+.:0123456789eTZ"
)

// inFigure ends inside the time or the value of one of k6's samples, or among
// the decimals of any JSON number. A secret made of digits turns up there by
// chance, and masking it would break the JSON.
var inFigure = regexp.MustCompile(`(?:"data":\{"time":"[-+.:0-9TZ]*(?:","value":[-+.0-9e]*)?|": ?-?[0-9]+\.[0-9]*)$`)

// matcher finds many patterns, however their characters are escaped, at a cost
// that hardly grows with their number. It does not change once it is made.
type matcher struct {
	// filter rules out nearly every position that has no escape near it with one look-up.
	filter [1 << 16]bool
	// starts holds the first byte of each pattern.
	starts [256]bool
	// patterns is sorted.
	patterns []string
}

func hash(key uint32) uint16 { return uint16(key * 2654435761 >> 16) }

// with returns a matcher that knows more patterns.
func (m *matcher) with(patterns []string) *matcher {
	next := &matcher{filter: m.filter, starts: m.starts, patterns: unique(slices.Concat(m.patterns, patterns))}
	for _, pattern := range patterns {
		next.filter[hash(binary.LittleEndian.Uint32([]byte(pattern[:keyLength])))] = true
		next.starts[pattern[0]] = true
	}
	return next
}

// mask appends text[from:] to out, masked, and returns how far it got. Unless
// the text is final, it stops where more text could still complete a pattern.
func (m *matcher) mask(out, text []byte, from int, final bool) ([]byte, int) {
	if len(m.patterns) == 0 {
		return append(out, text[from:]...), len(text)
	}
	s, ahead := search{matcher: m, decoder: decoder{text: text}}, markFinder{text: text}
	for at := m.candidate(&ahead, from); at < len(text); at = m.candidate(&ahead, at) {
		pattern, end := s.longest(at)
		switch {
		case s.open && !final:
			return append(out, text[from:at]...), at
		case pattern != "" && !byChance(pattern, text[:at]):
			out = append(append(out, text[from:at]...), Masked...)
			from, at = end, end
		default:
			at++
		}
	}
	return append(out, text[from:]...), len(text)
}

// candidate returns the first index from at on where a pattern may begin, or the text's length.
func (m *matcher) candidate(ahead *markFinder, at int) int {
	for text := ahead.text; at < len(text); at++ {
		for last := ahead.next(at) - keyLength; at <= last; at++ {
			if m.filter[hash(binary.LittleEndian.Uint32(text[at:]))] {
				return at
			}
		}
		if m.starts[text[at]] || marks[text[at]] {
			break
		}
	}
	return at
}

// markFinder finds the marks of a text from left to right.
type markFinder struct {
	text []byte
	// after is, for each kind of mark, the index that follows the latest one found.
	after [len(markList)]int
}

// next returns the index of the first mark from at on, or the text's length.
func (f *markFinder) next(at int) int {
	for i := range f.after {
		if f.after[i] <= at {
			f.after[i] = len(f.text) + 1
			if found := bytes.IndexByte(f.text[at:], markList[i]); found >= 0 {
				f.after[i] = at + found + 1
			}
		}
	}
	return slices.Min(f.after[:]) - 1
}

func byChance(pattern string, before []byte) bool {
	return strings.Trim(pattern, figureCharacters) == "" && inFigure.Match(before[max(0, len(before)-lookBehind):])
}
