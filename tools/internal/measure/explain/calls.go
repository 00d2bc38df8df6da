package explain

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

const (
	// A rise in a count must be unlikely by countAlpha, and come on fewOccasions at
	// least, as one request can make many calls.
	countAlpha   = 1e-3
	fewOccasions = 5
	// A call is slower if its median is slowerFactor times base's, and the quartiles do not overlap.
	slowerFactor = 1.5
	// An endpoint is named if it makes endpointShare of a shape's calls.
	endpointShare = 0.6
)

// callSide is one side's calls of a shape, among all of that side's.
type callSide struct {
	artifact.Call
	among *artifact.Calls
}

type callPair struct{ base, head callSide }

// pairCalls returns every shape of either side. It joins those of a service's replicas.
func pairCalls(base, head *artifact.Calls) (pairs []callPair) {
	if base.Requests == 0 || head.Requests == 0 {
		return nil
	}
	index := map[[2]string]int{}
	for side, calls := range []*artifact.Calls{head, base} {
		for _, c := range calls.Shapes {
			key := [2]string{c.Service, c.Name}
			if _, seen := index[key]; !seen {
				empty := artifact.Call{Service: c.Service, Kind: c.Kind, Name: c.Name}
				index[key], pairs = len(pairs), append(pairs, callPair{callSide{empty, base}, callSide{empty, head}})
			}
			p := &pairs[index[key]]
			[]*callSide{&p.head, &p.base}[side].add(c)
		}
	}
	return pairs
}

func (s *callSide) add(c artifact.Call) {
	if s.Count == 0 {
		s.QuartilesMs, s.ByEndpoint = c.QuartilesMs, map[string]int64{}
	}
	s.Count, s.Occasions, s.TotalMs = s.Count+c.Count, s.Occasions+c.Occasions, s.TotalMs+c.TotalMs
	for endpoint, n := range c.ByEndpoint {
		s.ByEndpoint[endpoint] += n
	}
}

// total sums up the calls to one service, of which there must be some.
func total(pairs []callPair, service string) callPair {
	sum := callPair{callSide{among: pairs[0].base.among}, callSide{among: pairs[0].head.among}}
	for _, p := range pairs {
		if p.head.Service == service {
			sum.base.add(p.base.Call)
			sum.head.add(p.head.Call)
		}
	}
	return sum
}

func (s *callSide) perRequest() float64 { return float64(s.Count) / float64(s.among.Requests) }

func (s *callSide) perRequestOf(endpoint string) float64 {
	return float64(s.ByEndpoint[endpoint]) / float64(max(s.among.Alone[endpoint], 1))
}

func (p *callPair) addedCalls() float64 { return p.head.perRequest() - p.base.perRequest() }

// addedMs is the added wait for each request.
func (p *callPair) addedMs() float64 {
	return p.head.TotalMs/float64(p.head.among.Requests) - p.base.TotalMs/float64(p.base.among.Requests)
}

// moreFrequent compares two rates by the binomial test of their counts (Przyborowski and Wilenski).
func (p *callPair) moreFrequent() bool {
	headShare := float64(p.head.among.Requests) / float64(p.head.among.Requests+p.base.among.Requests)
	chance := distuv.Binomial{N: float64(p.head.Count + p.base.Count), P: headShare}
	return p.head.Occasions >= fewOccasions && chance.Survival(float64(p.head.Count-1)) < countAlpha
}

func (p *callPair) slower() bool {
	before, after := p.base.QuartilesMs, p.head.QuartilesMs
	return min(p.base.Occasions, p.head.Occasions) >= fewOccasions && after[0] > before[2] && after[1] > slowerFactor*before[1]
}

// endpoint returns the one that makes most of the added calls, or of all if none were added, and its calls on each side.
func (p *callPair) endpoint() (name string, base, head float64) {
	more := p.moreFrequent()
	var most, all float64
	for _, endpoint := range slices.Sorted(maps.Keys(p.head.ByEndpoint)) {
		made := float64(p.head.ByEndpoint[endpoint])
		if more {
			made = max(made-p.base.perRequestOf(endpoint)*float64(p.head.among.Alone[endpoint]), 0)
		}
		if all += made; made > most {
			name, most = endpoint, made
		}
	}
	if most == 0 || most < endpointShare*all || p.base.among.Alone[name] == 0 {
		return "", 0, 0
	}
	return name, p.base.perRequestOf(name), p.head.perRequestOf(name)
}

// MostCalls returns the calls to a service for each request, of the endpoint that
// makes most, or nil if they were not counted. Opening a connection is no call.
func MostCalls(calls *artifact.Calls, service string) *float64 {
	most, _ := mostOf(calls, func(c artifact.Call) bool { return c.Service == service && c.Name != artifact.CallConnection })
	return most
}

// MostQueries is MostCalls for the SQL queries to all services, and names the endpoint if it is
// known. It is also nil if none were seen beside traffic that could not be read, as TLS cannot.
func MostQueries(calls *artifact.Calls) (*float64, string) {
	most, endpoint := mostOf(calls, func(c artifact.Call) bool { return c.Kind == artifact.KindQuery })
	if most != nil && *most == 0 && slices.ContainsFunc(calls.Shapes, func(c artifact.Call) bool { return c.Name == artifact.CallUnread }) {
		return nil, ""
	}
	return most, endpoint
}

func mostOf(calls *artifact.Calls, counts func(artifact.Call) bool) (perRequest *float64, endpoint string) {
	if calls == nil || calls.Requests == 0 {
		return nil, ""
	}
	sum := callSide{among: calls}
	for _, c := range calls.Shapes {
		if counts(c) {
			sum.add(c)
		}
	}
	most := sum.perRequest()
	for _, name := range slices.Sorted(maps.Keys(sum.ByEndpoint)) {
		if own := sum.perRequestOf(name); own >= most {
			most, endpoint = own, name
		}
	}
	return &most, endpoint
}
