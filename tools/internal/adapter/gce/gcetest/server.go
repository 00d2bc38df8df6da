// Package gcetest is a fake Compute Engine for the real client to talk to. It
// keeps state, refuses what Compute Engine is known to refuse, pages its lists,
// reports a failed operation with HTTP 200, and fails on demand.
package gcetest

import (
	"maps"
	"net"
	"net/http"
	"net/http/httptest"

	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// Project is the only project that the fake knows.
const Project = "perf-test"

// Zones are the only zones that it knows. The last is in another region.
var Zones = []string{"us-east1-b", "us-east1-c", "europe-west1-b"}

// Options shapes a fake. The zero value answers at once.
type Options struct {
	// OperationDelay is how long an insertion or a deletion is pending.
	OperationDelay time.Duration
	// HidePending keeps a resource invisible until its insertion is done.
	HidePending bool
	// BootDelay is the time from a VM's insertion until it publishes its host key.
	BootDelay time.Duration
	// SilentConsole and NoGuestAttributes each close one way to the host key.
	SilentConsole, NoGuestAttributes bool
	// Boot supplies the machine behind a VM. It must accept the key, given as
	// "type base64", at the address: a loopback IP of the VM's own, and SSHPort.
	// Without Boot nothing listens there.
	Boot func(authorizedKey, address string) Machine
}

// Machine is what stands in for a VM.
type Machine struct {
	HostKey string
	// Stop, if set, is called when the VM is deleted or preempted.
	Stop func()
}

// Server is the fake. Its methods are safe for concurrent use.
type Server struct {
	// URL is the value for --endpoint.
	URL string
	// SSHPort is the value for --ssh-port.
	SSHPort string

	options Options
	env     map[string]string
	web     *httptest.Server
	// busy counts the open connections and the delayed effects, which closed cancels.
	busy   atomic.Int32
	closed chan struct{}

	mu         sync.Mutex
	calls      []Call
	intercept  func(Call) Fault
	resources  map[string]*resource
	operations map[string]*operation
	byRequest  map[string]*operation
	inserted   int
}

// Start runs a fake until the test ends.
func Start(t testing.TB, options Options) *Server {
	s := &Server{
		options: options, closed: make(chan struct{}),
		resources: map[string]*resource{}, operations: map[string]*operation{}, byRequest: map[string]*operation{},
	}
	s.web = httptest.NewUnstartedServer(s.routes())
	s.web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.busy.Add(map[http.ConnState]int32{http.StateNew: 1, http.StateClosed: -1}[state])
	}
	s.web.Start()
	// The server holds its port on 127.0.0.1 alone, so it is free on the VMs' addresses.
	s.URL, s.SSHPort = s.web.URL, strconv.Itoa(s.web.Listener.Addr().(*net.TCPAddr).Port)
	s.env = map[string]string{"CPERF_GCP_PROJECT": Project, "CPERF_GCP_ZONES": strings.Join(Zones, ","), "CPERF_GCP_SSH_PORT": s.SSHPort}
	t.Cleanup(func() {
		close(s.closed)
		s.Wait()
		s.web.Close()
	})
	return s
}

// StartWithSSHD runs a fake whose VMs are real SSH servers in front of the tests' Docker engine.
func StartWithSSHD(t testing.TB, options Options) *Server {
	t.Helper()
	// VMs boot on other goroutines, where a test cannot be skipped.
	_, key := testenv.SSHKey(t)
	probe := testenv.SSHD(t, key)
	probe.Stop()
	options.Boot = func(authorizedKey, address string) Machine {
		server := testenv.SSHDAt(t, address, authorizedKey)
		return Machine{HostKey: server.HostKey, Stop: server.Stop}
	}
	s := Start(t, options)
	s.env["CPERF_GCP_SSH_USER"], s.env["CPERF_GCP_DOCKER_SOCKET"] = probe.User, probe.DockerSocket
	return s
}

// Env returns the variables that fit gcp-provisioner to this fake. It still needs --endpoint.
func (s *Server) Env() map[string]string { return maps.Clone(s.env) }

// Wait returns when no request, operation or boot is under way. It cuts the
// clients' connections, so that nothing sent by a killed process arrives later.
func (s *Server) Wait() {
	// Connections are accepted in order: once this one is answered, all earlier ones are counted.
	if reply, err := s.web.Client().Get(s.URL); err == nil {
		reply.Body.Close()
	}
	for s.busy.Load() > 0 {
		s.web.CloseClientConnections()
		time.Sleep(2 * time.Millisecond)
	}
}

// after runs an effect later, without the lock.
func (s *Server) after(delay time.Duration, effect func()) {
	s.busy.Add(1)
	go func() {
		defer s.busy.Add(-1)
		select {
		case <-time.After(delay):
			effect()
		case <-s.closed:
		}
	}()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(name, method, path string, handle handler) {
		mux.HandleFunc(method+" /compute/v1/projects/{project}"+path, s.serve(name, handle))
	}
	route(InsertVM, "POST", "/zones/{zone}/instances", s.insertVM)
	route(GetVM, "GET", "/zones/{zone}/instances/{name}", s.getVM)
	route(DeleteVM, "DELETE", "/zones/{zone}/instances/{name}", s.delete)
	route(ReadConsole, "GET", "/zones/{zone}/instances/{name}/serialPort", s.readConsole)
	route(ReadAttributes, "GET", "/zones/{zone}/instances/{name}/getGuestAttributes", s.readAttributes)
	route(ListVMs, "GET", "/aggregated/instances", s.listVMs)
	route(InsertRule, "POST", "/global/firewalls", s.insertRule)
	route(DeleteRule, "DELETE", "/global/firewalls/{name}", s.delete)
	route(ListRules, "GET", "/global/firewalls", s.listRules)
	route(GetOperation, "GET", "/zones/{zone}/operations/{name}", s.getOperation)
	route(GetOperation, "GET", "/global/operations/{name}", s.getOperation)
	return mux
}
