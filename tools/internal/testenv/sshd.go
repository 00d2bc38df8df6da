package testenv

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

const sshdConfig = `HostKey %q
AuthorizedKeysFile %q
StrictModes no
UsePAM no
UseDNS no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin prohibit-password
PermitUserRC no
AllowTcpForwarding %s
AllowStreamLocalForwarding local
`

// SSHServer is a real sshd in front of the tests' Docker engine.
type SSHServer struct {
	// Address is ip:port, and User is the only one who can log in: whoever runs the test.
	Address, User string
	// HostKey is "type base64".
	HostKey      string
	DockerSocket string
	// Stop cuts every connection and accepts no more. The test's end calls it too.
	Stop func()
	// ForbidRemoteForwarding keeps later connections from opening a port on the server.
	ForbidRemoteForwarding func() error
}

// SSHD starts a server on a free loopback port that accepts one public key,
// given as a line of authorized_keys.
func SSHD(t testing.TB, authorizedKey string) SSHServer {
	t.Helper()
	return SSHDAt(t, "127.0.0.1:0", authorizedKey)
}

// SSHDAt is SSHD on a given loopback address, such as 127.0.0.5:2222.
func SSHDAt(t testing.TB, address, authorizedKey string) SSHServer {
	t.Helper()
	socket, isSocket := strings.CutPrefix(Docker(t), "unix://")
	if !isSocket {
		missing(t, "CPERF_TEST_DOCKER_HOST is not a unix:// socket, so sshd cannot forward it")
	}
	const program = "/usr/sbin/sshd"
	Tool(t, program)
	if os.Geteuid() == 0 {
		// Run by root, sshd needs this empty folder, which its service would create.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Fatal(err)
		}
	}
	hostKeyFile, hostKey := SSHKey(t)
	config, authorized := hostKeyFile+".config", hostKeyFile+".authorized"
	configure := func(forwarding string) error {
		return os.WriteFile(config, fmt.Appendf(nil, sshdConfig, hostKeyFile, authorized, forwarding), 0o600)
	}
	account, err := user.Current()
	if err := errors.Join(err,
		os.WriteFile(authorized, []byte(authorizedKey+"\n"), 0o600),
		configure("yes"),
	); err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	go func() {
		defer close(served)
		serveEach(t, listener.(*net.TCPListener), []string{program, "-i", "-f", config, "-E", hostKeyFile + ".log"})
	}()
	stop := sync.OnceFunc(func() {
		_ = listener.Close()
		<-served
	})
	t.Cleanup(stop)
	return SSHServer{
		Address: listener.Addr().String(), User: account.Username, HostKey: hostKey, DockerSocket: socket,
		Stop: stop, ForbidRemoteForwarding: func() error { return configure("local") },
	}
}

// serveEach starts a program for each connection, as inetd does. A listening
// sshd would leave its sessions running when it is stopped.
func serveEach(t testing.TB, listener *net.TCPListener, args []string) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		socket, err := conn.File()
		var session *process.Process
		if err == nil {
			session, err = process.Start(process.Spec{Args: args, Stdin: socket, Stdout: socket})
		}
		if err := errors.Join(err, socket.Close(), conn.Close()); err != nil {
			t.Errorf("start sshd: %v", err)
			continue
		}
		defer session.Stop(0)
	}
}

// SSHKey writes a new private key, and returns its path and its public key as "type base64".
func SSHKey(t testing.TB) (file, public string) {
	t.Helper()
	key, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	block, privateErr := ssh.MarshalPrivateKey(private, "")
	wire, publicErr := ssh.NewPublicKey(key)
	if err := errors.Join(privateErr, publicErr); err != nil {
		t.Fatal(err)
	}
	file = filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, pem.EncodeToMemory(block), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(wire)))
}
