package e2e_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// componentAddress is not 127.0.0.1, where the tests' engine publishes unless it is told otherwise.
const componentAddress = "127.0.0.9"

// A fleet is a trial's SSH machines. All lead to the one engine.
type fleet struct {
	*trial
	hosts artifact.Hosts
	// servers begins with the component's.
	servers []testenv.SSHServer
}

func newFleet(t *testing.T, loadHosts int) *fleet {
	t.Helper()
	f := &fleet{trial: newTrial(t)}
	f.services(`
  app: {<<: *subject, ports: ["8080:8080"], environment: ["VERSION=${VERSION:-1}"], volumes: ["./greeting:/greeting:ro"]}`)
	f.write("performance-test/setup/greeting", "mounted")
	// Nothing may fall back on the local engine.
	f.env = append(f.env, "DOCKER_HOST=unix://"+filepath.Join(f.home, "absent.sock"), "CPERF_K6_IMAGE="+testenv.K6Image(t))
	key, public := testenv.SSHKey(t)
	var hosts []artifact.Host
	for i := range 1 + loadHosts {
		s := testenv.SSHD(t, public)
		f.servers = append(f.servers, s)
		hosts = append(hosts, artifact.Host{
			Name: fmt.Sprint("vm", i), Address: s.Address, User: s.User, KeyFile: key, HostKeys: []string{s.HostKey}, DockerSocket: s.DockerSocket,
		})
	}
	f.hosts = artifact.Hosts{Component: &hosts[0], Load: hosts[1:]}
	f.hosts.Component.InternalAddress = componentAddress
	return f
}

// flags writes hosts.json.
func (f *fleet) flags(more ...string) []string {
	f.t.Helper()
	path := filepath.Join(f.home, artifact.HostsFile)
	if err := artifact.Write(path, &f.hosts); err != nil {
		f.t.Fatal(err)
	}
	return append(more, "--hosts", path)
}

func TestRemoteRunBringsFilesAndSecretsAndKeepsNoSecret(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	f := newFleet(t, 1)
	f.hosts.Component.MachineType, f.hosts.Component.CPUPlatform = "n2-standard-4", "Intel Ice Lake"
	f.env = append(f.env, "PASSWORD="+password)
	f.write(cperfYML, `seed: {command: [<subject>, "get=${BASE_URL}/items?seeded"]}`)
	f.write("lib/word.js", "export const word = 'imported';")
	f.write("performance-test/data.txt", "opened")
	f.write(scriptsDir+"files.js", `import http from 'k6/http';
import { sleep } from 'k6';
import { word } from '../../lib/word.js';
const get = (path) => http.get(__ENV.BASE_URL + path).body;
const data = open('../data.txt');
export const options = {iterations: 3, thresholds: {http_reqs: ['count==9']}};
export default function () {
  const response = http.get(__ENV.BASE_URL + '/?password=' + __ENV.PASSWORD);
  console.log('<<' + [word, data, get('/items').trim(), get('/read?/greeting'), __ENV.PASSWORD.length, response.remote_ip].join(' ') + '>> ' + __ENV.PASSWORD);
  sleep(1);
}
export const handleSummary = () => ({'out/own.txt': 'own ' + __ENV.PASSWORD, stdout: '<<printed>>'});
`)
	run := f.run(0, f.flags("--secret", "PASSWORD")...)

	run.wantShown("imported opened seeded mounted 21 "+componentAddress, "printed")
	run.wantNowhere(password)
	run.wantIn("the script's summary", run.kept("run/tests/*/*/out-own.txt"), "own ")
	run.wantIn("k6's summary", run.kept("run/tests/*/*/k6-summary.json"), "http_reqs")
	if test := run.measured("files", artifact.Head); *test.Requests != 9 || test.CPUMsPerRequest == nil {
		t.Errorf("%d requests and CPU %v, want 9 and a figure", *test.Requests, test.CPUMsPerRequest)
	}
	if h := run.results.Hardware; h.MachineType != "n2-standard-4" || h.CPUPlatform != "Intel Ice Lake" || h.Cores == 0 || h.CPUModel != "" {
		t.Errorf("hardware %+v, want the host's", h)
	}
	run.wantIn("run.json", run.kept("run/run.json"), "generator_busy")
}

func TestRemoteComparisonRunsPairedRounds(t *testing.T) {
	t.Parallel()
	for name, paced := range map[string]bool{"at cperf's pace": true, "without remote forwarding": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, 2)
			if !paced {
				if err := f.servers[2].ForbidRemoteForwarding(); err != nil {
					t.Fatal(err)
				}
			}
			f.write(cperfYML, strings.Replace(shortComparison, "warmup: 0s", "warmup: 1s", 1))
			f.script("version", "scenarios: {s: {executor: 'constant-arrival-rate', rate: 20, duration: '1h', preAllocatedVUs: 20}}", "show(get('/env?VERSION'))")
			run := f.run(0, f.flags("--set", "VERSION=new", "--base-set", "VERSION=old")...)
			run.wantCompared("version", "old", "new")
			if c := run.measured("version", artifact.Head).Comparison; c.Paced != paced {
				t.Errorf("paced is %v, with the notes %q", c.Paced, c.Notes)
			}
		})
	}
}

func TestSegmentsGiveTheCountOfOneHostAndThePercentilesOfTheirPooledSamples(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	// Neither half meets the threshold alone. Their VUs differ in speed, so averaged percentiles would be wrong.
	f.write(scriptsDir+"split.js", `import http from 'k6/http';
import exec from 'k6/execution';
import { Trend } from 'k6/metrics';
const cost = new Trend('cost');
export const options = {scenarios: {s: {executor: 'per-vu-iterations', vus: 2, iterations: 200}}, thresholds: {http_reqs: ['count==400'], cost: ['p(95)>850']}};
export default function () {
  http.get(__ENV.BASE_URL);
  cost.add(exec.vu.idInTest === 1 ? 100 : 900);
}
`)
	f.script("narrow", "scenarios: {s: {executor: 'constant-arrival-rate', rate: 10, duration: '1s', preAllocatedVUs: 1}}", "get('/')")
	run := f.run(0, f.flags()...)
	two := run.measured("split", artifact.Head)
	run.wantIn("the warnings", strings.Join(run.results.Warnings, "\n"), "narrow ran on 1 of the 2 load hosts")

	files, _ := filepath.Glob(filepath.Join(f.out, "run/tests/*-split/head-1/samples*.gz"))
	var pooled []float64
	for _, file := range files {
		values := durationsIn(t, file)
		if pooled = append(pooled, values...); len(values) != 200 {
			t.Errorf("%s has %d requests, want half of 400", file, len(values))
		}
	}
	if len(files) != 2 {
		t.Fatalf("samples in %q, want two files", files)
	}
	slices.Sort(pooled)
	for share, got := range map[float64]float64{0.5: *two.Duration.Med, 0.9: *two.Duration.P90, 0.95: *two.Duration.P95, 0.99: *two.Duration.P99} {
		below, part := math.Modf(share * float64(len(pooled)-1))
		if want := pooled[int(below)]*(1-part) + pooled[int(below)+1]*part; math.Abs(got/want-1) > 0.01 {
			t.Errorf("percentile %v is %v, and %v in the pooled samples", 100*share, got, want)
		}
	}

	if err := os.Remove(filepath.Join(f.dir, scriptsDir, "narrow.js")); err != nil {
		t.Fatal(err)
	}
	f.hosts.Load = f.hosts.Load[:1]
	if one := f.run(0, f.flags()...).measured("split", artifact.Head); *one.Requests != *two.Requests {
		t.Errorf("%d requests from one host, and %d from two", *one.Requests, *two.Requests)
	}
}

// durationsIn reads a stream without cperf's parser.
func durationsIn(t *testing.T, file string) (values []float64) {
	t.Helper()
	text, err := unpackedText(file)
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(strings.NewReader(text)); lines.Scan(); {
		var line struct {
			Type, Metric string
			Data         struct{ Value float64 }
		}
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			t.Fatal(err)
		}
		if line.Type == "Point" && line.Metric == "http_req_duration" {
			values = append(values, line.Data.Value)
		}
	}
	return values
}

func TestOneFailedSegmentLeavesTheTestNotMeasured(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	f.write(scriptsDir+"half.js", `import http from 'k6/http';
import exec from 'k6/execution';
import { sleep } from 'k6';
export const options = {vus: 2, duration: '1h'};
export default function () {
  http.get(__ENV.BASE_URL);
  if (exec.vu.idInTest === 2) exec.test.abort('no more data');
  sleep(0.1);
}
`)
	f.run(entry.ExitNotMeasured, f.flags()...).wantNotMeasured("no more data", "on the load host vm2")
}

func TestK6RunsInAContainerOfTheLocalEngine(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.useEngine()
	r.write(cperfYML, subjectCommand)
	r.script("where", "iterations: 1, thresholds: {http_reqs: ['count>1']}", "get('/'); show(__ENV.HOME)")
	r.run(entry.ExitGate, "--k6-image", testenv.K6Image(t)).wantShown("/cperf")
}

func TestK6RunsInAContainerOfADindService(t *testing.T) {
	t.Parallel()
	r := newTrial(t)
	r.services("\n  app: {<<: *subject, ports: [8080]}")
	for name, value := range testenv.DockerTLS(t) {
		r.env = append(r.env, name+"="+value)
	}
	r.script("where", "iterations: 1", "show(get('/') + __ENV.HOME)")
	r.run(0, "--k6-image", testenv.K6Image(t)).wantShown("ok/cperf")
}

func TestAWrongHostKeyIsRefusedAndShown(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	f.script("any", "iterations: 1", "get('/')")
	f.hosts.Load[0].HostKeys = f.hosts.Component.HostKeys
	f.run(entry.ExitBadInput, f.flags()...).wantNotMeasured("hosts.json:", "the load host vm1", f.servers[1].HostKey)
}
