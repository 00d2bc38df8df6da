package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// developersCompose cannot be tested as it stands: the service is behind a profile and
// a proxy that needs the engine's socket, and its port is in an env file that is missing.
const developersCompose = `services:
  proxy:
    image: example.invalid/proxy
    ports: ["80:80"]
    volumes: [/var/run/docker.sock:/var/run/docker.sock]
  web:
    build: ..
    profiles: [app]
    env_file: .env
    expose: ["${PORT:?}"]
`

const searchAPI = `swagger: "2.0"
paths:
  /search: {get: {parameters: [{name: q, in: query, type: string, required: true, default: red jacket}]}}
`

func TestInitMakesADevelopersComposeFileRun(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "docker-compose")
	p := searchProject(t)
	p.write("deploy/compose.yaml", developersCompose)
	p.write("deploy/.env.example", "PORT=7070\n")
	p.write("docs/api.yml", searchAPI)
	if err := os.RemoveAll(filepath.Join(p.dir, "performance-test-local")); err != nil {
		t.Fatal(err)
	}
	p.follow(snippet{text: "cperf init; cperf run performance-test"})
	var results artifact.Results
	p.artifact(artifact.ResultsFile, &results)
	test := results.Find("api", artifact.Head)
	if test == nil || !test.Passed || len(test.Names) != 1 || test.Names[0].Name != "GET /search" || len(test.Services) != 1 {
		t.Errorf("want GET /search measured on the one service web, got %+v", test)
	}
}
