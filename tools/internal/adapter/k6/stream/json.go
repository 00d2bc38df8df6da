package stream

import (
	"errors"
	"io"
	"runtime"
	"sync"
)

// maxWorkers is where the parts that take turns, reading and delivery, set the pace.
const maxWorkers = 4

// jsonStream spreads parsing over the cores. Each worker reads a block in its
// turn, parses it while the others go on, and delivers it in its turn. So samples
// arrive one at a time and in the file's order, and no block changes cores.
type jsonStream struct {
	reading sync.Mutex
	blocks  blockReader
	ended   bool
	// last is closed when the block that was read last has been delivered.
	last chan struct{}

	// What follows belongs to the worker whose turn it is to deliver.
	deliver func(*Sample)
	metrics registry
	sample  Sample
	// lines and tagSets count those of the earlier blocks.
	lines, tagSets int
	// unfinished is the fault of a line that is merely cut off if nothing follows it.
	unfinished error
	err        error
}

func readJSON(r io.Reader, blockSize int, deliver func(*Sample)) error {
	s := &jsonStream{blocks: blockReader{Reader: r, size: blockSize}, last: make(chan struct{}), deliver: deliver, metrics: registry{}}
	close(s.last)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(s.work)
	}
	workers.Wait()
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *jsonStream) work() {
	var b batch
	for {
		s.reading.Lock()
		if s.ended {
			s.reading.Unlock()
			return
		}
		var readErr error
		b.text, readErr = s.blocks.next(b.text)
		turn, done := s.last, make(chan struct{})
		s.last, s.ended = done, readErr != nil
		s.reading.Unlock()

		b.parse()

		<-turn
		if s.err == nil {
			s.err = s.take(&b, readErr)
		}
		stop := s.err != nil
		close(done)
		if stop {
			return
		}
	}
}

// take delivers a batch, and returns what ends the stream there, if anything does.
func (s *jsonStream) take(b *batch, readErr error) error {
	if s.unfinished != nil && len(b.text) > 0 {
		return s.unfinished
	}
	for i := range b.entries {
		e := &b.entries[i]
		metric, err := b.names[e.name].resolve(s.metrics)
		if err == nil && e.tags == declares {
			err, b.declarations = b.declarations[0].declare(metric), b.declarations[1:]
		} else if err == nil {
			sample := &s.sample
			sample.Metric, sample.Time, sample.Value = metric, e.time, e.value
			if number := s.tagSets + 1 + int(e.tags); number != sample.TagSet {
				sample.Tags, sample.TagSet = b.tagSets[e.tags].tags, number
			}
			s.deliver(sample)
		}
		if err != nil {
			return &LineError{Line: s.lines + int(e.line), Cause: err.Error()}
		}
	}
	s.lines, s.tagSets = s.lines+b.lines, s.tagSets+len(b.tagSets)
	if b.fault != nil {
		s.unfinished = &LineError{Line: s.lines, Cause: b.fault.Error()}
		if !b.endsPartWay {
			return s.unfinished
		}
	}
	switch {
	case errors.Is(readErr, errLineTooLong):
		return &LineError{Line: s.lines, Cause: readErr.Error()}
	case errors.Is(readErr, io.EOF) && s.unfinished != nil:
		return ErrCutOff
	}
	return readError(readErr)
}
