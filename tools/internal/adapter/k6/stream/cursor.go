package stream

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// cursor is the unread part of a text in JSON.
type cursor []byte

func (c *cursor) skip(text string) bool {
	if len(*c) < len(text) || string((*c)[:len(text)]) != text {
		return false
	}
	*c = (*c)[len(text):]
	return true
}

// repeats skips text that was read before, if it comes again.
func (c *cursor) repeats(text []byte) bool {
	if len(text) == 0 || !bytes.HasPrefix(*c, text) {
		return false
	}
	*c = (*c)[len(text):]
	return true
}

// since returns what was read since the cursor stood at start.
func (c *cursor) since(start cursor) []byte { return start[:len(start)-len(*c)] }

// object reads an object whose values are all strings, and adds its members to tags.
func (c *cursor) object(tags *Tags) bool {
	if c.skip("{}") {
		return true
	}
	for more := c.skip(`{"`); more; more = c.skip(`,"`) {
		key, ok := c.stringBody()
		if !ok || !c.skip(`:"`) {
			return false
		}
		value, ok := c.stringBody()
		if !ok {
			return false
		}
		*tags = append(*tags, Tag{key, value})
		if c.skip("}") {
			return true
		}
	}
	return false
}

// ordinary marks the bytes that stand for themselves in a string.
var ordinary = func() (table [256]bool) {
	for b := ' '; b < utf8.RuneSelf; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// stringBody reads from after a string's opening quote to after its closing one.
func (c *cursor) stringBody() ([]byte, bool) {
	text, plain := *c, true
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case ordinary[b]:
		case b == '"':
			*c = text[i+1:]
			if plain {
				return text[:i], true
			}
			return unescape(text[:i])
		case b < ' ':
			return nil, false
		case b == '\\':
			plain = false
			i++
		default:
			plain = false
		}
	}
	return nil, false
}

func unescape(body []byte) ([]byte, bool) {
	var text string
	err := json.Unmarshal([]byte(`"`+string(body)+`"`), &text)
	return []byte(text), err == nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// number reads a plain decimal. One with an exponent is left to the slow path.
func (c *cursor) number() (float64, bool) {
	start := *c
	// Half of all values are a count, a flag, or a phase that took no time.
	if len(start) > 1 && start[1] == ',' && start[0]-'0' <= 9 {
		*c = start[1:]
		return float64(start[0] - '0'), true
	}
	negative := c.skip("-")
	leading := *c
	digits, whole := c.digits(0)
	if whole == 0 || whole > 1 && leading[0] == '0' {
		return 0, false
	}
	places := 0
	if c.skip(".") {
		if digits, places = c.digits(digits); places == 0 {
			return 0, false
		}
	}
	// Up to 15 digits, both operands are exact, so the quotient is rounded correctly.
	if !negative && whole+places < len(powersOfTen) {
		return float64(digits) / powersOfTen[places], true
	}
	value, err := strconv.ParseFloat(string(c.since(start)), 64)
	return value, err == nil
}

// nanoseconds reads the digits of a fraction of a second.
func (c *cursor) nanoseconds() (int64, bool) {
	digits, places := c.digits(0)
	if places == 0 || places > 9 {
		return 0, false
	}
	return digits * int64(powersOfTen[9-places]), true
}

// digits appends the digits that come next to a number, which may overflow, and counts them.
func (c *cursor) digits(number int64) (appended int64, count int) {
	text := *c
	for ; count < len(text) && text[count]-'0' <= 9; count++ {
		number = number*10 + int64(text[count]-'0')
	}
	*c = text[count:]
	return number, count
}
