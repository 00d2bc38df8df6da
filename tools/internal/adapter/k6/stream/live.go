package stream

import "bytes"

// Live reads a JSON stream while k6 writes it.
type Live struct {
	stream jsonStream
	batch  batch
	// rest is the beginning of a line that the last write did not end.
	rest []byte
}

// NewLive returns a writer that delivers each sample once its line is complete.
func NewLive(deliver func(*Sample)) *Live {
	return &Live{stream: jsonStream{deliver: deliver, metrics: registry{}}}
}

// Write never fails. It passes over what it cannot read, which whoever reads the
// whole stream later will report.
func (l *Live) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		l.batch.text = append(append(l.batch.text[:0], l.rest...), p[:end]...)
		l.batch.parse()
		_ = l.stream.take(&l.batch, nil)
		l.rest, l.stream.unfinished = l.rest[:0], nil
	}
	if len(l.rest) <= maxLineBytes {
		l.rest = append(l.rest, p[end:]...)
	}
	return len(p), nil
}
