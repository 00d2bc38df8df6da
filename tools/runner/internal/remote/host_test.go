package remote

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func machine(t *testing.T) artifact.Host {
	key, public := testenv.SSHKey(t)
	s := testenv.SSHD(t, public)
	return artifact.Host{Address: s.Address, User: s.User, KeyFile: key, HostKeys: []string{s.HostKey}, DockerSocket: s.DockerSocket}
}

func patient() Options {
	return Options{BootTimeout: time.Minute, Silence: time.Minute, Waiting: func(error) {}, Lost: func(LostError) {}}
}

func connect(t *testing.T, host artifact.Host, options Options) (*Host, error) {
	t.Helper()
	text, _ := json.Marshal(artifact.Hosts{Load: []artifact.Host{host}}) // it is plain data
	file, err := readText(t, t.TempDir(), string(text))
	if err != nil {
		t.Fatal(err)
	}
	connected, err := file.Load[0].Connect(t.Context(), options)
	if err == nil {
		t.Cleanup(connected.Close)
	}
	return connected, err
}

// socketPath is short enough for a socket, which a path in t.TempDir may not be.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "cperf-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "sock")
}

// askEngine returns the engine's answer to a ping, which is empty if the connection fails.
func askEngine(socket string) string {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET /_ping HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

// relay stands between client and server, and drops all traffic once it is frozen.
type relay struct {
	address string
	frozen  atomic.Bool
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &relay{address: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", server); err == nil && !r.frozen.Load() {
				go r.pass(near, far)
				go r.pass(far, near)
			} else {
				near.Close()
			}
		}
	}()
	return r
}

func (r *relay) pass(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if !r.frozen.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
}

func TestABootingMachineIsWaitedFor(t *testing.T) {
	t.Parallel()
	host, options := machine(t), patient()
	r, engine := newRelay(t, host.Address), host.DockerSocket
	r.frozen.Store(true)
	host.Address, host.DockerSocket = r.address, socketPath(t)
	var reasons []string
	options.Waiting = func(reason error) {
		if reasons = append(reasons, reason.Error()); !r.frozen.Swap(false) {
			_ = os.Symlink(engine, host.DockerSocket) // the test fails without it
		}
	}
	connected, err := connect(t, host, options)
	if err != nil || len(reasons) < 2 || !strings.Contains(reasons[len(reasons)-1], "docker group") {
		t.Fatalf("error %v after %q, want a wait for sshd and then for Docker", err, reasons)
	}
	if answer := askEngine(connected.Socket); !strings.HasSuffix(answer, "OK") || connected.Internal.String() != "127.0.0.1" {
		t.Errorf("the engine at %s answered %q", connected.Internal, answer)
	}
	dir := filepath.Dir(connected.Socket)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder is not private: %v, %v", info, err)
	}
	connected.Close()
	if _, err := os.Stat(dir); err == nil || connected.Lost() {
		t.Errorf("after Close: the folder gives %v, and lost is %v", err, connected.Lost())
	}
}

func TestARefusedLoginIsRetriedUntilTheDeadline(t *testing.T) {
	t.Parallel()
	host, options := machine(t), patient()
	host.KeyFile, _ = testenv.SSHKey(t)
	options.BootTimeout = 8 * time.Second
	attempts := 0
	options.Waiting = func(error) { attempts++ }
	_, err := connect(t, host, options)
	if entry.ExitCode(err) != entry.ExitNotMeasured || !strings.Contains(err.Error(), "authorized_keys") || attempts < 2 {
		t.Errorf("after %d attempts: %v", attempts, err)
	}
}

func TestAMachineWithoutAPinnedKeyIsRefusedAndItsKeyShown(t *testing.T) {
	t.Parallel()
	host := machine(t)
	offered := host.HostKeys[0]
	host.HostKeys = nil
	if _, err := connect(t, host, patient()); entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), offered) {
		t.Errorf("got %v, want bad input that shows %s", err, offered)
	}
}

func TestASilentMachineIsLostAndNothingWaitsOnIt(t *testing.T) {
	t.Parallel()
	host, options, losses := machine(t), patient(), make(chan LostError, 2)
	r := newRelay(t, host.Address)
	host.Address, options.Silence, options.Lost = r.address, time.Second, func(loss LostError) { losses <- loss }
	connected, err := connect(t, host, options)
	if err != nil {
		t.Fatal(err)
	}
	r.frozen.Store(true)
	if answer := askEngine(connected.Socket); answer != "" || !connected.Lost() || len(losses) != 1 {
		t.Fatalf("answer %q, lost %v, %d reports", answer, connected.Lost(), len(losses))
	}
	if loss := <-losses; !strings.Contains(loss.Error(), "has not answered for 1s") {
		t.Error(loss)
	}
}

func TestConfirmTellsAWorkingMachineFromOneWhoseEngineHasGone(t *testing.T) {
	t.Parallel()
	host := machine(t)
	link := socketPath(t)
	if err := os.Symlink(host.DockerSocket, link); err != nil {
		t.Fatal(err)
	}
	host.DockerSocket = link
	connected, err := connect(t, host, patient())
	if err != nil {
		t.Fatal(err)
	}
	if connected.Confirm(t.Context()); connected.Lost() {
		t.Fatal("a working machine is lost")
	}
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	if connected.Confirm(t.Context()); !connected.Lost() {
		t.Error("a machine without an engine is not lost")
	}
}
