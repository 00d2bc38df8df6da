package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	listedNames  = 100
	trackedNames = 512
	maxNameBytes = 500
	otherName    = "other"
)

// busiest keeps a T for each of the heaviest names, however many there are. When
// it is full, the lighter half is dropped. A newcomer starts from the weight of
// the heaviest name ever dropped, which is the most that it can have had before,
// so a name that turns busy late still earns its place (lossy counting).
type busiest[T any] struct {
	entries map[string]*ranked[T]
	floor   int64
	// dropped, if set, takes what leaves the table.
	dropped func(*T)
}

type ranked[T any] struct {
	name   string
	weight int64
	value  T
	// gone is set once the entry has left the table.
	gone bool
}

// get returns a name's entry, for which others may have to go.
func (b *busiest[T]) get(name []byte) *ranked[T] {
	name = name[:min(len(name), maxNameBytes)]
	if entry := b.entries[string(name)]; entry != nil {
		return entry
	}
	if b.entries == nil {
		b.entries = map[string]*ranked[T]{}
	}
	if len(b.entries) == trackedNames {
		for _, entry := range b.sorted(func(e *ranked[T]) int64 { return e.weight })[trackedNames/2:] {
			b.floor = max(b.floor, entry.weight)
			delete(b.entries, entry.name)
			entry.gone = true
			if b.dropped != nil {
				b.dropped(&entry.value)
			}
		}
	}
	entry := &ranked[T]{name: string(name), weight: b.floor}
	b.entries[entry.name] = entry
	return entry
}

// sorted returns the entries from the largest down.
func (b *busiest[T]) sorted(size func(*ranked[T]) int64) []*ranked[T] {
	return slices.SortedFunc(maps.Values(b.entries), func(x, y *ranked[T]) int {
		if order := cmp.Compare(size(y), size(x)); order != 0 {
			return order
		}
		return strings.Compare(x.name, y.name)
	})
}

// requestNames breaks traffic down by name. Every request is in a name or in other.
type requestNames struct {
	busiest[traffic]
	other traffic
}

func newRequestNames() *requestNames {
	n := &requestNames{}
	n.dropped = n.other.merge
	return n
}

// busiestFirst also fixes the order of sums, and so their last bits.
func (n *requestNames) busiestFirst() []*ranked[traffic] {
	return n.sorted(func(e *ranked[traffic]) int64 { return e.value.requests })
}

func (n *requestNames) total() (all traffic) {
	all.merge(&n.other)
	for _, entry := range n.busiestFirst() {
		all.merge(&entry.value)
	}
	return all
}

// describe lists the names, each under the one that folded gives it, if any.
func (n *requestNames) describe(folded map[string]string) []artifact.RequestName {
	joined := newRequestNames()
	for _, entry := range n.busiestFirst() {
		joined.get([]byte(cmp.Or(folded[entry.name], entry.name))).value.merge(&entry.value)
	}
	var names []artifact.RequestName
	list := func(name string, t *traffic) {
		all := t.all()
		names = append(names, artifact.RequestName{
			Name: strings.ToValidUTF8(name, ""), Requests: t.requests, SuccessRate: t.successRate(),
			TTFB: latencyStats(&all.ttfb), Duration: latencyStats(&all.duration), Statuses: t.statuses,
		})
	}
	var other traffic
	other.merge(&n.other)
	for _, entry := range joined.busiestFirst() {
		if len(names) == listedNames || entry.name == otherName || entry.name == "" {
			other.merge(&entry.value)
		} else {
			list(entry.name, &entry.value)
		}
	}
	if other.requests > 0 {
		list(otherName, &other)
	}
	return names
}

// checkTally counts checks, in all and by name.
type checkTally struct {
	passes, fails int64
	names         busiest[artifact.Check]
}

func (c *checkTally) add(name []byte, passes, fails int64) {
	// A check that fails must keep its place among ones that only pass.
	const failWeight = 1 << 24
	entry := c.names.get(name)
	entry.weight += passes + fails*failWeight
	entry.value.Passes += passes
	entry.value.Fails += fails
	c.passes, c.fails = c.passes+passes, c.fails+fails
}

func (c *checkTally) describe() *artifact.Checks {
	if c.passes+c.fails == 0 {
		return nil
	}
	all := &artifact.Checks{Passes: c.passes, Fails: c.fails}
	for _, entry := range c.names.sorted(func(e *ranked[artifact.Check]) int64 { return e.value.Fails }) {
		if check := entry.value; check.Fails > 0 && len(all.Failing) < listedNames {
			check.Name = strings.ToValidUTF8(entry.name, "")
			all.Failing = append(all.Failing, check)
		}
	}
	return all
}
