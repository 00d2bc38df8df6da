package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A supervisor is this program, started again with supervisorVariable set. It runs
// one program and adopts that program's orphans, so that all descendants stay below it.
//
// It reads its orders from a pipe, the lifeline. SIGTERM is passed on to every
// descendant. When the lifeline closes, as it does if cperf is killed, or when the
// program ends unasked, it kills them all. Then it ends as the program did.
const (
	supervisorName     = "cperf-supervisor"
	supervisorVariable = "CPERF_INTERNAL_SUPERVISOR"
	lifelineFile       = 3
	// killPause is the time between two passes over the descendants, which may be forking.
	killPause = 10 * time.Millisecond
	// exitCannotRun is a shell's code for a program that could not be run.
	exitCannotRun = 126
)

// orders keeps the program's environment away from the supervisor's own runtime.
type orders struct {
	Path      string
	Args, Env []string
	Cgroup    cgroup
}

func init() {
	if len(os.Args) == 1 && os.Getenv(supervisorVariable) != "" {
		supervise()
	}
}

func (p *Process) startSupervised(cores []int) error {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := p.cmd
	o := orders{Path: cmd.Path, Args: cmd.Args, Env: cmd.Environ()}
	cmd.Path, cmd.Args, cmd.Env = "/proc/self/exe", []string{supervisorName}, []string{supervisorVariable + "=1", "GOMAXPROCS=1"}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(startOn(cores, cmd), theirs.Close()); err != nil {
		return errors.Join(err, ours.Close())
	}
	o.Cgroup = newCgroup(cmd.Process.Pid)
	p.lifeline, p.meter.cgroup = ours, o.Cgroup
	_ = gob.NewEncoder(ours).Encode(o) // a supervisor that has gone is seen by its exit
	return nil
}

func supervise() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	syscall.CloseOnExec(lifelineFile)
	lifeline := os.NewFile(lifelineFile, "lifeline")
	var o orders
	program, err := 0, errors.Join(gob.NewDecoder(lifeline).Decode(&o), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if err == nil {
		program, err = syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{Env: o.Env, Files: []uintptr{0, 1, 2}, Sys: ownGroup()})
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", o.Path, err)
		os.Exit(exitCannotRun)
	}
	cut := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // a broken lifeline is a cut one
		close(cut)
	}()
	ending := follow(program, stop, cut)
	if o.Cgroup != "" && cgroup(filepath.Dir(string(o.Cgroup))).take(os.Getpid()) == nil {
		o.Cgroup.remove()
	}
	endAs(ending)
}

// follow returns how the program ended, once no descendant is left.
func follow(program int, stop <-chan os.Signal, cut <-chan struct{}) syscall.WaitStatus {
	ended, allGone := make(chan syscall.WaitStatus, 1), make(chan struct{})
	go reap(program, ended, allGone)
	ending := syscall.WaitStatus(syscall.SIGKILL)
	select {
	case ending = <-ended:
	case <-cut:
	case <-stop:
		signalDescendants(syscall.SIGTERM)
		select {
		case <-allGone:
		case <-cut:
		}
	}
	killDescendants(allGone)
	select {
	case ending = <-ended:
	default:
	}
	return ending
}

// reap waits for every child, which also adds its CPU time to this process's count.
func reap(program int, ended chan<- syscall.WaitStatus, allGone chan<- struct{}) {
	defer close(allGone)
	for {
		var ending syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &ending, syscall.WALL, nil); {
		case pid == program:
			ended <- ending
			program = 0
		case err != nil && !errors.Is(err, syscall.EINTR):
			return
		}
	}
}

// killDescendants gives up on one that cannot be killed, such as another user's.
func killDescendants(allGone <-chan struct{}) {
	for deadline := time.Now().Add(killTimeout); time.Now().Before(deadline); {
		signalDescendants(syscall.SIGKILL)
		select {
		case <-allGone:
			return
		case <-time.After(killPause):
		}
	}
}

func signalDescendants(signal syscall.Signal) {
	own := family{root: os.Getpid()}
	members, _ := own.members() // /proc is there: this program was started through it
	for _, member := range members {
		if member.pid != own.root {
			member.signal(signal)
		}
	}
}

// endAs repeats an exit code, or dies of the same signal. Go would catch most
// signals, so the kernel's own action is put back first.
func endAs(ending syscall.WaitStatus) {
	if !ending.Signaled() {
		os.Exit(ending.ExitStatus())
	}
	const maskBytes, shellOffset = 8, 128
	var defaultAction [4]uint64
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // at worst, a needless core file
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(ending.Signal()), uintptr(unsafe.Pointer(&defaultAction)), 0, maskBytes, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), ending.Signal()) // else the exit code says it
	os.Exit(shellOffset + int(ending.Signal()))
}
