package k6

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// output takes what one k6 prints, for a launch's Samples and Log.
type output struct {
	stdout, stderr *lineWriter
	errs           errorWatch
	paced          bool
}

// newOutput calls failed when something cannot be kept, as k6 would go on without noticing.
func newOutput(l Launch, index int, logging *sync.Mutex, failed context.CancelCauseFunc) *output {
	o := &output{paced: l.Pacer != nil}
	log := func(lines []byte) error {
		logging.Lock()
		defer logging.Unlock()
		_, _ = o.errs.Write(lines) // it cannot fail
		_, err := l.Log.Write(lines)
		return err
	}
	split := splitSamples(l.Samples[index], o.paced, log)
	o.stderr = &lineWriter{take: log}
	o.stdout = &lineWriter{take: func(lines []byte) error {
		err := split(lines)
		if err != nil {
			failed(err)
		}
		return err
	}}
	return o
}

func (o *output) flush() error { return errors.Join(o.stdout.flush(), o.stderr.flush()) }

func (o *output) exit(code int) Exit {
	exit := Exit{Code: code, Error: o.errs.first, Abort: o.errs.abort, LiveFailed: o.errs.liveFailed}
	if o.paced {
		return pacedExit(exit)
	}
	return exit
}

// lineWriter passes on whole lines, as many at a time as it has.
type lineWriter struct {
	take func(lines []byte) error
	rest []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.rest = append(w.rest, p...)
	if last := bytes.LastIndexByte(p, '\n'); last >= 0 {
		end := len(w.rest) - len(p) + last + 1
		if err := w.take(w.rest[:end]); err != nil {
			return 0, err
		}
		w.rest = append(w.rest[:0], w.rest[end:]...)
	}
	return len(p), nil
}

// flush passes on a last line that has no end.
func (w *lineWriter) flush() error {
	if len(w.rest) == 0 {
		return nil
	}
	_, err := w.Write([]byte("\n"))
	return err
}

// sampleStarts are the ways in which k6's versions begin a line of the JSON stream.
var sampleStarts = [][]byte{[]byte(`{"metric":"`), []byte(`{"type":"Metric"`), []byte(`{"type":"Point"`)}

// splitSamples parts the stream from the summary, which shares standard output
// with it: a container has no third stream to give it.
func splitSamples(samples io.Writer, paced bool, log func(lines []byte) error) func([]byte) error {
	var batch []byte
	return func(lines []byte) error {
		batch = batch[:0]
		for line := range bytes.Lines(lines) {
			if slices.ContainsFunc(sampleStarts, func(start []byte) bool { return bytes.HasPrefix(line, start) }) {
				if paced {
					batch = appendUnpaced(batch, line)
				} else {
					batch = append(batch, line...)
				}
			} else if err := log(line); err != nil {
				return err
			}
		}
		if _, err := samples.Write(batch); err != nil {
			return fmt.Errorf("keep k6's samples: %w", err)
		}
		return nil
	}
}
