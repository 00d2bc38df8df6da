package openapi

import (
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// API is what a document offers to a load test. The document's hosts are no part of it.
type API struct {
	// BasePath goes before each request's path. It is empty, or begins with / and does not end in one.
	BasePath string
	// Port is that of a server on localhost, or 0.
	Port     int
	Requests []Request
	// LeftOut has a line for each other GET operation, with the reason.
	LeftOut []string
}

// Request is a GET request.
type Request struct {
	// Name is the operation's method and path template, so it is the same for any values.
	Name string
	// Path is escaped, begins with / and includes the query.
	Path    string
	Headers map[string]string
	// Record is true if an example in the path may name something that does not exist.
	Record bool
}

// Read returns the API of a file in the repository at root. Both paths are absolute.
func Read(root, file string) (*API, cli.Problems) {
	shown, _ := filepath.Rel(root, file) // both are absolute
	value, problems := parse(file, shown)
	if len(problems) > 0 {
		return nil, problems
	}
	document := node{&library{root, map[string]any{file: value}}, file, value}
	if !strings.HasPrefix(document.get("openapi").text(), "3") && !strings.HasPrefix(document.get("swagger").text(), "2") {
		return nil, cli.Problems{{File: shown, Cause: "is neither OpenAPI 3 nor Swagger 2", Remedy: `it needs a key "openapi" or "swagger" with the version`}}
	}
	api := &API{}
	api.BasePath, api.Port = server(document)
	paths := document.get("paths")
	for _, path := range slices.Sorted(maps.Keys(paths.mapping())) {
		item := paths.get(path)
		if !strings.HasPrefix(path, "/") || item.value != nil && item.get("get").value == nil {
			continue
		}
		if request, err := operation(document, item, path); err != nil {
			api.LeftOut = append(api.LeftOut, "GET "+path+": "+err.Error())
		} else {
			api.Requests = append(api.Requests, request)
		}
	}
	return api, nil
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// server reads the server on localhost, else the first.
func server(document node) (basePath string, port int) {
	var addresses []string
	for _, server := range document.get("servers").items() {
		addresses = append(addresses, placeholder.ReplaceAllStringFunc(server.get("url").text(), func(name string) string {
			return server.get("variables", strings.Trim(name, "{}"), "default").text()
		}))
	}
	if len(addresses) == 0 {
		addresses = []string{"http://" + document.get("host").text() + "/" + strings.TrimLeft(document.get("basePath").text(), "/")}
	}
	for i, address := range addresses {
		parsed, err := url.Parse(address)
		if err != nil {
			continue
		}
		local := slices.Contains([]string{"localhost", "127.0.0.1", "0.0.0.0", "::1"}, parsed.Hostname())
		if i == 0 || local {
			basePath = strings.TrimRight("/"+strings.TrimLeft(parsed.EscapedPath(), "./"), "/")
		}
		if local {
			port, _ = strconv.Atoi(parsed.Port()) // 0 if it has none
			break
		}
	}
	return basePath, port
}

var action = regexp.MustCompile(`(?i:(?:^|[^a-z])(?:log-?(?:in|out|off)|sign-?(?:in|out)|delete|remove|reset|purge|flush|clear|shutdown|restart|stop|kill|quit|exit|crash|cancel|revoke|unsubscribe|send|trigger))(?:$|[^a-z])`)

// LooksLikeAction reports whether a path or a name suggests that GET changes something.
func LooksLikeAction(name string) bool { return action.MatchString(name) }

func operation(document, item node, path string) (Request, error) {
	get := item.get("get")
	security := get.get("security")
	if security.value == nil {
		security = document.get("security")
	}
	open := len(security.items()) == 0 || slices.ContainsFunc(security.items(), func(way node) bool { return len(way.mapping()) == 0 })
	switch {
	case item.value == nil:
		return Request{}, errors.New("its $ref cannot be followed")
	case get.get("deprecated").isTrue():
		return Request{}, errors.New("it is deprecated")
	case !open:
		return Request{}, errors.New("it needs credentials")
	case LooksLikeAction(path), LooksLikeAction(get.get("operationId").text()):
		return Request{}, errors.New("its name suggests that it changes something")
	case get.get("requestBody", "required").isTrue():
		return Request{}, errors.New("it needs a body")
	case streams(get):
		return Request{}, errors.New("its answer is a stream")
	}
	return fill(path, slices.Concat(item.get("parameters").items(), get.get("parameters").items()))
}

func streams(get node) bool {
	const events = "text/event-stream"
	_, upgrades := get.get("responses").mapping()["101"]
	_, sends := get.get("responses", "200", "content").mapping()[events]
	return upgrades || sends || slices.ContainsFunc(get.get("produces").items(), func(kind node) bool { return kind.text() == events })
}
