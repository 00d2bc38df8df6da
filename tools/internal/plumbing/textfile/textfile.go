// Package textfile reads users' text files however an editor or a shell saved
// them: UTF-8 with or without a byte-order mark, or UTF-16 in either byte order.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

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

// Decode returns the same text as UTF-8 without a byte-order mark. UTF-8 input
// passes through untouched, so it costs nothing on a large stream.
func Decode(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(4) // a read error comes back on the next read
	var order unicode.Endianness
	switch {
	case bytes.HasPrefix(start, []byte("\xef\xbb\xbf")):
		_, _ = buffered.Discard(3) // just peeked
		return buffered
	case len(start) < 2:
		return buffered
	case start[0] == 0xff && start[1] == 0xfe, start[0] != 0 && start[1] == 0:
		order = unicode.LittleEndian
	case start[0] == 0xfe && start[1] == 0xff, start[0] == 0 && start[1] != 0:
		order = unicode.BigEndian
	default:
		return buffered
	}
	return transform.NewReader(buffered, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
