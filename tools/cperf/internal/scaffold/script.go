package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/cperf/internal/openapi"
)

const (
	maxRequests = 20
	// maxListed bounds the list of operations that were left out.
	maxListed = 50
)

var (
	apiFiles = []*regexp.Regexp{
		regexp.MustCompile(`(?i)openapi.*\.(json|ya?ml)$`),
		regexp.MustCompile(`(?i)swagger.*\.(json|ya?ml)$`),
		regexp.MustCompile(`(?i)\.(json|ya?ml)$`),
	}
	apiName     = regexp.MustCompile(`(?i)/(openapi|swagger)\.\w+$`)
	apiVersion  = regexp.MustCompile(`(?m)(^|[{,]\s*"|^\s*["'])(openapi["']?\s*:\s*["']?3|swagger["']?\s*:\s*["']?2)`)
	healthPaths = []string{"/health", "/healthz", "/readyz", "/ready", "/ping", "/status", "/up", "/api/health", "/actuator/health"}
)

// document is an OpenAPI file and what it offers.
type document struct {
	*openapi.API
	file string
}

// readAPI returns nil if the repository has no document. Only one that a flag names has to be readable.
func (d *Draft) readAPI() (*document, error) {
	if d.flags.OpenAPI != "" {
		file, err := d.given(d.flags.OpenAPI)
		if err != nil {
			return nil, err
		}
		api, problems := openapi.Read(d.Root, file)
		return &document{api, file}, problems.Err()
	}
	files := d.repo.find(maxDepth, apiFiles...)
	for _, file := range files[:min(len(files), maxFilesRead)] {
		if !meantAsAPI(file) {
			continue
		}
		api, problems := openapi.Read(d.Root, file)
		if api != nil {
			return &document{api, file}, nil
		}
		d.guessf("not used: %s", problems[0])
	}
	return nil, nil
}

// meantAsAPI spares other files a full read, and a warning.
func meantAsAPI(file string) bool {
	text := beginning(file)
	return apiName.MatchString(file) || apiVersion.MatchString(text) && (strings.Contains(text, "paths") || len(text) == maxReadBytes)
}

func (d *Draft) addScript(c *component, api *document) {
	switch {
	case len(d.flags.Path) > 0:
		given := &openapi.API{}
		for _, path := range d.flags.Path {
			name, _, _ := strings.Cut(path, "?")
			given.Requests = append(given.Requests, openapi.Request{Name: "GET " + name, Path: path})
		}
		d.add("k6-test/api.js", given)
	case api != nil && len(api.Requests) > 0:
		d.add("k6-test/api.js", d.trim(api))
	default:
		if api != nil {
			d.guessf("%s has no GET operation that can be sent as it stands%s", d.relative(api.file), forInstance(api.LeftOut))
		}
		d.guessf("k6-test/smoke.js only loads the first usual path that answers; put in the requests that matter")
		d.add("k6-test/smoke.js", d.usualPaths(c))
	}
}

func (d *Draft) trim(api *document) *openapi.API {
	// Requests that must succeed come first: they show that the service and the base path are right.
	sure := slices.DeleteFunc(slices.Clone(api.Requests), func(r openapi.Request) bool { return r.Record })
	records := slices.DeleteFunc(api.Requests, func(r openapi.Request) bool { return !r.Record })
	for i := range records {
		records[i].Record = len(sure) > 0
	}
	all := append(sure, records...)
	api.Requests = all[:min(len(all), maxRequests)]
	for _, request := range all[len(api.Requests):] {
		api.LeftOut = append(api.LeftOut, request.Name+": there are enough already")
	}
	d.foundf("%s describes the requests: %d of its %d GET operations are used.", d.relative(api.file), len(api.Requests), len(api.Requests)+len(api.LeftOut))
	if slices.ContainsFunc(api.Requests, func(r openapi.Request) bool { return r.Record }) {
		d.guessf("k6-test/api.js accepts a 404 for the examples' records; seed them, and remove mayBeMissing")
	}
	if len(api.LeftOut) > maxListed {
		api.LeftOut = append(api.LeftOut[:maxListed], "and more")
	}
	return api.API
}

func forInstance(leftOut []string) string {
	if len(leftOut) == 0 {
		return ""
	}
	return " (" + leftOut[0] + ")"
}

func (d *Draft) usualPaths(c *component) (paths []string) {
	candidates := append([]string{"/", cmp.Or(c.HealthPath, "/")}, healthPaths...)
	if c.URL == "" { // what is already running may hold real data
		candidates = append(candidates, d.repo.routes(c.sources)...)
	}
	for _, path := range candidates {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
