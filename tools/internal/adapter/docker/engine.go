// Package docker is the adapter for the Docker Engine API. It works the same
// against a local socket and a remote engine: nothing here assumes that the
// engine shares this machine's files or its localhost.
//
// Every call has a deadline and a limit on its reply. An engine that stops
// answering is declared lost, which ends every call, so nothing waits on it.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"github.com/moby/moby/client"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

const (
	defaultSocket = "/var/run/docker.sock"
	// serviceWait is how long a CI job waits for its docker:dind service.
	serviceWait  = 90 * time.Second
	pingTimeout  = 10 * time.Second
	maxHostBytes = 64 << 10
)

// clientVariables are what Docker's own tools need to find the engine, their
// configuration and their helpers.
var clientVariables = []string{
	"PATH", "HOME", "XDG_RUNTIME_DIR",
	"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "DOCKER_CONFIG", "DOCKER_BUILDKIT",
	"DOCKER_DEFAULT_PLATFORM", "BUILDKIT_NO_CLIENT_TOKEN",
}

// Engine is a connection to one Docker engine.
type Engine struct {
	// api goes through transport. The SDK takes over a connection only on a
	// transport of its own, so attaching to a container is left to attacher.
	api, attacher *client.Client
	transport     *transport
	// alive ends when the engine is lost or closed. silence counts the intervals since its last reply.
	alive   context.Context
	end     context.CancelCauseFunc
	silence atomic.Int64

	// Variables is the environment that lets Compose reach the same engine.
	Variables map[string]string
	// Address is where ports that the engine publishes are reached from here.
	Address netip.Addr
	// Local is true when those ports can stay on the loopback interface.
	Local bool
	// Tunnel is set for an engine on another machine whose socket is forwarded to
	// this one. Address is then where its ports are published, out of reach from here.
	Tunnel *Tunnel
}

// Tunnel leads to an engine on another machine.
type Tunnel struct {
	// Socket is a path on this machine, and Address is the other machine's.
	Socket  string
	Address netip.Addr
	// Lost reports whether that machine has gone for good.
	Lost func() bool
}

func newEngine(getenv func(string) string) *Engine {
	e := &Engine{Variables: proxy.Variables(getenv)}
	e.alive, e.end = context.WithCancelCause(context.Background())
	for _, name := range clientVariables {
		if value := getenv(name); value != "" {
			e.Variables[name] = value
		}
	}
	return e
}

// ConnectThrough reaches an engine through a tunnel, whatever the variables say of another.
func ConnectThrough(ctx context.Context, getenv func(string) string, tunnel Tunnel) (*Engine, error) {
	e, endpoint := newEngine(getenv), &url.URL{Scheme: "unix", Path: tunnel.Socket}
	e.Tunnel, e.Address, e.Variables["DOCKER_HOST"] = &tunnel, tunnel.Address, endpoint.String()
	for _, name := range []string{"DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"} {
		delete(e.Variables, name)
	}
	// While a machine boots, systemd holds the socket open for an engine that is not yet there.
	if err := e.awaitDial(ctx, endpoint); err != nil {
		return nil, fmt.Errorf("reach its Docker engine: %w", err)
	}
	return e, nil
}

// awaitDial is dial for an engine that may still be starting.
func (e *Engine) awaitDial(ctx context.Context, endpoint *url.URL) error {
	return retry.Policy{First: 100 * time.Millisecond, Longest: 500 * time.Millisecond, Within: serviceWait}.Do(ctx, func() error {
		err := e.dial(ctx, endpoint)
		if err != nil && !e.Lost() {
			return retry.Again(err)
		}
		return err
	})
}

// Connect finds the engine as the docker command would.
func Connect(ctx context.Context, getenv func(string) string) (*Engine, error) {
	e := newEngine(getenv)
	host := cmp.Or(getenv("DOCKER_HOST"), e.contextHost(ctx), "unix://"+defaultSocket)
	e.Variables["DOCKER_HOST"] = host
	delete(e.Variables, "DOCKER_CONTEXT")
	endpoint, err := url.Parse(host)
	if err != nil || endpoint.Scheme != "unix" && endpoint.Scheme != "tcp" {
		return nil, fmt.Errorf("cannot use the Docker engine at %q: set DOCKER_HOST to a unix:// or tcp:// address", host)
	}
	maps.Copy(e.Variables, proxy.Variables(getenv, endpoint.Hostname()))

	dial := e.dial
	if endpoint.Scheme == "tcp" && getenv("GITLAB_CI") != "" {
		dial = e.awaitDial
	}
	if err := dial(ctx, endpoint); err != nil {
		return nil, fmt.Errorf("reach the Docker engine at %s: %w; start Docker or set DOCKER_HOST"+
			" (a docker:dind service needs a privileged runner that shares /certs/client)", host, err)
	}
	if err := e.locate(ctx, endpoint); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close ends the connection.
func (e *Engine) Close() error {
	e.end(net.ErrClosed)
	e.transport.base.CloseIdleConnections()
	return e.attacher.Close()
}

// contextHost asks the docker command for its current context, as Docker Desktop and Colima set it.
func (e *Engine) contextHost(ctx context.Context) string {
	if e.Variables["DOCKER_HOST"] != "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, questionLimits.time)
	defer cancel()
	host := bounded.Buffer{Limit: maxHostBytes}
	err := process.Run(ctx, process.Spec{
		Args: []string{"docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"},
		Env:  process.Environment(e.Variables), Stdout: &host,
	})
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(host.Bytes()))
}

// dial reads the certificates anew each time: dind writes them while it starts.
func (e *Engine) dial(ctx context.Context, endpoint *url.URL) error {
	options := []client.Opt{client.WithHost(endpoint.String())}
	if certs := e.Variables["DOCKER_CERT_PATH"]; endpoint.Scheme == "tcp" && (certs != "" || e.Variables["DOCKER_TLS_VERIFY"] != "") {
		certs = cmp.Or(certs, e.configDir())
		options = append(options, client.WithTLSClientConfig(
			filepath.Join(certs, "ca.pem"), filepath.Join(certs, "cert.pem"), filepath.Join(certs, "key.pem")))
	}
	attacher, err := client.New(options...)
	if err != nil {
		return err
	}
	transport := newTransport(e, attacher.Dialer())
	api, err := client.New(client.WithHost(endpoint.String()), client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, pingTimeout, fmt.Errorf("%w within %s", ErrNoAnswer, pingTimeout))
	defer cancel()
	if _, err := api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		transport.base.CloseIdleConnections()
		return plain(err)
	}
	if attacher, err = client.New(append(options, client.WithAPIVersion(api.ClientVersion()))...); err != nil {
		return err
	}
	e.api, e.attacher, e.transport = api, attacher, transport
	go e.watch(pingInterval)
	return nil
}

// locate works out where published ports are reached.
func (e *Engine) locate(ctx context.Context, endpoint *url.URL) error {
	if endpoint.Scheme == "unix" {
		if gateway, ok := e.ownGateway(ctx); ok {
			e.Address = gateway
		} else {
			e.Address, e.Local = netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
		}
		return nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", endpoint.Hostname())
	if err != nil {
		return fmt.Errorf("find the address of the Docker engine: %w", err)
	}
	e.Address = addresses[0].Unmap()
	for _, address := range addresses {
		if address.Unmap().Is4() {
			e.Address = address.Unmap()
			break
		}
	}
	return nil
}

// ownGateway serves a job that runs in a container with the host's socket
// mounted: there, the host is the gateway and not localhost.
func (e *Engine) ownGateway(ctx context.Context) (netip.Addr, bool) {
	if _, err := os.Stat("/.dockerenv"); err != nil {
		return netip.Addr{}, false
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return netip.Addr{}, false
	}
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{})
	if err != nil {
		return netip.Addr{}, false
	}
	for _, container := range containers.Items {
		if container.NetworkSettings == nil {
			continue
		}
		for _, network := range container.NetworkSettings.Networks {
			for _, address := range own {
				if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr() == network.IPAddress {
					return network.Gateway, network.Gateway.IsValid()
				}
			}
		}
	}
	return netip.Addr{}, false
}
