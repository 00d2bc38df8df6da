package runner

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// takeOnce answers 409 to a body that the instance has had before.
func takeOnce(i *instance, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken one is a duplicate
	if _, taken := i.state.LoadOrStore(r.URL.Path+string(body), true); taken {
		w.WriteHeader(http.StatusConflict)
	}
	time.Sleep(30 * ms)
}

// ample leaves a busy machine the time to prove a slowdown. A proof ends the run.
var ample = artifact.Pacing{Budget: time.Minute}

func TestScriptsOfEveryShapeGetAVerdict(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){
		"a ramp is held, and the slow endpoint named": func(t *testing.T) {
			o := rig{
				options: "stages: [{duration: '1m', target: 5}, {duration: '3m', target: 5}, {duration: '1m', target: 0}], thresholds: {http_reqs: ['count>5000']}",
				body:    "const id = Math.floor(Math.random() * 1e6); get('/authors/' + id); get('/books/' + id + '?x=' + id); get('/'); sleep(0.2);",
				pacing:  ample,
				serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
					if wait(20*ms, 20*ms)(i, w, r); i.head && strings.HasPrefix(r.URL.Path, "/books") {
						time.Sleep(80 * ms)
					}
				},
			}.run(t).want(entry.ExitGate, "ramp held at 5 users")
			if o.wantHeadline("regressed", "GET /books/{id}?x={}"); len(o.BrokenLimits) > 0 {
				t.Errorf("limits failed: %+v", o.BrokenLimits)
			}
		},
		"setup() runs once a start, and ids keep counting": func(t *testing.T) {
			rig{
				top:     "export function setup() { if (post('/signup', 'me').status !== 200) throw new Error('taken'); }",
				options: "vus: 3, duration: '10s'", serve: takeOnce,
				body: "post('/a', `${__VU}-${__ITER}`); post('/b', '' + exec.scenario.iterationInTest); post('/c', '' + Math.random()); sleep(0.1);",
			}.runAlike(t).wantAllWell()
		},
		"sides that share their state get different random numbers": func(t *testing.T) {
			shared := &instance{}
			rig{
				options: steady, body: "post('/', '' + Math.random());", pacing: artifact.Pacing{Warmup: new(3 * time.Second), NoRestart: true},
				serve: func(_ *instance, w http.ResponseWriter, r *http.Request) { takeOnce(shared, w, r) },
			}.runAlike(t).wantAllWell()
		},
		"the last step of a journey is measured": func(t *testing.T) {
			o := rig{
				options: "scenarios: {shop: {executor: 'constant-vus', vus: 30, duration: '9s', gracefulStop: '1s'}}, thresholds: {http_req_duration: ['p(90)<500']}",
				body:    "get('/shelf'); sleep(3); get('/basket'); sleep(3); get('/pay');",
				serve: func(i *instance, _ http.ResponseWriter, r *http.Request) {
					if i.head && r.URL.Path == "/pay" {
						time.Sleep(600 * ms)
					}
				},
			}.run(t).want(entry.ExitGate, "so the budget of 6s is stretched")
			if o.head.CutIterations > 0 || len(o.BrokenLimits) != 1 || strings.Index(o.printed, "stretched") > strings.Index(o.printed, "Ready after") {
				t.Errorf("%d iterations were cut, and these limits failed: %+v", o.head.CutIterations, o.BrokenLimits)
			}
		},
		"a script without a load gets users": func(t *testing.T) {
			o := rig{body: "get('/'); sleep(1);", serve: wait(30*ms, 30*ms)}.runAlike(t).wantAllWell().want(entry.ExitOK, "sets no load")
			if *o.head.Requests < 20 {
				t.Errorf("%d requests", *o.head.Requests)
			}
		},
		"a sparse script gets users, unless it has data for its own only": func(t *testing.T) {
			r := rig{options: "vus: 1, duration: '1m'", body: "get('/'); sleep(1.5);", serve: wait(30*ms, 30*ms)}
			r.runAlike(t).wantAllWell().want(entry.ExitOK, "from the script's 1 user, raised")
			r.body = "get('/' + [{name: 'ann'}][__VU - 1].name); sleep(1.5);"
			r.runAlike(t).wantAllWell().want(entry.ExitOK, "from the script's 1 user\n")
		},
		"limits on steps that the rounds miss do not fail": func(t *testing.T) {
			o := rig{
				options: "vus: 2, duration: '5m', thresholds: {'http_req_duration{name:login}': ['max<9000'], 'http_req_duration{name:rare}': ['max<9000']}",
				body:    "if (__ITER === 0) http.get(__ENV.BASE_URL, {tags: {name: 'login'}}); get('/');", serve: wait(30*ms, 30*ms),
			}.runAlike(t).want(entry.ExitOK)
			if o.Green || !slices.Equal(o.head.Unchecked, []string{"http_req_duration{name:rare} max<9000"}) || *o.head.Thresholds[0].Value < 30 {
				t.Errorf("green: %v, unchecked: %q, checked: %+v", o.Green, o.head.Unchecked, o.head.Thresholds)
			}
		},
		"a count is not looped beyond its data": func(t *testing.T) {
			rig{
				top:     "const rows = Array.from({length: 12}, (_, i) => ({name: 'row' + i}));",
				options: "vus: 2, iterations: 12", body: "post('/', rows[exec.scenario.iterationInTest].name);", serve: takeOnce,
			}.runAlike(t).wantAllWell().want(entry.ExitOK, "its data runs out")
		},
		"scenarios keep their proportions": func(t *testing.T) {
			o := rig{
				top: "export function write() { get('/write'); }", body: "get('/read');", serve: wait(30*ms, 30*ms),
				options: `scenarios: {
					read: {executor: 'ramping-arrival-rate', startRate: 30, stages: [{duration: '2m', target: 30}], preAllocatedVUs: 10},
					write: {executor: 'constant-arrival-rate', rate: 20, duration: '1m', startTime: '1m', preAllocatedVUs: 10, exec: 'write'}}`,
			}.runAlike(t).wantAllWell()
			if ratio := float64(o.head.Names[0].Requests) / float64(o.head.Names[1].Requests); o.head.Names[0].Name != "GET /read" || ratio < 2.2 || ratio > 4 {
				t.Errorf("the requests are %+v, want three reads for each write", o.head.Names)
			}
		},
		"a limit on the rate is checked at the script's own": func(t *testing.T) {
			o := rig{
				options: "scenarios: {load: {executor: 'constant-arrival-rate', rate: 40, duration: '3s', preAllocatedVUs: 2}}, thresholds: {dropped_iterations: ['count==0']}",
				body:    "get('/');", serve: wait(200*ms, 200*ms),
			}.run(t).want(entry.ExitGate, "head alone, at the script's own rate", "its VUs were all busy")
			if len(o.BrokenLimits) != 1 || o.BrokenLimits[0].Metric != "dropped_iterations" {
				t.Errorf("these limits failed: %+v", o.BrokenLimits)
			}
		},
		"a lock shows although the users do not meet": func(t *testing.T) {
			var lock sync.Mutex
			o := rig{
				options: "vus: 15, duration: '1m'", body: "get('/'); sleep(1);", pacing: artifact.Pacing{Budget: time.Minute, NoRestart: true},
				serve: func(i *instance, _ http.ResponseWriter, _ *http.Request) {
					if i.head {
						lock.Lock()
						defer lock.Unlock()
					}
					time.Sleep(50 * ms)
				},
			}.run(t).want(entry.ExitGate)
			o.wantHeadline("latency in bursts")
		},
		"gRPC is judged by method": func(t *testing.T) {
			var servers [2]*grpc.Server
			for side, pause := range []time.Duration{20 * ms, 100 * ms} {
				servers[side] = grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
					time.Sleep(pause)
					return handle(ctx, request)
				}))
				grpc_health_v1.RegisterHealthServer(servers[side], health.NewServer())
			}
			rig{
				files: map[string]string{"protos/health.proto": `syntax = "proto3"; package grpc.health.v1; message Empty {} service Health { rpc Check(Empty) returns (Empty); }`},
				top:   "import grpc from 'k6/net/grpc'; const client = new grpc.Client(); client.load(['../protos'], 'health.proto');", options: steady,
				body:   "if (__ITER === 0) client.connect(__ENV.BASE_URL.slice(7), {plaintext: true}); client.invoke('grpc.health.v1.Health/Check', {});",
				pacing: ample,
				serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
					pick(i, servers[0], servers[1]).ServeHTTP(w, r)
				},
			}.run(t).want(entry.ExitGate).wantHeadline("duration", "in grpc.health.v1.Health/Check")
		},
		"a WebSocket is judged": func(t *testing.T) {
			rig{
				top: "import ws from 'k6/ws';", options: steady, pacing: ample,
				body: "ws.connect(__ENV.BASE_URL.replace('http', 'ws') + '/chat/' + __ITER, {}, (s) => { s.on('open', () => s.send('hi')); s.on('message', () => s.close()); });",
				serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
					time.Sleep(pick(i, 20*ms, 100*ms))
					websocket.Server{Handler: func(c *websocket.Conn) { _, _ = io.Copy(c, c) }}.ServeHTTP(w, r)
				},
			}.run(t).want(entry.ExitGate).wantHeadline("in WS /chat/{id}")
		},
		"files and remote imports are found, and not fetched for each side": func(t *testing.T) {
			var fetches atomic.Int64
			library := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fetches.Add(1)
				fmt.Fprint(w, "export const path = '/from/afar';")
			}))
			defer library.Close()
			authority := filepath.Join(t.TempDir(), "authority.pem")
			if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: library.Certificate().Raw}), 0o600); err != nil {
				t.Fatal(err)
			}
			o := rig{
				files:   map[string]string{"load/data/words.csv": "seven", "lib.js": "export { path } from '" + library.URL + "/lib.js';"},
				top:     "import { path } from '../lib.js'; import { open } from 'k6/experimental/fs'; const size = (await (await open('data/words.csv')).stat()).size;",
				options: steady, body: "get(size === 5 ? path : '/');", serve: wait(30*ms, 30*ms), variables: map[string]string{"SSL_CERT_FILE": authority},
			}.runAlike(t).wantAllWell()
			if fetches.Load() != 3 || o.head.Names[0].Name != "GET /from/afar" {
				t.Errorf("%d fetches, want one to validate, one to hash and one for both sides to run; the requests are %+v", fetches.Load(), o.head.Names)
			}
		},
		"a script can run as written": func(t *testing.T) {
			o := rig{
				options: "iterations: 8", body: "post('/', '' + __ITER);", serve: takeOnce,
				pacing: artifact.Pacing{AsWritten: true, Budget: 15 * time.Second, Warmup: new(time.Second)},
			}.runAlike(t).wantAllWell().want(entry.ExitOK, "as written", "there was no warm-up of 1s")
			if o.head.Rounds[0].Requests != 8 {
				t.Errorf("a round has %d requests", o.head.Rounds[0].Requests)
			}
		},
	}
	for name, pacing := range map[string]artifact.Pacing{
		"alternate": {Pairing: artifact.PairingAlternate}, "in-turn": {Pairing: artifact.PairingInTurn}, "reset: round": {Reset: artifact.ResetRound},
	} {
		tests["a slowdown is caught with "+name] = func(t *testing.T) {
			pacing.Budget, pacing.Warmup, pacing.Round = time.Minute, new(time.Duration(0)), time.Second
			rig{options: steady, body: "get('/');", serve: wait(30*ms, 150*ms), pacing: pacing}.run(t).want(entry.ExitGate).wantHeadline("regressed")
		}
	}
	runAtOnce(t, tests)
}
