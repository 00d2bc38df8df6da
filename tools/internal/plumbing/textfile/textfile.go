// Package textfile reads users' text files however an editor or a shell saved
// them: UTF-8 with or without a byte-order mark, or UTF-16 with one.
package textfile

import (
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// Read returns a file's text as UTF-8, and refuses more than limit bytes of it.
// Errors do not repeat the path.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(bounded.Reader(Decode(file), limit))
	if err != nil {
		return nil, withoutPath(err)
	}
	return data, nil
}

// Decode returns the text as UTF-8 without a byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// OrWindows1252 takes text that is not UTF-8 for Windows-1252, in which Excel
// and older Windows editors save.
func OrWindows1252(text []byte) []byte {
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a meaning
	}
	return text
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
