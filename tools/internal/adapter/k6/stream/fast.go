package stream

import (
	"bytes"
	"hash/maphash"
	"time"
)

// memory is what the fast path keeps of the block's earlier lines.
type memory struct {
	// name, tagSet and timeText are those of the line before.
	name, tagSet int32
	timeText     []byte
	time         int64
	// secondText and zoneText stood around the fraction of a time in the second
	// that begins at second.
	secondText, zoneText []byte
	second               int64
	// recent holds tag sets by the hash of their text. A slot may be stale.
	recent [256]int32
}

var hashSeed = maphash.MakeSeed()

// parseFast takes a sample from rest, if it is laid out exactly as k6 writes it.
// Any other line is left to encoding/json.
//
// Its speed comes from how much repeats: metrics come in a fixed order, and a
// request's samples share one time and one set of tags. Each part of a line is
// first compared, as bytes, with what was there before, and parsed only if it differs.
func (b *batch) parseFast(rest *cursor) bool {
	c := *rest
	name, ok := b.readOpening(&c)
	if !ok || !c.repeats(b.timeText) && !b.readTime(&c) {
		return false
	}
	value, ok := c.number()
	if !ok || !b.repeatsTagSet(&c, b.tagSet) && !b.readTagSet(&c, name) {
		return false
	}
	// The metric is named once: at the start, or at the end.
	if last := b.tagSets[b.tagSet].name; (name < 0) == (last < 0) {
		return false
	} else if name < 0 {
		name = last
	}
	// Filling the entry in place is quicker than copying one there.
	b.entries = append(b.entries, entry{})
	e := &b.entries[len(b.entries)-1]
	e.time, e.value, e.name, e.tags, e.line = b.time, value, name, b.tagSet, int32(b.lines)
	*rest = c
	return true
}

// readOpening reads up to the time. It returns the metric, or -1 in k6's older layout.
func (b *batch) readOpening(c *cursor) (name int32, ok bool) {
	const point = `"type":"Point","data":{"time":`
	if len(b.names) > 0 {
		if next := b.names[b.name].follower; c.repeats(b.names[next].opening) {
			b.name = next
			return next, true
		}
	}
	start := *c
	if !c.skip(`{"metric":"`) {
		return -1, c.skip("{" + point)
	}
	text, ok := c.stringBody()
	if !ok || !c.skip(","+point) {
		return 0, false
	}
	name = b.nameIndex(text)
	if known := &b.names[name]; known.opening == nil {
		known.opening = bytes.Clone(c.since(start))
	}
	b.names[b.name].follower, b.name = name, name
	return name, true
}

// readTime reads up to the value.
func (b *batch) readTime(c *cursor) bool {
	start := *c
	if c.repeats(b.secondText) {
		if nanoseconds, ok := c.nanoseconds(); ok && c.repeats(b.zoneText) {
			b.time, b.timeText = b.second+nanoseconds, c.since(start)
			return true
		}
		*c = start
	}
	if !c.skip(`"`) {
		return false
	}
	var t time.Time
	if _, ok := c.stringBody(); !ok || t.UnmarshalJSON(c.since(start)) != nil || !c.skip(`,"value":`) {
		return false
	}
	b.time, b.timeText = t.UnixNano(), c.since(start)
	if dot := bytes.IndexByte(b.timeText, '.'); dot >= 0 {
		b.secondText, b.zoneText = b.timeText[:dot+1], bytes.TrimLeft(b.timeText[dot+1:], "0123456789")
		b.second = b.time - int64(t.Nanosecond())
	}
	return true
}

func (b *batch) repeatsTagSet(c *cursor, index int32) bool {
	return int(index) < len(b.tagSets) && c.repeats(b.tagSets[index].text)
}

// readTagSet reads from after the value to after the line's end.
func (b *batch) readTagSet(c *cursor, name int32) bool {
	if name < 0 {
		return b.findTagSet(c)
	}
	usual := b.names[name].tagSet
	if b.repeatsTagSet(c, usual) {
		b.tagSet = usual
		return true
	}
	found := b.findTagSet(c)
	b.names[name].tagSet = b.tagSet
	return found
}

func (b *batch) findTagSet(c *cursor) bool {
	text := (*c)[:bytes.IndexByte(*c, '\n')+1]
	slot := &b.recent[maphash.Bytes(hashSeed, text)%uint64(len(b.recent))]
	if b.repeatsTagSet(c, *slot) {
		b.tagSet = *slot
		return true
	}
	first, rest := len(b.tags), text
	name, ok := b.readEnding(&rest)
	if !ok || len(text) > maxLineBytes/2 {
		b.tags = b.tags[:first]
		return false
	}
	*slot = b.addTagSet(first, text, name)
	b.tagSet, *c = *slot, (*c)[len(text):]
	return true
}

func (b *batch) readEnding(c *cursor) (name int32, ok bool) {
	if !c.skip(`,"tags":`) || !c.skip("null") && !c.object(&b.tags) {
		return 0, false
	}
	if c.skip(`,"metadata":`) {
		// The metadata only borrows the room behind the tags.
		if unused := b.tags; !c.object(&unused) {
			return 0, false
		}
	}
	name = -1
	if c.skip(`},"metric":"`) {
		text, ok := c.stringBody()
		if !ok {
			return 0, false
		}
		name = b.nameIndex(text)
	} else if !c.skip("}") {
		return 0, false
	}
	return name, c.skip("}\n") || c.skip("}\r\n")
}
