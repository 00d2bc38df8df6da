package summary

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestARequestBelongsToItsMostSpecificRoute(t *testing.T) {
	t.Parallel()
	contract := &artifact.Contract{}
	for _, route := range []string{
		"GET /", "GET /books/{book}", "GET /books/search", "POST /books/", "GET /users/:name/keys", "GET /reports/2024",
		"GET /files/*path", "GET /files/index", "GET /{repo}.git/info/refs?service=git-upload-pack", "GET /api/v1/orders/{id}", "GET /a+b(c",
	} {
		contract.Routes = append(contract.Routes, artifact.ContractRoute{Route: route})
	}
	for request, want := range map[string]string{
		"GET $/":                        "GET /",
		"GET $/books/7?page=2":          "GET /books/{book}",
		"GET $/books/dune":              "GET /books/{book}",
		"GET $/books/search?q=dune":     "GET /books/search",
		"GET $/books/7/reviews":         "",
		"DELETE $/books/7":              "",
		"POST $/books":                  "POST /books/",
		"GET $/users/ada/keys/":         "GET /users/:name/keys",
		"GET $/reports/2024":            "GET /reports/2024",
		"GET $/files/a/b.txt":           "GET /files/*path",
		"GET $/files/index":             "GET /files/index",
		"GET $/shop2.git/info/refs":     "GET /{repo}.git/info/refs?service=git-upload-pack",
		"GET $/orders/5":                "GET /api/v1/orders/{id}",
		"GET $/a+b(c":                   "GET /a+b(c",
		"GET http://other.test/books/7": "",
		"GET /books/:id":                "GET /books/{book}",
		"GET GET /books/{id}":           "GET /books/{book}",
		"GET a book":                    "",
	} {
		f := newFixture(t, arrivals(100, time.Second))
		f.test.Policy.Limits.Contract = contract
		method, name, _ := strings.Cut(strings.ReplaceAll(request, "$", baseURL+"/api/v1"), " ")
		f.launch(new(samples).steady(0, 3, 0.01, 5, 0, "method="+method, "name="+name)).BaseURL = baseURL + "/api/v1"
		if got := f.head().RouteRequests; strings.Join(slices.Collect(maps.Keys(got)), ", ") != want || want != "" && got[want] != 3 {
			t.Errorf("%s matches %v, want %q", request, got, want)
		}
	}
}

func TestEachRouteKeepsItsOwnLimits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, arrivals(100, 4*time.Second))
	f.test.Policy.Limits.Contract = &artifact.Contract{File: "performance.yaml", Routes: []artifact.ContractRoute{
		{Route: "GET /books/{slug}", P95Ms: new(10.0), P99Ms: new(50.0), ErrorRate: new(0.001)},
		{Route: "POST /cart", P99Ms: new(50.0), ErrorRate: new(0.25)},
		{Route: "GET /unused", P95Ms: new(1.0)},
	}}
	of := func(method, path string) []string { return []string{"method=" + method, "name=" + baseURL + path} }
	// The slow book has a name of its own, and is 3% of its route.
	s := new(samples).steady(0, 194, 0.01, 5, 0, of("GET", "/books/dune")...).steady(2, 6, 0.01, 80, 0, of("GET", "/books/emma")...)
	s.steady(2.2, 40, 0.01, 5, 0, of("POST", "/cart")...).steady(2.6, 10, 0.01, 5, 0, append(of("POST", "/cart"), failing)...)
	f.launch(s.steady(3, 50, 0.01, 5, 0, of("GET", "/health")...))

	head := f.head()
	wantOutcomes(t, head, false,
		"http_req_duration{route:GET /books/{slug}} p(95)<=10 performance.yaml: held",
		"http_req_duration{route:GET /books/{slug}} p(99)<=50 performance.yaml: broken",
		"http_req_failed{route:GET /books/{slug}} rate<=0.001 performance.yaml: held",
		"http_req_duration{route:POST /cart} p(99)<=50 performance.yaml: held",
		"http_req_failed{route:POST /cart} rate<=0.25 performance.yaml: held",
		successHeld)
	near(t, "the books' p99", head.Thresholds[1].Value, 80, 0.01)
	near(t, "the cart's errors", head.Thresholds[4].Value, 0.2, 0)
	wantWarning(t, head, "about the slowest one: POST /cart (50)")
}
