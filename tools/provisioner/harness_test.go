package provisioner_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
	"gitlab.com/cperf/cperf/tools/provisioner"
)

const beProvisioner = "BE_GCP_PROVISIONER"

// TestMain doubles as the binary, for the tests that send real signals. It also
// leaves the Google libraries nothing to find but a server that fails the tests.
func TestMain(m *testing.M) {
	if os.Getenv(beProvisioner) != "" {
		entry.Run(provisioner.Main)
	}
	var contacted atomic.Bool
	tripwire := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(os.Stderr, "FAIL: a test asked for %s%s\n", r.Host, r.URL.Path)
		contacted.Store(true)
		w.WriteHeader(http.StatusForbidden)
	}))
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "GCE_METADATA_HOST": tripwire.Listener.Addr().String(), "GOOGLE_APPLICATION_CREDENTIALS": "",
		"HTTPS_PROXY": tripwire.URL, "HTTP_PROXY": tripwire.URL, "NO_PROXY": "", "no_proxy": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	code := m.Run()
	os.RemoveAll(home)
	if contacted.Load() {
		code = 1
	}
	os.Exit(code)
}

// A project is a fake Compute Engine that other people use too, and a job's folder.
type project struct {
	*gcetest.Server
	t           *testing.T
	env         map[string]string
	plan, hosts string
}

const run = "7-42"

func newProject(t *testing.T, options gcetest.Options) *project {
	t.Helper()
	dir := t.TempDir()
	p := &project{Server: gcetest.Start(t, options), t: t, plan: filepath.Join(dir, "plan.json"), hosts: filepath.Join(dir, "out", "hosts.json")}
	p.env = p.Env()
	p.env["CPERF_GCP_RUN_ID"] = run
	p.writePlan(artifact.Plan{Target: artifact.Target{Kind: artifact.TargetCompose}})
	p.addLookalikes()
	return p
}

// addLookalikes adds old resources that each lack one of cperf's marks.
func (p *project) addLookalikes() {
	labels := map[string]string{"managed-by": "cperf", "cperf-run": run, "cperf-lifetime-seconds": "60"}
	zone := gcetest.Zones[0]
	p.AddVM(zone, "database", nil)
	p.AddVM(zone, "clone-for-debugging", labels)
	p.AddVM(zone, "cperf-other-abcdef-load1", labels)
	for label := range labels {
		others := maps.Clone(labels)
		delete(others, label)
		p.AddVM(zone, "cperf-"+run+"-abcdef-"+label[strings.LastIndex(label, "-")+1:], others)
	}
	const description = "managed-by=cperf cperf-run=" + run + " cperf-lifetime-seconds=60"
	p.AddRule("allow-office", description)
	p.AddRule("cperf-"+run+"-abcdef-ssh", "")
	p.AddRule("cperf-"+run+"-abcdef-deny", "a copy of "+description)

	before := p.Foreign()
	p.t.Cleanup(func() {
		for _, call := range p.Calls() {
			if slices.Contains(before, filepath.Join(call.Zone, call.Name)) {
				p.t.Errorf("%s was called on %s, which is not cperf's", call.Route, call.Name)
			}
		}
		if after := p.Foreign(); slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(after, name) }) {
			p.t.Errorf("of %v only %v remain", before, after)
		}
	})
}

func (p *project) writePlan(plan artifact.Plan) {
	p.t.Helper()
	if err := artifact.Write(p.plan, &plan); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) args(subcommand string, more []string) []string {
	args := []string{subcommand, "--endpoint", p.URL}
	if subcommand == "up" {
		args = append(args, "--out", p.hosts, p.plan)
	}
	return append(args, more...)
}

func (p *project) call(subcommand string, args ...string) testenv.Result {
	return testenv.Call(p.t, provisioner.Main, p.env, p.args(subcommand, args)...)
}

// expect runs a subcommand, and checks its exit code and a part of its output.
func (p *project) expect(code int, text, subcommand string, args ...string) testenv.Result {
	p.t.Helper()
	result := p.call(subcommand, args...)
	if output := result.Stdout + result.Stderr; result.Code != code || !strings.Contains(output, text) {
		p.t.Fatalf("%s %v: exit %d, want %d and %q in:\n%s", subcommand, args, result.Code, code, text, output)
	}
	return result
}

func (p *project) up(args ...string) artifact.Hosts {
	p.t.Helper()
	p.expect(0, "wrote "+p.hosts, "up", args...)
	var hosts artifact.Hosts
	if err := artifact.Read(p.hosts, &hosts); err != nil {
		p.t.Fatal(err)
	}
	return hosts
}

// process prepares a subcommand as a process of its own.
func (p *project) process(subcommand string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], p.args(subcommand, nil)...)
	cmd.Env = []string{beProvisioner + "=1"}
	for _, name := range []string{"HOME", "GCE_METADATA_HOST", "HTTPS_PROXY", "HTTP_PROXY"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr = p.t.Output()
	return cmd
}

// expectLeft checks the number of cperf's resources, once every late effect has happened.
func (p *project) expectLeft(want int) {
	p.t.Helper()
	p.Wait()
	if left := p.Leftovers(); len(left) != want {
		p.t.Fatalf("%d resources are left, want %d: %v", len(left), want, left)
	}
}

// wholeRun is two VMs and three firewall rules.
const wholeRun = 5
