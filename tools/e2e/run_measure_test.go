package e2e_test

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestRunAgreesWithTheServiceAndWithK6(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services(`
  api: {<<: *subject, ports: ["8080:8080"], depends_on: [cache]}
  cache: {<<: *subject}`)
	r.script("browse", "vus: 2, iterations: 300", "get('/fetch?http://cache:8080/');")
	run := r.run(entry.ExitOK)

	test := run.measured("browse", artifact.Head)
	if served := strings.Count(r.kept("run/logs/head-1-api.log"), "request /fetch"); served != 300 || *test.Requests != 300 {
		t.Errorf("cperf counted %d requests and the service %d, want 300", *test.Requests, served)
	}
	var own struct{ Metrics map[string]map[string]any }
	if err := json.Unmarshal([]byte(r.kept("run/tests/*/head-1/k6-summary.json")), &own); err != nil {
		t.Fatal(err)
	}
	for metric, s := range map[string]*artifact.Stats{"http_req_waiting": test.TTFB, "http_req_duration": test.Duration} {
		for stat, got := range map[string]*float64{"avg": s.Avg, "min": s.Min, "med": s.Med, "p(90)": s.P90, "p(95)": s.P95, "max": s.Max} {
			if want := own.Metrics[metric][stat].(float64); math.Abs(*got-want) > want/100 {
				t.Errorf("%s %s is %v, and %v in k6's summary", metric, stat, *got, want)
			}
		}
	}
	run.wantUsage(test, "api", "cache")
	if timings := run.results.Timings; min(timings.SetupS, timings.TestS, timings.TeardownS) <= 0 {
		t.Errorf("timings %+v", timings)
	}
	run.wantIn("the cache's log", r.kept("run/logs/head-1-cache.log"), "listening")
	run.wantIn("the output", run.printed.String(), "| browse ", "Passed")
}

func (r *trialRun) wantUsage(test *artifact.Test, services ...string) {
	r.t.Helper()
	if len(test.Services) != len(services) {
		r.t.Fatalf("usage of %+v, want %v", test.Services, services)
	}
	for i, s := range test.Services {
		for what, figure := range map[string]*float64{"CPU": s.CPUMsPerRequest, "memory": s.MemoryPeakBytes, "bytes in": s.NetRxBytes, "bytes out": s.NetTxBytes} {
			if s.Name != services[i] || figure == nil || *figure <= 0 {
				r.t.Errorf("service %s has no %s, or is not %s", s.Name, what, services[i])
			}
		}
	}
}

func TestRunLeavesOutSetupTeardownAndWarmUp(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.write(scriptsDir+"phases.js", `import http from 'k6/http';
const get = (path) => { http.get(__ENV.BASE_URL + path); };
export const options = {scenarios: {
  warmup: {executor: 'shared-iterations', iterations: 7},
  load: {executor: 'shared-iterations', iterations: 50, startTime: '300ms'},
}};
export function setup() { get('/setup'); }
export function teardown() { get('/teardown'); }
export default function () { get('/'); }`)
	test := r.run(entry.ExitOK).measured("phases", artifact.Head)
	if served := strings.Count(r.kept("run/logs/head-1.log"), "request /"); served != 59 || *test.Requests != 50 {
		t.Errorf("cperf counted %d of %d requests, want 50 of 59", *test.Requests, served)
	}
	if test.CPUMsPerRequest == nil || test.MemoryPeakBytes == nil || *test.MemoryPeakBytes <= 0 {
		t.Errorf("the command has CPU %v and memory %v", test.CPUMsPerRequest, test.MemoryPeakBytes)
	}
}

func TestRunLoadsAURLAndClaimsNoResources(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/v1/items" {
			served.Add(1)
		}
	}))
	defer server.Close()
	r := newTrial(t)
	r.write(cperfYML, "target: {url: '${WHERE}/v1/'}\nready: {timeout: 1m}")
	r.script("items", "iterations: 5", "get('/items');")
	test := r.run(entry.ExitOK, "--set", "WHERE="+server.URL).measured("items", artifact.Head)
	if *test.Requests != 5 || served.Load() != 5 || test.CPUMsPerRequest != nil || test.MemoryPeakBytes != nil {
		t.Errorf("%d served, and measured %+v", served.Load(), test)
	}

	server.Close()
	r.write(cperfYML, "target: {url: '"+server.URL+"'}\nready: {timeout: 300ms}")
	r.run(entry.ExitNotMeasured).wantNotMeasured(server.URL + " is not ready after 300ms")
}

func TestRunReachesTheEngineOverTLS(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.write("data/greeting", "hello")
	r.services(`
  api: {<<: *subject, ports: ["127.0.0.1:8080:8080"], volumes: ["../../data:/data:ro"]}`)
	for name, value := range testenv.DockerTLS(t) {
		r.env = append(r.env, name+"="+value)
	}
	r.script("remote", "iterations: 20", "show(get('/read?/data/greeting')); http.get(`http://${__ENV.TARGET_HOST}:8080/`);")
	run := r.run(entry.ExitOK)
	run.wantShown("hello")
	run.wantUsage(run.measured("remote", artifact.Head), "api")
}

func TestRunTakesScriptsOfEveryForm(t *testing.T) {
	t.Parallel()
	const http, request = "import http from 'k6/http';\n", "http.get(__ENV.BASE_URL);"
	const thrice = "export const options = {iterations: 3};\n"
	scripts := map[string]string{
		"named": http + `export const options = {scenarios: {
  a: {executor: 'shared-iterations', iterations: 1, exec: 'read'}, b: {executor: 'per-vu-iterations', iterations: 2, exec: 'write'}}};
export function read() {` + request + `}
export function write() {` + request + `}`,
		"commonjs": `const http = require('k6/http');
module.exports.options = {iterations: 3};
module.exports.default = function () {` + request + `};`,
		"commonjs-named": `const http = require('k6/http');
exports.options = {scenarios: {a: {executor: 'shared-iterations', iterations: 3, exec: 'read'}}};
exports.setup = () => __ENV.BASE_URL;
exports.read = (url) => { http.get(url); };`,
		"relative": http + thrice + `import { SharedArray } from 'k6/data';
import { word } from './lib/words.js';
const text = open('../data.txt'), rows = new SharedArray('rows', () => [open('./lib/row.txt')]);
export default function () {` + request + `console.log('<<' + [word, text, rows[0]] + '>>'); }`,
		"summary": http + thrice + `export default function () {` + request + `}
export const handleSummary = () => ({stdout: '<<own summary>>', 'mine.txt': 'kept', 'reports/mine.txt': 'kept too'});`,
		"later": http + thrice + `export default function () {` + request + `}
export async function handleSummary() { return {'./later.txt': 'awaited'}; }`,
		"objects": http + `export const options = {iterations: 3, thresholds: {
  http_req_failed: [{threshold: 'rate<0.5', abortOnFail: true, delayAbortEval: '1s'}], http_reqs: ['count>2']}};
export default function () {` + request + `}`,
		`odd #1? 100%25 "it's" $SCRIPT é`: http + thrice + "export default function () {" + request + "}",
	}
	r := newTrial(t)
	r.write(cperfYML, subjectCommand)
	r.write("performance-test/data.txt", "text")
	r.write(scriptsDir+"lib/row.txt", "row")
	r.write(scriptsDir+"lib/words.js", "export const word = 'word';")
	for name, text := range scripts {
		r.write(scriptsDir+name+".js", text)
	}
	run := r.run(entry.ExitOK)
	for name := range scripts {
		if test := run.measured(name, artifact.Head); *test.Requests != 3 || !test.Passed || strings.Contains(run.printed.String(), name+": k6") {
			t.Errorf("%s made %d requests, passed: %v, and warns %q", name, *test.Requests, test.Passed, test.Warnings)
		}
	}
	run.wantShown("word,text,row", "own summary")
	run.wantIn("handleSummary's files", r.kept("run/tests/*/head-1/*mine.txt"), "kept", "kept too")
	run.wantIn("an async handleSummary's file", r.kept("run/tests/*/head-1/later.txt"), "awaited")
}

func TestRunGivesValidationAndLoadTheSameVariables(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.env = append(r.env, "PASSED=2", "HIDDEN=abcdefgh", "UNNAMED=1000")
	r.write(cperfYML, subjectCommand+"variables: {WRITTEN: 1}\npass_variables: [PASSED]\n")
	r.script("sum", "vus: 1, iterations: +__ENV.WRITTEN + +__ENV.PASSED + +__ENV.SET + __ENV.HIDDEN.length + +(__ENV.UNNAMED || 0)", "get('/');")
	run := r.run(entry.ExitOK, "--set", "SET=4", "--secret", "HIDDEN")
	if requests := *run.measured("sum", artifact.Head).Requests; requests != 15 {
		t.Errorf("%d requests, want 15", requests)
	}
}

func TestRunHidesTokensAndMasksSecrets(t *testing.T) {
	t.Parallel()
	const value = "s3cr3t/with space&more"
	r := newTrial(t)
	r.env = append(r.env, "CPERF_GITLAB_TOKEN=glpat-of-the-bot", "CI_JOB_TOKEN=token-of-the-job", "API_KEY="+value)
	r.write(cperfYML, "seed: echo SEEDED=${#CI_JOB_TOKEN}${#CPERF_GITLAB_TOKEN}; echo $API_KEY >&2")
	r.services(`
  api:
    <<: *subject
    ports: ["8080"]
    command: ["print=key $$API_KEY", serve]
    environment: ["BOT=${CPERF_GITLAB_TOKEN:-}", "JOB=$CI_JOB_TOKEN", CI_JOB_TOKEN, API_KEY]`)
	// Lengths, because masking would hide a value that did get through.
	r.script("curious", "iterations: 1", `console.log(JSON.stringify(__ENV));
show('script ' + Object.values(__ENV).filter((v) => /of-the-/.test(v)).length + ' ' + __ENV.SEEDED);
show('service ' + ['BOT', 'JOB', 'CI_JOB_TOKEN'].map((name) => (get('/env?' + name) || '').length));
show('key ' + __ENV.API_KEY.length + ' ' + (get('/env?API_KEY') === __ENV.API_KEY));
get('/items?' + encodeURIComponent(__ENV.API_KEY));
get('/' + __ENV.API_KEY);
throw new Error(__ENV.API_KEY);`)
	r.write(scriptsDir+"summary.js", `import http from 'k6/http';
export const setup = () => __ENV.API_KEY;
export default function () { http.get(__ENV.BASE_URL); }
export const handleSummary = () => ({'mine.txt': __ENV.API_KEY});`)
	run := r.run(entry.ExitOK, "--secret", "API_KEY")
	run.wantShown("script 0 00", "service 0,0,0", "key 22 true")
	run.wantIn("the service's log", r.kept("run/logs/head-1-api.log"), "key [MASKED]", "request /items?[MASKED]")
	run.wantNowhere("s3cr3t", "of-the-")
}
