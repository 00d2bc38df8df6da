package calls

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/sketch"
)

const (
	mostShapes    = 500
	mostEndpoints = 200
)

// call is a kind and a name, as artifact.Call has them.
type call struct{ kind, name string }

type shapeKey struct {
	peer netip.Addr
	call
}

type shape struct {
	artifact.Call
	times sketch.Sketch
	// lastRequest is the number of requests that had come in at its latest call.
	lastRequest int64
}

// request is one that the watched service is serving. Its endpoint is "" unless it is plain HTTP.
type request struct {
	endpoint   string
	overlapped bool
	made       map[*shape]int64
}

type tally struct {
	shapes   map[shapeKey]*shape
	alone    map[string]int64
	requests int64
}

func newTally() *tally { return &tally{shapes: map[shapeKey]*shape{}, alone: map[string]int64{}} }

func (t *tally) count(peer netip.Addr, c call, during *request) *shape {
	key := shapeKey{peer, c}
	if t.shapes[key] == nil && len(t.shapes) >= mostShapes {
		if key.call = (call{artifact.KindCall, artifact.CallOther}); len(t.shapes) >= 2*mostShapes {
			key.peer = netip.Addr{}
		}
	}
	s := t.shapes[key]
	if s == nil {
		s = &shape{Call: artifact.Call{Service: key.peer.String(), Kind: key.kind, Name: key.name, ByEndpoint: map[string]int64{}}, lastRequest: -1}
		t.shapes[key] = s
	}
	if s.Count++; s.lastRequest != t.requests {
		s.Occasions, s.lastRequest = s.Occasions+1, t.requests
	}
	if during != nil {
		if during.made == nil {
			during.made = map[*shape]int64{}
		}
		during.made[s]++
	}
	return s
}

func (s *shape) took(d time.Duration, packets, bytes int64) {
	ms := float64(d) / float64(time.Millisecond)
	s.times.Add(ms)
	s.TotalMs, s.Packets, s.Bytes = s.TotalMs+ms, s.Packets+packets, s.Bytes+bytes
}

// served ties a request's calls to its endpoint, if no other request can have made them.
func (t *tally) served(r *request) {
	if r == nil || r.overlapped || r.endpoint == "" || t.alone[r.endpoint] == 0 && len(t.alone) >= mostEndpoints {
		return
	}
	t.alone[r.endpoint]++
	for s, n := range r.made {
		s.ByEndpoint[r.endpoint] += n
	}
}

func (t *tally) describe() artifact.Calls {
	calls := artifact.Calls{Alone: t.alone, Shapes: []artifact.Call{}}
	for s := range maps.Values(t.shapes) {
		if s.times.Count() > 0 {
			s.QuartilesMs = [3]float64(s.times.Quantiles(0.25, 0.5, 0.75))
		}
		calls.Shapes = append(calls.Shapes, s.Call)
	}
	slices.SortFunc(calls.Shapes, func(a, b artifact.Call) int {
		return cmp.Or(cmp.Compare(b.TotalMs, a.TotalMs), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Service, b.Service))
	})
	return calls
}
