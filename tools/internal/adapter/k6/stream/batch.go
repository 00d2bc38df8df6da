package stream

import (
	"bytes"
	"encoding/json"
)

// batch is one worker's block, and the lines parsed from it.
type batch struct {
	text    []byte
	entries []entry
	// declarations holds a record for each entry that declares a metric.
	declarations []*record
	tagSets      []tagSet
	// tags is the room that the tag sets share.
	tags Tags
	// lines counts the lines read, up to and including one with a fault.
	lines int
	fault error
	// endsPartWay is set when the fault is that the block's last line stops short.
	endsPartWay bool

	// The names outlast the block.
	names   []metricName
	indexOf map[string]int32
	memory
}

// entry is a line. It holds no pointer, so the garbage collector passes it by.
type entry struct {
	time       int64
	value      float64
	name, tags int32
	line       int32
}

// declares stands in for the tags of a line that is not a sample.
const declares = -1

type tagSet struct {
	tags Tags
	// text is all of the line that follows the value, if the fast path read it.
	text []byte
	// name is the metric that text names, as in k6's older layout, or else -1.
	name int32
}

type metricName struct {
	name   string
	metric *Metric
	// opening is how a line about this metric begins, up to its time.
	opening []byte
	// follower is the metric of the line that came next the last time.
	follower int32
	// tagSet is that of the metric's last line. It may be stale.
	tagSet int32
}

func (n *metricName) resolve(metrics registry) (metric *Metric, err error) {
	if n.metric == nil {
		n.metric, err = metrics.metric([]byte(n.name))
	}
	return n.metric, err
}

func (b *batch) nameIndex(name []byte) int32 {
	index, known := b.indexOf[string(name)]
	if !known {
		if b.indexOf == nil {
			b.indexOf = map[string]int32{}
		}
		index = int32(len(b.names))
		b.names = append(b.names, metricName{name: string(name)})
		b.indexOf[b.names[index].name] = index
	}
	return index
}

// parse reads the block up to its end or its first fault.
func (b *batch) parse() {
	b.reset()
	for rest := cursor(b.text); len(rest) > 0 && b.fault == nil; {
		b.lines++
		if b.parseFast(&rest) {
			continue
		}
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte("\n"))
		if len(line) > maxLineBytes {
			b.fault = errLineTooLong
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			b.fault = b.parseAny(line)
		}
		switch {
		case b.fault == nil:
		case bytes.Contains(line, []byte("}\r{")):
			b.fault = errBareReturn
		default:
			b.endsPartWay = len(rest) == 0 && len(line) <= maxLineBytes && line[0] == '{' && !json.Valid(line)
		}
	}
}

func (b *batch) reset() {
	b.entries, b.declarations, b.tagSets, b.tags = b.entries[:0], nil, b.tagSets[:0], b.tags[:0]
	b.lines, b.fault, b.endsPartWay = 0, nil, false
	b.memory = memory{name: b.name}
}

// addTagSet makes a set of the tags that were added from index first on.
func (b *batch) addTagSet(first int, text []byte, name int32) int32 {
	b.tagSets = append(b.tagSets, tagSet{tags: b.tags[first:len(b.tags):len(b.tags)], text: text, name: name})
	return int32(len(b.tagSets) - 1)
}
