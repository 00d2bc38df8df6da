package openapi

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const version3 = `openapi: 3.0.3
servers:
  - url: https://api.example.com/public
  - url: http://localhost:{port}/v1/
    variables: {port: {default: 8081}}
security: [{key: []}]
x-open: &open {security: []}
paths:
  /account: {get: {}}
  /events: {get: {<<: *open, responses: {200: {content: {text/event-stream: {}}}}}}
  /far: {$ref: "https://example.invalid/far.yml"}
  /loop: {get: {<<: *open, parameters: [{name: a, in: query, required: true, schema: {$ref: "#/x-loop"}}]}}
  /orders: {post: *open}
  /outside: {$ref: ../outside.yml}
  /pets:
    parameters: [{name: v, in: query, required: true}]
    get:
      security: [{}, {key: []}]
      parameters:
        - {name: v, in: query, required: true, example: 1.10}
        - {name: tag, in: query, required: true, schema: {type: array, default: [a b, c]}}
        - {name: page, in: query, example: 2}
        - {name: X-Tenant, in: header, required: true, examples: {one: {value: 2020-01-01}}}
  /pets/{id}: {$ref: "parts/pet.yml#/a~1b"}
  /sizes/{size}: {get: {<<: *open, parameters: [{name: size, in: path, schema: {allOf: [{enum: [s, m]}]}}]}}
  /user/logout: {get: *open}
  /users/{name}: {get: *open}
x-loop: {allOf: [{$ref: "#/x-loop"}]}
`

const version2 = "{\n\t\"swagger\": \"2.0\", \"host\": \"example.com:81\", \"basePath\": \"\\/api\",\n\t" +
	`"info": {"title": "\ud83d\ude00"}, "parameters": {"ids": {"name": "ids", "in": "query", "required": true, "type": "array", "x-example": [1, 10000000]}},
	"paths": {"/presets": {"get": {"parameters": [{"$ref": "#/parameters/ids"}]}},
	"/form": {"get": {"parameters": [{"name": "f", "in": "formData", "required": true, "default": "x"}]}}}}`

// read puts a document in a repository, with one file that it may refer to and one that it may not.
func read(t *testing.T, document string) *API {
	t.Helper()
	root := filepath.Join(t.TempDir(), "repo")
	if err := os.MkdirAll(filepath.Join(root, "parts"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"api":            document,
		"parts/pet.yml":  "a/b: {get: {security: [], parameters: [{$ref: '#/id'}]}}\nid: {name: id, in: path, example: a/b}",
		"../outside.yml": "get: {security: []}",
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	api, problems := Read(root, filepath.Join(root, "api"))
	if api == nil && (len(problems) == 0 || problems[0].File != "api") {
		t.Fatalf("neither an API nor a problem that names the file: %v", problems)
	}
	return api
}

func TestOnlyWhatCanBeSentAsItStandsIsUsed(t *testing.T) {
	for document, want := range map[string]*API{
		version3: {
			BasePath: "/v1", Port: 8081,
			Requests: []Request{
				{Name: "GET /pets", Path: "/pets?tag=a+b&tag=c&v=1.10", Headers: map[string]string{"X-Tenant": "2020-01-01"}},
				{Name: "GET /pets/{id}", Path: "/pets/a%2Fb", Record: true},
				{Name: "GET /sizes/{size}", Path: "/sizes/s"},
			},
			LeftOut: []string{
				"GET /account: it needs credentials", "GET /events: its answer is a stream", "GET /far: its $ref cannot be followed",
				"GET /loop: a has no example, default or enum", "GET /outside: its $ref cannot be followed",
				"GET /user/logout: its name suggests that it changes something", "GET /users/{name}: no parameter describes {name}",
			},
		},
		version2: {
			BasePath: "/api",
			Requests: []Request{{Name: "GET /presets", Path: "/presets?ids=1%2C10000000"}},
			LeftOut:  []string{"GET /form: the formData parameter f cannot be filled in"},
		},
		"services: {}": nil,
		"openapi: [":   nil,
	} {
		if diff := cmp.Diff(want, read(t, document)); diff != "" {
			t.Errorf("%.20q:\n%s", document, diff)
		}
	}
}

func FuzzNoRequestLeavesTheComponent(f *testing.F) {
	f.Add(version3)
	f.Add(version2)
	f.Add(`{openapi: 3, servers: [{url: "@evil"}], paths: {"@evil": {get: {}}, "//evil/%zz#": {get: {}}}}`)
	f.Fuzz(func(t *testing.T, document string) {
		api := read(t, document)
		if api == nil {
			return
		}
		for _, request := range api.Requests {
			address, err := url.Parse("http://component" + api.BasePath + request.Path)
			if err != nil || address.Host != "component" || address.Fragment != "" || !strings.HasPrefix(request.Name, "GET /") {
				t.Errorf("%+v under %q: %v", request, api.BasePath, err)
			}
		}
	})
}
