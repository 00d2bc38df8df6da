package calls

import (
	"net/netip"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// These bound the memory, whatever the traffic.
const (
	mostConnections = 1024
	largestTurn     = 128 << 10
)

// tracker cuts each connection into turns: what the client sends, and then the
// server's answer. So it can begin on a connection that is already open.
type tracker struct {
	local       map[netip.Addr]bool
	listening   map[uint16]bool
	connections map[[2]netip.AddrPort]*connection
	// open holds the requests to this service that have no answer yet.
	open map[*connection]*request
	*tally
}

type connection struct {
	peer    netip.Addr
	inbound bool
	// next is the sequence number that the client goes on with, or 0 before it has sent.
	next     uint32
	prepared statements
	turn
}

type turn struct {
	// sent is what the client has sent. spoiled is true if that is not all of it.
	sent    []byte
	spoiled bool
	// asked and answered are the times of each side's last packet.
	asked, answered time.Time
	packets, bytes  int64
	// shapes is set at the answer's first packet. during is the only request that was open, if one was.
	shapes []*shape
	during *request
}

func newTracker(local map[netip.Addr]bool, listening map[uint16]bool) *tracker {
	return &tracker{local: local, listening: listening, connections: map[[2]netip.AddrPort]*connection{}, open: map[*connection]*request{}, tally: newTally()}
}

func (t *tracker) add(s segment) {
	here, there := s.from, s.to
	if !t.local[here.Addr()] {
		here, there = there, here
	}
	key := [2]netip.AddrPort{here, there}
	c := t.connections[key]
	if c == nil || s.opens {
		if !t.local[here.Addr()] || len(s.payload) == 0 && !s.opens || c == nil && len(t.connections) >= mostConnections {
			return
		}
		t.close(c)
		c = &connection{peer: there.Addr(), inbound: t.listening[here.Port()]}
		t.connections[key] = c
	}
	switch fromClient := (s.from == here) != c.inbound; {
	case s.opens && !c.inbound:
		t.count(c.peer, call{artifact.KindCall, artifact.CallConnection}, t.onlyRequest())
	case len(s.payload) == 0:
	case fromClient:
		t.ask(c, s)
	default:
		t.answer(c, s)
	}
	if s.closes {
		t.close(c)
		delete(t.connections, key)
	}
}

func (t *tracker) ask(c *connection, s segment) {
	gap := int32(s.seq - c.next)
	if c.next != 0 && gap < 0 {
		return // sent again
	}
	if !c.answered.IsZero() {
		t.endTurn(c)
	}
	if c.asked.IsZero() && c.inbound {
		t.begin(c, s.payload)
	} else if c.asked.IsZero() {
		c.during = t.onlyRequest()
	}
	c.spoiled = c.spoiled || c.next != 0 && gap > 0 || len(c.sent)+len(s.payload) > largestTurn
	if !c.inbound && (!c.spoiled || len(c.sent) == 0) {
		c.sent = append(c.sent, s.payload...)
	}
	c.next, c.asked, c.packets, c.bytes = s.seq+uint32(len(s.payload)), s.at, c.packets+1, c.bytes+int64(len(s.payload))
}

func (t *tracker) answer(c *connection, s segment) {
	switch {
	case c.asked.IsZero():
		return // a greeting, or the rest of a turn that began before the count
	case !c.answered.IsZero():
	case c.inbound:
		t.served(t.open[c])
		delete(t.open, c)
	default:
		for _, call := range read(c.sent, !c.spoiled, s.payload, &c.prepared) {
			c.shapes = append(c.shapes, t.count(c.peer, call, c.during))
		}
	}
	c.sent, c.answered, c.packets, c.bytes = nil, s.at, c.packets+1, c.bytes+int64(len(s.payload))
}

// endTurn shares a turn's time and size among its calls.
func (t *tracker) endTurn(c *connection) {
	n := int64(len(c.shapes))
	for _, s := range c.shapes {
		s.took(max(c.answered.Sub(c.asked), 0)/time.Duration(n), c.packets/n, c.bytes/n)
	}
	c.turn = turn{}
}

func (t *tracker) close(c *connection) {
	if c != nil {
		t.endTurn(c)
		delete(t.open, c)
	}
}

func (t *tracker) begin(c *connection, payload []byte) {
	t.requests++
	name, _ := httpRoute(payload)
	r := &request{endpoint: name, overlapped: len(t.open) > 0}
	for _, other := range t.open {
		other.overlapped = true
	}
	t.open[c] = r
}

func (t *tracker) onlyRequest() *request {
	for _, r := range t.open {
		if !r.overlapped {
			return r
		}
	}
	return nil
}

// forget keeps only the connections, with their prepared statements.
func (t *tracker) forget() {
	t.tally = newTally()
	clear(t.open)
}

func (t *tracker) finish() artifact.Calls {
	for _, c := range t.connections {
		t.endTurn(c)
	}
	return t.describe()
}
