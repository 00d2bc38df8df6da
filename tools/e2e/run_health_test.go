package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
)

// The store's own schedule would first check it after an hour. Each run of its check
// leaves an item with the witness, so the script sees whether any ran once it had passed.
func TestRunChecksHealthEarlyAndNotUnderLoad(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services(`
  witness: {<<: *subject, ports: [9000:8080]}
  store:
    <<: *subject
    command: [sleep=1s, write=/warm, serve]
    depends_on: [witness]
    healthcheck: {test: [CMD, /subject, need=/warm, "get=http://witness:8080/items?store"], interval: 1h, retries: 1}
  migrate:
    <<: *subject
    command: ["get=http://witness:8080/items?migrated"]
    depends_on: {store: {condition: service_healthy}}
  api:
    <<: *subject
    ports: [8080]
    volumes_from: [store]
    depends_on: {migrate: {condition: service_completed_successfully}, k6: {condition: service_completed_successfully}}
    healthcheck: {test: [CMD, /subject, "get=http://witness:8080/items?api"], interval: 100ms}
  sidecar: {<<: *subject, network_mode: "service:witness", command: [sleep=1h], depends_on: {api: {condition: service_healthy}}}
  spare: {<<: *subject, scale: 0, depends_on: {api: {condition: service_healthy}}}
  k6: {image: 127.0.0.1:1/absent}`)
	r.script("first", "iterations: 1", "sleep(0.5); show(http.get('http://witness:8080/items').body);")
	run := r.run(entry.ExitOK)
	run.wantShown("store,migrated,api")
	run.wantIn("the output", run.printed.String(), "The main service is api", "Not started, as cperf sends the load: k6")
}

func TestRunChecksAnImagesOwnHealthCheckEarly(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services(`
  api: {<<: *subject, ports: [8080]}
  store:
    labels: [<mark>]
    command: [sleep=500ms, write=/warm, serve]
    depends_on: [api]
    build: {context: ., args: {BASE: <image>}}`)
	r.write("performance-test/setup/Dockerfile", `ARG BASE
FROM $BASE
HEALTHCHECK --interval=1h CMD ["/subject", "need=/warm", "get=http://api:8080/items?checked"]`)
	r.script("first", "iterations: 1", "show(get('/items'));")
	r.run(entry.ExitOK).wantShown("checked")
}

func TestInitAndRunUseARepositorysOwnScripts(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services(`
  shop: {<<: *subject, expose: [8080]}
  grafana: {<<: *subject, ports: ["3000:8080"], depends_on: [shop]}`)
	if err := os.Rename(filepath.Join(r.dir, composeYML), filepath.Join(r.dir, "docker-compose.yml")); err != nil {
		t.Fatal(err)
	}
	r.write("loadtest/lib/urls.js", "export const items = __ENV.ITEMS_URL || 'http://localhost:1/items';\nexport const base = __ENV.BASE_URL || 'http://localhost:1/items';")
	r.write("loadtest/browse.ts", `import http from 'k6/http';
import { base, items } from './lib/urls.js';
export default function (): void { http.get(items + '?a'); console.log('<<' + http.get(base + '?b').body + '>>'); }`)
	initialize := exec.CommandContext(t.Context(), filepath.Join(binDir(t), "cperf"), "init")
	initialize.Dir, initialize.Env = r.dir, r.env
	if output, err := initialize.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := r.run(entry.ExitOK)
	run.wantShown("a,b")
	run.measured("browse", "head")
	run.wantIn("the output", run.printed.String(), "The main service is shop")
}
