// Package remote reaches the machines of a hosts.json over SSH. It runs no command
// on them and writes nothing there: it only forwards connections, to the Docker
// socket and to ports.
//
// A machine is never trusted without a pinned host key. One that stops answering
// is declared lost, which ends every connection through it, so nothing waits on it.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"golang.org/x/crypto/ssh"
)

const (
	defaultDockerSocket = "/var/run/docker.sock"
	attemptTimeout      = 20 * time.Second
	firstPause          = 200 * time.Millisecond
	longestPause        = 2 * time.Second
)

// Options says how to connect.
type Options struct {
	// BootTimeout is how long a machine may take to boot.
	BootTimeout time.Duration
	// Silence is how long a connected machine may leave a keep-alive unanswered.
	Silence time.Duration
	// Waiting is told why each attempt failed.
	Waiting func(reason error)
	// Lost is called once if the machine is lost.
	Lost func(LostError)
}

// untrusted is the one failure that waiting cannot mend.
type untrusted struct{ offered ssh.PublicKey }

func (untrusted) Error() string { return "the host key is not a pinned one" }

// Connect logs in and opens the way to the Docker socket. It repeats both while
// the machine boots: a login from before the account joined the docker group would
// never get through. A host key that is not pinned is bad input.
func (e *Entry) Connect(ctx context.Context, options Options) (*Host, error) {
	waiting, cancel := context.WithTimeout(ctx, options.BootTimeout)
	defer cancel()
	var client *ssh.Client
	var reason error
	err := retry.Policy{First: firstPause, Longest: longestPause, Growth: 1.5}.Do(waiting, func() (err error) {
		if client, err = e.attempt(waiting); err == nil {
			return nil
		} else if key, ok := errors.AsType[untrusted](err); ok {
			return e.distrust(key.offered)
		}
		if reason == nil || waiting.Err() == nil {
			reason = err
		}
		options.Waiting(fmt.Errorf("%s: %w", e, reason))
		return retry.Again(err)
	})
	switch {
	case err == nil:
		return newHost(e, client, options)
	case waiting.Err() == nil:
		return nil, err
	}
	return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%s is not ready after %s: %w", e, options.BootTimeout, reason))
}

func (e *Entry) attempt(ctx context.Context) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", e.endpoint)
	if err != nil {
		return nil, fmt.Errorf("%w; check its address, and that the firewall lets this machine in", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	session, channels, requests, err := ssh.NewClientConn(conn, e.endpoint, &ssh.ClientConfig{
		User: e.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(e.signer)},
		HostKeyCallback: e.verify, HostKeyAlgorithms: e.algorithms(),
	})
	if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, fmt.Errorf("it refuses the login of %q; add the public half of %s to that account's authorized_keys", e.User, e.KeyFile)
	} else if err != nil {
		return nil, err
	}
	client := ssh.NewClient(session, channels, requests)
	if err := e.knock(client); err != nil {
		_ = client.Close()
		return nil, fmt.Errorf("%w; start Docker there, add %q to the docker group, and let sshd forward (AllowTcpForwarding, AllowStreamLocalForwarding)", err, e.User)
	}
	return client, nil
}

func (e *Entry) dockerSocket() string { return cmp.Or(e.DockerSocket, defaultDockerSocket) }

// knock finds out whether the Docker engine takes connections.
func (e *Entry) knock(client *ssh.Client) error {
	conn, err := client.Dial("unix", e.dockerSocket())
	if err != nil {
		return fmt.Errorf("its Docker socket %s cannot be opened (%w)", e.dockerSocket(), err)
	}
	_ = conn.Close()
	return nil
}

func (e *Entry) verify(_ string, _ net.Addr, offered ssh.PublicKey) error {
	if slices.ContainsFunc(e.pinned, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), offered.Marshal()) }) {
		return nil
	}
	return untrusted{offered}
}

// algorithms asks first for the kinds of key that are pinned, as a machine has
// several and shows one. The others follow, so that there is a key to report.
func (e *Entry) algorithms() (names []string) {
	for _, key := range e.pinned {
		if key.Type() == ssh.KeyAlgoRSA {
			names = append(names, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			names = append(names, key.Type())
		}
	}
	return append(names, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512)
}

func (e *Entry) distrust(offered ssh.PublicKey) error {
	problem, fault := e.keysAt, "which is not among its host_keys"
	if len(e.pinned) == 0 {
		fault = "and has no host_keys to check it against"
	}
	problem.Cause = fmt.Sprintf("%s offered the host key %q, %s", e, bytes.TrimSpace(ssh.MarshalAuthorizedKey(offered)), fault)
	problem.Remedy = "if /etc/ssh/ssh_host_*_key.pub on that machine has this key, put it in host_keys; if not, another machine is answering"
	return problem.Err()
}

// internalAddress falls back on the address that the connection went to.
func (e *Entry) internalAddress(client *ssh.Client) netip.Addr {
	if address, err := netip.ParseAddr(e.InternalAddress); err == nil {
		return address
	}
	return client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
}
