// Package bounded puts a limit on data from outside. Past a limit it fails with
// an [Error], where io.LimitReader would pass off a part as the whole.
// docs/reference.md#limits-on-input states the limits.
package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
)

// MaxScriptBytes is the limit for a k6 script or module, which several packages read.
const MaxScriptBytes = 64 << 20

// Error is a limit in bytes that was passed.
type Error int64

func (e Error) Error() string {
	if e < 1<<20 {
		return fmt.Sprintf("larger than the limit of %d KiB", e>>10)
	}
	return fmt.Sprintf("larger than the limit of %d MiB", e>>20)
}

// Reader fails once r has given more than limit bytes.
func Reader(r io.Reader, limit int64) io.Reader { return &reader{r, limit, limit} }

type reader struct {
	from        io.Reader
	limit, left int64
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left < 0 {
		return 0, Error(r.limit)
	}
	n, err := r.from.Read(p[:min(int64(len(p)), r.left+1)])
	if r.left -= int64(n); r.left < 0 {
		return n - 1, Error(r.limit)
	}
	return n, err
}

// ReadFile is os.ReadFile with a limit.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(Reader(file, limit))
	if errors.Is(err, Error(limit)) {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, err
}

// Buffer collects a program's output.
type Buffer struct {
	Limit int64
	// Full, if set, is called with the error of each write that is refused.
	Full func(error)

	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) <= b.Limit {
		return b.data.Write(p)
	}
	if b.Full != nil {
		b.Full(Error(b.Limit))
	}
	return 0, Error(b.Limit)
}

// Bytes returns what was written.
func (b *Buffer) Bytes() []byte { return b.data.Bytes() }

// Replies is an HTTP transport that limits each reply's body, after decompression.
type Replies struct {
	Transport http.RoundTripper
	Limit     int64
}

// RoundTrip implements http.RoundTripper.
func (r Replies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.Transport.RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{Reader(response.Body, r.Limit), response.Body}
	}
	return response, err
}
