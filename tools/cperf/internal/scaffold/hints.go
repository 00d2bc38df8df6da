package scaffold

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/cperf/internal/openapi"
)

// What commands and source code let slip of ports and paths.

const maxRoutes = 10

var (
	sourceFile = regexp.MustCompile(`\.(go|[cm]?js|ts|py|rb|java|kt|rs|php|cs|exs?)$|^application\.(properties|ya?ml)$`)
	testFile   = regexp.MustCompile(`[._](test|spec)\.\w+$|/test_[^/]*$`)

	portInCommand = regexp.MustCompile(`(?i)(?:(?:port|\s-p|http\.server)[= ]+|(?:0\.0\.0\.0|\[::\]|[ =+*]):)(\d{2,5})\b`)
	portInSource  = regexp.MustCompile(`(?:(?:\b[Ll]isten\(|\bPORT\b[^\n\d]{1,24}|server\.port ?[=:] ?|\.run\([^\n]*port ?= ?|Server\(\(["'][\d.]*["'], ?)|["'](?:0\.0\.0\.0)?:)(\d{2,5})\b`)
	healthAddress = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::(\d+|\$\{?\w+\}?))?(/[\w./-]*)?`)
	routeInSource = regexp.MustCompile(`(?:\b(?:[Gg]et|GET|GetMapping|MapGet|Handle|HandleFunc|route)[( ]\s*|(?:[Pp]ath|url|pathname) ===? |\bcase )["'](?:GET )?(/[\w./-]+)["']`)
)

// supportPorts belong to databases, queues, mail, debuggers and the like.
var supportPorts = []int{22, 25, 1025, 1433, 2181, 2345, 3306, 4222, 5005, 5432, 5672, 5678, 6379, 9042, 9092, 9229, 11211, 27017, 35729, 50051}

// webPort returns the port that is likeliest to speak plain HTTP, or 0 if there is none.
func webPort(ports ...int) int {
	ports = slices.DeleteFunc(slices.Clone(ports), func(port int) bool { return port < 2 || port > 65535 || slices.Contains(supportPorts, port) })
	for _, port := range ports {
		if slices.Contains([]int{80, 3000, 4000, 5000, 8000, 8080}, port) {
			return port
		}
	}
	return append(ports, 0)[0]
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // 0 for no number
	return n
}

func portIn(pattern *regexp.Regexp, text string) int {
	var ports []int
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		ports = append(ports, number(match[1]))
	}
	return webPort(ports...)
}

// probed returns the port and the path that a health check asks for.
func probed(healthCheck string) (port int, path string) {
	if match := healthAddress.FindStringSubmatch(healthCheck); match != nil {
		return webPort(number(match[1])), match[2]
	}
	return 0, ""
}

// sources yields the source files below a folder, with their text.
func (r repository) sources(dir string) iter.Seq2[string, string] {
	files := slices.DeleteFunc(r.find(maxDepth, sourceFile), func(file string) bool { return !within(dir, file) || testFile.MatchString(file) })
	return func(yield func(string, string) bool) {
		for _, file := range files[:min(len(files), maxFilesRead)] {
			if !yield(file, beginning(file)) {
				return
			}
		}
	}
}

// listensOn returns a port that the source code seems to listen on, and the file that says so.
func (r repository) listensOn(dir string) (port int, file string) {
	for file, text := range r.sources(dir) {
		if port := portIn(portInSource, text); port != 0 {
			return port, file
		}
	}
	return 0, ""
}

// routes returns paths without parameters that the source code seems to answer GET on.
func (r repository) routes(dir string) []string {
	var routes []string
	for _, text := range r.sources(dir) {
		for _, match := range routeInSource.FindAllStringSubmatch(text, -1) {
			if route := match[1]; !slices.Contains(routes, route) && !openapi.LooksLikeAction(route) && !strings.HasPrefix(route, "/debug") {
				if routes = append(routes, route); len(routes) == maxRoutes {
					return routes
				}
			}
		}
	}
	return routes
}
