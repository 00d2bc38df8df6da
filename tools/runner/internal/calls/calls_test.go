package calls

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

var app, db = netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("10.0.0.3")

// A wire plays packets to a tracker, a millisecond apart.
type wire struct {
	*tracker
	now time.Time
	seq map[netip.AddrPort]uint32
}

func newWire() *wire {
	return &wire{newTracker(map[netip.Addr]bool{app: true}, map[uint16]bool{8000: true}), time.Unix(1, 0), map[netip.AddrPort]uint32{}}
}

func (w *wire) send(from, to netip.AddrPort, payload string) {
	w.now = w.now.Add(time.Millisecond)
	w.add(segment{from: from, to: to, at: w.now, seq: 1 + w.seq[from], payload: []byte(payload)})
	w.seq[from] += uint32(len(payload))
}

// call sends its parts to the database, which answers.
func (w *wire) call(answer string, parts ...string) {
	for _, part := range parts {
		w.send(netip.AddrPortFrom(app, 40000), netip.AddrPortFrom(db, 5432), part)
	}
	w.send(netip.AddrPortFrom(db, 5432), netip.AddrPortFrom(app, 40000), answer)
}

func (w *wire) serve(port uint16, path string, work func()) {
	user, server := netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), port), netip.AddrPortFrom(app, 8000)
	w.send(user, server, "GET "+path+" HTTP/1.1\r\nAuthorization: hunter\r\n\r\n")
	work()
	w.send(server, user, "HTTP/1.1 200 OK\r\n\r\n")
}

func (w *wire) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, shape := range w.finish().Shapes {
		counts[shape.Name] = shape.Count
	}
	return counts
}

func pg(kind string, fields ...string) string {
	body := strings.Join(fields, "\x00") + "\x00"
	return kind + string(binary.BigEndian.AppendUint32(nil, uint32(len(body)+4))) + body
}

func my(body string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body
}

func TestOnlyShapesAreKept(t *testing.T) {
	for sent, want := range map[string]string{
		pg("Q", `SELECT "a"."id" FROM "a" WHERE "a"."pw" = 'hunter' AND n IN (1, 2, 3) /* hunter */`):     "SELECT a.id FROM a WHERE a.pw = ? AND n IN (?)",
		pg("Q", `UPDATE u SET a = 'x\', b = 'hunter', c = E'\' hunter', d = $t$ hunter $t$ -- hunter`):    "UPDATE u SET a = ?, b = ?, c = E ?, d = ?",
		pg("Q", `INSERT INTO t VALUES (1, 'hunter'), (2, 'it''s hunter')`):                                "INSERT INTO t VALUES (?)",
		pg("Q", `SELECT id, title, subtitle, author_id, price, pages, year FROM books WHERE a = 'hunter`): "SELECT … FROM books WHERE a = ?",
		pg("P", "", "SELECT 1 FROM t WHERE a = $1") + pg("B", "", "", "hunter") + pg("E", "") + pg("S"):   "SELECT ? FROM t WHERE a = ?",
		pg("B", "", "unknown", "hunter"):                                               artifact.CallPrepared,
		my("\x03SELECT a FROM `t` WHERE b = \"hunter\" OR b = 'x\\' hunter' # hunter"): "SELECT a FROM t WHERE b = ? OR b = ?",
		my("\x03\x00\x01COMMIT"):                                                       "COMMIT",
		my("\x03\x01\x01\x00\x01hunter COMMIT"):                                        artifact.CallOther,
		"*2\r\n$3\r\nget\r\n$6\r\nhunter\r\n":                                          "GET",
		"POST /users/7/login?pw=hunter HTTP/1.1\r\nX-Key: hunter\r\n\r\nhunter":        "POST /users/{id}/login",
		"\x17\x03\x03\x00\x06hunter":                                                   artifact.CallUnread,
		pg("Q", "SELECT 'hunter'")[3:]:                                                 artifact.CallUnread,
	} {
		w := newWire()
		w.call("ok", sent)
		if diff := cmp.Diff(map[string]int64{want: 1}, w.counts()); diff != "" {
			t.Errorf("%q:\n%s", sent, diff)
		}
	}
}

func TestAPreparedStatementIsKnownOnLaterTurns(t *testing.T) {
	w := newWire()
	w.call("ok", pg("p", "hunter"))
	w.call("ok", pg("P", "s1", "SELECT a FROM pg WHERE id = $1")+pg("S"))
	w.call(my("\x00\x07\x00\x00\x00"), my("\x16SELECT a FROM my WHERE id = ?"))
	w.forget()
	for range 3 {
		w.call("ok", pg("B", "", "s1")+pg("E", "")+pg("B", "", "s1")+pg("E", ""))
		w.call("ok", my("\x17\x07\x00\x00\x00hunter"))
	}
	if diff := cmp.Diff(map[string]int64{"SELECT a FROM pg WHERE id = ?": 6, "SELECT a FROM my WHERE id = ?": 3}, w.counts()); diff != "" {
		t.Error(diff)
	}
}

func TestCallsAreTiedToARequestThatWasAlone(t *testing.T) {
	w := newWire()
	twice := func() {
		w.call("ok", pg("Q", "COMMIT"))
		w.call("ok", pg("Q", "COMMIT"))
	}
	w.serve(1, "/books/1?page=2", twice)
	w.serve(1, "/books/2", func() { twice(); w.serve(2, "/authors", twice) })
	calls := w.finish()
	got := calls.Shapes[0]
	if got.Count != 6 || got.Occasions != 3 || got.TotalMs != 6 || got.Packets != 12 || fmt.Sprint(calls.Alone, got.ByEndpoint) != "map[GET /books/{id}:1] map[GET /books/{id}:2]" {
		t.Errorf("%+v", calls)
	}
}

func TestNeitherALiteralNorItsPacketsChangeTheShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		literal := strings.ReplaceAll(rapid.StringMatching(`[ -~\n]*`).Draw(t, "literal"), "'", "''")
		sent := pg("Q", "SELECT a FROM t WHERE b = '"+literal+"' AND c = 'hunter'")
		cut := rapid.IntRange(1, len(sent)-1).Draw(t, "cut")
		w := newWire()
		w.call("ok", sent[:cut], sent[cut:])
		if diff := cmp.Diff(map[string]int64{"SELECT a FROM t WHERE b = ? AND c = ?": 1}, w.counts()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	w := newWire()
	for i := range 3 * mostShapes {
		name := strings.Map(func(digit rune) rune { return digit + 'a' - '0' }, fmt.Sprint(i))
		w.call("ok", pg("P", name, "SELECT a FROM t"+name)+pg("B", "", name))
		w.send(netip.AddrPortFrom(app, uint16(10000+i)), netip.AddrPortFrom(db, 1), "x")
	}
	for range 100 {
		w.send(netip.AddrPortFrom(app, 10000), netip.AddrPortFrom(db, 1), strings.Repeat("x", 60000))
	}
	for _, c := range w.connections {
		if len(c.sent) > largestTurn || len(c.prepared) > mostPrepared {
			t.Fatalf("a connection holds %d bytes and %d statements", len(c.sent), len(c.prepared))
		}
	}
	if counts := w.counts(); len(w.connections) > mostConnections || len(counts) != mostShapes+1 || counts[artifact.CallOther] != 2*mostShapes {
		t.Errorf("%d connections, %d shapes and %d other calls", len(w.connections), len(counts), counts[artifact.CallOther])
	}
}

func FuzzAnyTrafficGivesAReport(f *testing.F) {
	for _, seed := range []string{pg("Q", "SELECT 1"), pg("P", "a", "b") + pg("B", "", "a"), my("\x16SELECT ?"), "*1\r\n$4\r\nPING\r\n", "GET / HTTP/1.1"} {
		f.Add(seed, my("\x00\x07\x00\x00\x00"))
	}
	f.Fuzz(func(t *testing.T, sent, answer string) {
		w := newWire()
		w.call(answer, sent)
		newDecoder()([]byte(sent), w.now)
		calls := w.finish()
		if _, err := json.Marshal(calls); err != nil {
			t.Fatal(err)
		}
		for _, shape := range calls.Shapes {
			if shape.Name == "" || len(shape.Name) > longestStatement+len("…") {
				t.Fatalf("the name %q", shape.Name)
			}
		}
	})
}
