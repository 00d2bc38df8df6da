package bounded

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

const (
	maxJSONDepth = 100
	// Three bytes of an empty object can decode to a struct of hundreds.
	maxJSONContainers = 2_000_000
	// MaxJSONValues is the limit for all but small files.
	MaxJSONValues = 20_000_000
)

// CheckJSON refuses a text that would decode to far more than its size, and
// gives the line at which it passes a limit. Its syntax is left to the decoder.
func CheckJSON(text []byte, maxValues int) (line int, err error) {
	var depth, containers, values int
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ']', c == '}':
			depth--
		case c == ',':
			if values++; values >= maxValues {
				err = fmt.Errorf("more than the limit of %d values", maxValues)
			}
		case c == '[', c == '{':
			if depth, containers = depth+1, containers+1; depth > maxJSONDepth {
				err = fmt.Errorf("nested deeper than the limit of %d levels", maxJSONDepth)
			} else if containers > maxJSONContainers {
				err = fmt.Errorf("more than the limit of %d objects and lists", maxJSONContainers)
			}
		}
		if err != nil {
			return 1 + bytes.Count(text[:i], []byte("\n")), err
		}
	}
	return 0, nil
}

const maxStreamValueBytes = 1 << 20

// JSONStream decodes any number of small values.
type JSONStream struct {
	source  *reader
	decoder *json.Decoder
}

// NewJSONStream returns a stream of the values in r.
func NewJSONStream(r io.Reader) JSONStream {
	source := &reader{from: r, limit: maxStreamValueBytes}
	return JSONStream{source, json.NewDecoder(source)}
}

// Decode reads the next value, and gives io.EOF after the last.
func (s JSONStream) Decode(into any) error {
	s.source.left = s.source.limit
	err := s.decoder.Decode(into)
	if s.source.left < 0 {
		return fmt.Errorf("a record is %w", Error(s.source.limit))
	}
	return err
}
