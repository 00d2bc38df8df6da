package process

import (
	"strings"
	"sync"
)

const (
	tailBytes = 8 << 10
	tailLines = 20
)

// Tail keeps the end of what is written to it, to quote in an error. It is safe
// for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if extra := len(t.data) - tailBytes; extra > 0 {
		t.data = append(t.data[:0], t.data[extra:]...)
	}
	return len(p), nil
}

// Quote returns the last lines, indented, as the end of a message.
func (t *Tail) Quote() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.data), ""))
	if text == "" {
		return "; it printed nothing"
	}
	lines := strings.Split(text, "\n")
	return "; its last lines:\n    " + strings.Join(lines[max(len(lines)-tailLines, 0):], "\n    ")
}
