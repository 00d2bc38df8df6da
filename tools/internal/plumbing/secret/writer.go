package secret

import (
	"io"
	"sync"
)

// Writer returns a writer that masks what passes through it to w, however the
// text is split into writes. It holds back only what may be the start of a
// secret. Close writes that out, and does not close w.
func (s *Set) Writer(w io.Writer) io.WriteCloser {
	return &writer{set: s, out: w}
}

type writer struct {
	set *Set
	out io.Writer

	mu sync.Mutex
	// text[:done] was written already, and is kept as context for the rest.
	text   []byte
	done   int
	masked []byte
}

func (w *writer) Write(p []byte) (int, error) {
	if err := w.pass(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Close() error { return w.pass(nil, true) }

func (w *writer) pass(p []byte, final bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	w.masked, w.done = w.set.matcher.Load().mask(w.masked[:0], w.text, w.done, final)
	if spent := w.done - lookBehind; spent > 0 {
		w.text, w.done = append(w.text[:0], w.text[spent:]...), lookBehind
	}
	if len(w.masked) == 0 {
		return nil
	}
	_, err := w.out.Write(w.masked)
	return err
}
