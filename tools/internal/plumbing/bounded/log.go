package bounded

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

const (
	// logPartBytes is how much is kept of a log's start, and of its end.
	logPartBytes = 2 << 20
	// lineSlack is how much of either part is given up to cut between lines.
	lineSlack = 4 << 10
)

// Log caps a log. It passes the start on as it comes, and the end at Close, after
// a line that says how much was left out. It is safe for concurrent use.
//
// Mask secrets before they reach it: half a secret would not be recognised.
type Log struct {
	out io.Writer

	mu sync.Mutex
	// room is what is left for the start, and midLine says that it ends inside a line.
	room    int
	midLine bool
	end     []byte
	leftOut int64
	skipped bool
}

// NewLog returns a Log that writes to w. Closing it does not close w.
func NewLog(w io.Writer) *Log { return &Log{out: w, room: logPartBytes} }

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := l.takeStart(p)
	if len(start) > 0 {
		l.midLine = start[len(start)-1] != '\n'
		if n, err := l.out.Write(start); err != nil {
			return n, err
		}
	}
	if l.end = append(l.end, p[len(start):]...); len(l.end) > 2*logPartBytes {
		l.drop(len(l.end) - logPartBytes)
	}
	return len(p), nil
}

// takeStart returns the part of p that belongs to the log's start.
func (l *Log) takeStart(p []byte) []byte {
	start := p[:min(len(p), l.room)]
	sure := min(len(start), max(l.room-lineSlack, 0))
	l.room -= len(start)
	if at := bytes.IndexByte(start[sure:], '\n'); at >= 0 {
		start, l.room = start[:sure+at+1], 0
	}
	return start
}

func (l *Log) drop(n int) {
	l.end, l.leftOut = append(l.end[:0], l.end[n:]...), l.leftOut+int64(n)
}

// Skip is for a source that jumps ahead by an unknown amount. What is written next is the log's end.
func (l *Log) Skip() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(len(l.end))
	l.room, l.skipped = 0, true
}

// Close writes the log's end.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if extra := len(l.end) - logPartBytes; extra > 0 || extra == 0 && l.leftOut > 0 {
		l.drop(extra + bytes.IndexByte(l.end[extra:extra+lineSlack], '\n') + 1)
	}
	rest := append([]byte(l.gap()), l.end...)
	l.end, l.leftOut, l.skipped = nil, 0, false
	if len(rest) == 0 {
		return nil
	}
	_, err := l.out.Write(rest)
	return err
}

// gap returns the line that stands for what was left out, if anything was.
func (l *Log) gap() string {
	if l.leftOut == 0 && !l.skipped {
		return ""
	}
	var lineBreak, atLeast string
	if l.midLine {
		lineBreak = "\n"
	}
	if l.skipped {
		atLeast = "at least "
	}
	return fmt.Sprintf("%s[cperf left out %s%d bytes here, and kept the log's start and end]\n", lineBreak, atLeast, l.leftOut)
}
