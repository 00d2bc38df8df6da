package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/judging"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/runner/internal/target"
)

// A rig runs a script with real k6, the real runner and the real judge. Only the
// component is simulated: each start of a side is an HTTP server in this process.
type rig struct {
	// options and body make the script, with get(path) and post(path, body). top goes before them.
	top, options, body string
	files              map[string]string
	pacing             artifact.Pacing
	margins            artifact.Margins
	// serve answers a request to an instance.
	serve func(*instance, http.ResponseWriter, *http.Request)
	// alone leaves base out.
	alone bool
	// killsProfiled has an instance die when a profiler asks for its processes.
	killsProfiled bool
	variables     map[string]string
	labels        []string
}

type instance struct {
	head bool
	// start counts the side's starts from 1, and requests this instance's requests.
	start    int
	requests atomic.Int64
	// state is for a test's own use.
	state  sync.Map
	server *httptest.Server
	// fault, once set, is what Check reports.
	fault   atomic.Pointer[error]
	stopped chan struct{}
}

// pick returns base's or head's value.
func pick[T any](i *instance, base, head T) T {
	if i.head {
		return head
	}
	return base
}

func (i *instance) Address() target.Address {
	return target.Address{BaseURL: i.server.URL, DirectURL: i.server.URL, Host: "127.0.0.1"}
}

func (*instance) Sample(context.Context) []artifact.ResourceSample { return nil }
func (i *instance) Check(context.Context) error                    { return *cmp.Or(i.fault.Load(), new(error)) }

func (*instance) Exec(context.Context, string, []string, map[string]string, io.Writer, io.Writer) error {
	return nil
}

func (i *instance) Stop(context.Context) error {
	close(i.stopped)
	i.server.CloseClientConnections()
	i.server.Close()
	return nil
}

type simulatedBuild struct {
	target.Build
	rig    *rig
	head   bool
	starts int
}

func (*simulatedBuild) Exclusive() string { return "" }

func (b *simulatedBuild) Start(context.Context, target.Options) (target.Instance, error) {
	b.starts++
	i := &instance{head: b.head, start: b.starts, stopped: make(chan struct{})}
	i.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		b.rig.serve(i, w, r)
	}))
	// gRPC needs HTTP/2 without TLS.
	i.server.Config.Protocols = new(http.Protocols)
	i.server.Config.Protocols.SetHTTP1(true)
	i.server.Config.Protocols.SetUnencryptedHTTP2(true)
	i.server.Start()
	if b.rig.killsProfiled {
		return fragileInstance{i}, nil
	}
	return i, nil
}

type fragileInstance struct{ *instance }

func (i fragileInstance) PIDs() []int {
	fail(i.instance, errors.New("the command ended"))
	return []int{}
}

// outcome is what a rig's run left.
type outcome struct {
	*testing.T
	artifact.Verdict
	base, head *artifact.Test
	code       int
	printed    string
}

func (r rig) run(t *testing.T) outcome {
	t.Helper()
	binary, root, out := k6.Binary(testenv.Tool(t, "k6")), t.TempDir(), t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(root, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range r.files {
		write(name, text)
	}
	write("load/test.js", fmt.Sprintf(`import http from 'k6/http';
import { check, sleep } from 'k6';
import exec from 'k6/execution';
const get = (path) => http.get(__ENV.BASE_URL + path);
const post = (path, body) => http.post(__ENV.BASE_URL + path, body);
%s
export const options = {%s};
export default function (data) {%s}
`, r.top, r.options, r.body))
	inspections, err := k6.Inspector{Binary: binary, Root: root, Variables: r.variables, Mask: strings.Clone}.Inspect(t.Context(), []string{"load/test.js"})
	if err = cmp.Or(err, inspections[0].Problems.Err()); err != nil {
		t.Fatal(err)
	}
	test := inspections[0].Test
	test.Pacing, test.Policy.Margins = r.pacing, r.margins
	test.Pacing.Reset, test.Pacing.Budget = cmp.Or(r.pacing.Reset, artifact.ResetNever), cmp.Or(r.pacing.Budget, 6*time.Second)

	call := testenv.Call(t, func(ctx context.Context, p entry.Process) error {
		if err := r.measure(ctx, p, binary, artifact.Plan{Root: root, Tests: []artifact.PlanTest{test}}, out); err != nil {
			return err
		}
		results, err := summary.Run(filepath.Join(out, "run"))
		if err != nil {
			return err
		}
		return judging.Results(p, results, judging.Options{Out: out, Labels: r.labels})
	}, nil)
	o := outcome{T: t, code: call.Code, printed: call.Stderr + call.Stdout}
	t.Log("\n" + o.printed)
	var results artifact.Results
	if err := cmp.Or(artifact.Read(filepath.Join(out, artifact.VerdictFile), &o.Verdict), artifact.Read(filepath.Join(out, artifact.ResultsFile), &results)); err != nil {
		t.Fatal(err)
	}
	o.base, o.head = results.Find("test", artifact.Base), results.Find("test", artifact.Head)
	return o
}

// runAlike is for sides that are as fast as each other. At the default margins, every such
// test would have its own 1% chance of a false alarm.
func (r rig) runAlike(t *testing.T) outcome {
	t.Helper()
	r.margins = artifact.Margins{"median_pct": 50, "p90_pct": 100, "throughput_pct": 50}
	return r.run(t)
}

func (r rig) measure(ctx context.Context, p entry.Process, binary k6.Binary, plan artifact.Plan, out string) error {
	secrets, err := secret.Read(nil, p.LookupEnv)
	if err != nil {
		return err
	}
	plan.Target = artifact.Target{Kind: artifact.TargetCompose, Service: "app"}
	s := &session{dir: filepath.Join(out, "run"), k6: binary, generator: binary, run: artifact.Run{Plan: plan}}
	s.Setting = target.Setting{Getenv: p.Getenv, Plan: &s.run.Plan, Secrets: secrets, Progress: cli.NewProgress(p), Scratch: out}
	s.run.Variants = []artifact.VariantInfo{{Name: artifact.Head}, {Name: artifact.Base}}
	s.head = &side{variant: artifact.Variant{Name: artifact.Head, Variables: r.variables}, info: &s.run.Variants[0], build: &simulatedBuild{rig: &r, head: true}}
	s.base = &side{variant: artifact.Variant{Name: artifact.Base, Variables: r.variables}, info: &s.run.Variants[1], build: &simulatedBuild{rig: &r}}
	sides := s.sides()
	if r.alone {
		s.base, s.run.Variants = nil, s.run.Variants[:1]
	}
	if err := s.runTest(ctx, 0); err != nil {
		s.run.Failure = err.Error()
	}
	return cmp.Or(s.stop(ctx, sides...), artifact.Write(filepath.Join(s.dir, artifact.RunFile), &s.run))
}

func (o outcome) want(code int, inOutput ...string) outcome {
	o.Helper()
	if o.code != code {
		o.Fatalf("exit %d, want %d", o.code, code)
	}
	for _, part := range inOutput {
		if !strings.Contains(o.printed, part) {
			o.Errorf("the output lacks %q", part)
		}
	}
	return o
}

func (o outcome) wantHeadline(parts ...string) {
	o.Helper()
	for _, part := range parts {
		if !strings.Contains(o.Headline, part) {
			o.Errorf("the headline lacks %q: %s", part, o.Headline)
		}
	}
}

// wantAllWell requires a pass after a comparison in which every request succeeded.
func (o outcome) wantAllWell() outcome {
	o.Helper()
	if o.want(entry.ExitOK); o.head.Comparison == nil || *o.head.SuccessRate != 1 || *o.base.SuccessRate != 1 || len(o.Tests[0].Questions) > 0 {
		o.Errorf("head is %+v, with the questions %q", o.head, o.Tests[0].Questions)
	}
	return o
}

// runAtOnce runs subtests side by side. They mostly wait, so more of them fit than -parallel allows.
func runAtOnce(t *testing.T, tests map[string]func(*testing.T)) {
	testenv.Tool(t, "k6")
	slots := make(chan struct{}, 8)
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	all.Wait()
}

// wait answers after base's or head's time.
func wait(base, head time.Duration) func(*instance, http.ResponseWriter, *http.Request) {
	return func(i *instance, w http.ResponseWriter, _ *http.Request) {
		time.Sleep(pick(i, base, head))
		fmt.Fprint(w, "the products")
	}
}

const (
	ms     = time.Millisecond
	steady = "scenarios: {load: {executor: 'constant-arrival-rate', rate: 25, duration: '1m', preAllocatedVUs: 12}}"
)
