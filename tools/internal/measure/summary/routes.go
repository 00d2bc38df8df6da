package summary

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// contractRoute gathers the requests that match one route of a performance contract.
type contractRoute struct {
	artifact.ContractRoute
	pattern *regexp.Regexp
	// fixed counts the characters that are no parameter.
	fixed   int
	traffic traffic
}

var (
	parameter = regexp.MustCompile(`\{[^{}]*\}|^:\w+|\*`)
	// restOfPath is a parameter that may hold slashes.
	restOfPath = regexp.MustCompile(`^(\*+\w*|\{\*+\w*\}|\{\w+(\.\.\.|=\*\*)\})$`)
)

func newContractRoutes(contract *artifact.Contract) (routes []*contractRoute) {
	if contract == nil {
		return nil
	}
	for _, limits := range contract.Routes {
		r := &contractRoute{ContractRoute: limits}
		path, _, _ := strings.Cut(limits.Route, "?")
		segments := strings.Split(strings.TrimRight(path, "/"), "/")
		for i, segment := range segments {
			literals := parameter.Split(segment, -1)
			for j, literal := range literals {
				r.fixed, literals[j] = r.fixed+len(literal), regexp.QuoteMeta(literal)
			}
			// A request's name has its ids folded, and with them any literal that looks like one.
			folded := foldSegment(segment)
			if len(literals) > 1 {
				folded = anyID
			}
			if segments[i] = "(?:" + strings.Join(literals, "[^/]+") + "|" + regexp.QuoteMeta(folded) + ")"; restOfPath.MatchString(segment) {
				segments[i], r.fixed = ".+", r.fixed-len(strings.Join(literals, ""))-1
			}
		}
		r.pattern = regexp.MustCompile("^" + strings.Join(segments, "/") + "/?$")
		routes = append(routes, r)
	}
	return routes
}

// routesOf returns the most specific route that a request matches, once for each category that lists it.
func routesOf(all []*contractRoute, r *reading) (matched []*contractRoute) {
	name, _, _ := strings.Cut(r.requestName(http), "?")
	method, path, found := strings.Cut(name, " ")
	if !found {
		method, path = string(r.Tags.Get("method")), name // a name tag that is only a path
	}
	// Names leave out the path of BASE_URL, which a route may have.
	var prefix string
	if base := urlParts.FindStringSubmatch(r.baseURL); base != nil {
		prefix = base[3]
	}
	for _, route := range all {
		switch {
		case !route.pattern.MatchString(method+" "+path) && !route.pattern.MatchString(method+" "+prefix+path):
		case len(matched) == 0 || route.fixed > matched[0].fixed:
			matched = []*contractRoute{route}
		case route.fixed == matched[0].fixed:
			matched = append(matched, route)
		}
	}
	return matched
}

// addToRoutes takes a measured sample of an HTTP request.
func (p *pool) addToRoutes(r *reading, kind sampleKind) {
	if !r.routed {
		r.routes, r.routed = routesOf(p.contractRoutes, r), true
	}
	for _, route := range r.routes {
		route.traffic.count(r, http, kind)
		route.traffic.time(r, http, kind)
	}
	if slices.ContainsFunc(r.routes, func(route *contractRoute) bool { return route.ErrorRate != nil }) {
		p.errorsLimited.count(r, http, kind)
	}
}

// judgeRoutes applies a contract's limits to the routes that the test called.
func (p *pool) judgeRoutes(test *artifact.Test) {
	var rare []string
	for _, route := range p.contractRoutes {
		t := &route.traffic
		if t.requests == 0 {
			continue
		}
		if test.RouteRequests == nil {
			test.RouteRequests = map[string]int64{}
		}
		test.RouteRequests[route.Route] = t.requests
		limit := func(metric, stat string, limit, value *float64) {
			if limit != nil {
				e := threshold.Expression{Stat: stat, Operator: "<=", Limit: *limit}
				test.Thresholds = append(test.Thresholds, rule(metric+"{route:"+route.Route+"}", e, value, p.test.Policy.Limits.Contract.File))
			}
		}
		// A rare route may have had only requests in bursts, which are not timed.
		if durations := &t.all().duration; durations.Count() > 0 {
			stats := cmp.Or(latencyStats(durations), &artifact.Stats{})
			limit(httpDuration, "p(95)", route.P95Ms, stats.P95)
			limit(httpDuration, "p(99)", route.P99Ms, stats.P99)
		}
		failed, total := t.failures()
		limit(httpFailed, "rate", route.ErrorRate, figure(float64(failed)/float64(total)))
		if n := t.all().duration.Count(); route.P99Ms != nil && n < 100 || route.P95Ms != nil && n < 20 {
			rare = append(rare, fmt.Sprintf("%s (%.0f)", route.Route, n))
		}
	}
	if len(rare) > 0 {
		test.Warnings = append(test.Warnings, "too few requests were timed for the contract's percentiles, which are then about the slowest one: "+strings.Join(rare, ", "))
	}
}
