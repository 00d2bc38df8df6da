package stream

import (
	"bytes"
	"io"
	"slices"
)

// blockBytes is large enough that workers seldom wait for each other, and small
// enough to stay in the processor's cache from its reading to its delivery.
const blockBytes = 1 << 20

// blockReader cuts a text into blocks of whole lines.
type blockReader struct {
	io.Reader
	size int
	// rest is the beginning of a line that the last block did not end.
	rest []byte
}

// next returns the next block, in the room of an earlier one. The last block
// comes with an error, which is io.EOF at the proper end.
func (b *blockReader) next(block []byte) ([]byte, error) {
	block = append(block[:0], b.rest...)
	for len(block) <= maxLineBytes {
		start, end := len(block), len(block)+b.size
		for block = slices.Grow(block, b.size); len(block) < end; {
			n, err := b.Read(block[len(block):end])
			if block = block[:len(block)+n]; err != nil {
				return block, err
			}
		}
		if i := bytes.LastIndexByte(block[start:], '\n'); i >= 0 {
			b.rest = append(b.rest[:0], block[start+i+1:]...)
			return block[:start+i+1], nil
		}
	}
	return block, errLineTooLong
}
