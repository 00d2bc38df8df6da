package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	keepAliveInterval = 2 * time.Second
	// A machine that is being preempted stops its containers up to shutdownLag before its sshd.
	shutdownLag = 5 * time.Second
)

// LostError says that a machine went away during the run.
type LostError struct {
	host  *Entry
	cause error
}

func (e LostError) Error() string {
	text := fmt.Sprintf("%s was lost during the run: %v", e.host, e.cause)
	if e.host.Spot {
		text += "; it is a Spot VM, so it was probably preempted"
	}
	return text + "; this says nothing about the component, so run it again"
}

// Host is a connected machine.
type Host struct {
	*Entry
	// Internal is the address at which the load hosts reach it.
	Internal netip.Addr
	// Socket is a path on this machine, open to this user alone, that leads to its Docker engine.
	Socket string

	client  *ssh.Client
	options Options
	ending  sync.Once
	ended   chan struct{}
	lost    atomic.Bool
}

func newHost(e *Entry, client *ssh.Client, options Options) (*Host, error) {
	h := &Host{Entry: e, Internal: e.internalAddress(client), client: client, options: options, ended: make(chan struct{})}
	// Not under TMPDIR, because a socket's path must be short.
	dir, err := os.MkdirTemp("/tmp", "cperf-ssh-")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("forward the Docker socket: %w", err), client.Close())
	}
	h.Socket = filepath.Join(dir, "docker.sock")
	listener, err := net.Listen("unix", h.Socket)
	if err != nil {
		h.Close()
		return nil, fmt.Errorf("forward the Docker socket: %w", err)
	}
	go h.serve(listener, "unix", e.dockerSocket())
	go func() {
		defer listener.Close()
		h.keepAlive()
	}()
	return h, nil
}

// Close ends every connection through the machine.
func (h *Host) Close() {
	h.end(nil)
	_ = os.RemoveAll(filepath.Dir(h.Socket)) // it holds only the socket
}

// Lost reports whether the machine has gone.
func (h *Host) Lost() bool { return h.lost.Load() }

// end takes the cause of a loss, or nil.
func (h *Host) end(cause error) {
	h.ending.Do(func() {
		if cause != nil {
			h.lost.Store(true)
			h.options.Lost(LostError{h.Entry, cause})
		}
		_ = h.client.Close()
		close(h.ended)
	})
}

func (h *Host) keepAlive() {
	for {
		select {
		case <-h.ended:
			return
		case <-time.After(keepAliveInterval):
			h.ask(h.ping)
		}
	}
}

func (h *Host) ping() error {
	if _, _, err := h.client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
		return errors.New("its SSH connection was cut")
	}
	return nil
}

// ask declares the machine lost unless a question succeeds in time.
func (h *Host) ask(question func() error) {
	timer := time.AfterFunc(h.options.Silence, func() { h.end(fmt.Errorf("it has not answered for %s", h.options.Silence)) })
	defer timer.Stop()
	if err := question(); err != nil {
		h.end(err)
	}
}

// Confirm is for when something has failed: if the cause is that the machine or
// its engine has gone, the loss has been reported by the time that it returns.
func (h *Host) Confirm(ctx context.Context) {
	if h.Spot {
		select {
		case <-time.After(shutdownLag):
		case <-h.ended:
		case <-ctx.Done():
			return
		}
	}
	h.ask(h.ping)
	h.ask(func() error { return h.knock(h.client) })
}

// DialContext connects from the machine.
func (h *Host) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return h.client.DialContext(ctx, network, address)
}

// Forward opens a loopback port here that leads to an address as the machine sees it.
func (h *Host) Forward(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("forward a port of %s: %w", h, err)
	}
	go h.serve(listener, "tcp", address)
	return listener, nil
}

func (h *Host) serve(listener net.Listener, network, address string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			if far, err := h.client.Dial(network, address); err == nil {
				join(near, far)
			}
		}()
	}
}

// join copies both ways until the far end is done. The near end may finish first
// and still listen: that is how Docker's API ends a container's standard input.
func join(near, far net.Conn) {
	defer far.Close()
	go func() {
		_, _ = io.Copy(far, near) // either end sees a broken stream for itself
		_ = far.(interface{ CloseWrite() error }).CloseWrite()
	}()
	_, _ = io.Copy(near, far)
}
