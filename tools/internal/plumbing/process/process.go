// Package process runs other programs so that none outlives cperf. Each gets a
// process group of its own, and the whole group ends with it. A supervised
// program also takes along the descendants that have left its group.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// pipeDelay bounds the wait for output from a descendant that left the group.
	pipeDelay = time.Second
	// killTimeout bounds the wait for descendants that were killed.
	killTimeout = 5 * time.Second
)

// Spec describes a program to run. Nothing is inherited: Env is all that it gets.
type Spec struct {
	// Args[0] is looked up on the PATH in Env, or taken relative to Dir if it has a slash.
	Args           []string
	Env            []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 and up.
	ExtraFiles []*os.File
	// Cores confines the program to these cores, where the system can.
	Cores []int
	// Supervised counts and ends every descendant, also one that has made itself a
	// daemon. Outside Linux, a daemon is found only if its parent still ran when Usage
	// or Stop was called. Such a program cannot have ExtraFiles.
	Supervised bool
}

// Process is a started program.
type Process struct {
	cmd        *exec.Cmd
	done       chan struct{}
	err        error
	meter      meter
	supervised bool
	// lifeline is set where cmd is a supervisor, and closing it kills the program.
	lifeline *os.File
}

// Start starts a program. The caller must call Wait or Stop.
func Start(spec Spec) (*Process, error) {
	path, err := Find(spec.Args[0], spec.Dir, spec.Env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: spec.Args, Env: append([]string{}, spec.Env...), Dir: spec.Dir,
		Stdin: spec.Stdin, Stdout: spec.Stdout, Stderr: spec.Stderr, ExtraFiles: spec.ExtraFiles,
		SysProcAttr: ownGroup(), WaitDelay: pipeDelay,
	}
	p := &Process{cmd: cmd, done: make(chan struct{}), supervised: spec.Supervised}
	if spec.Supervised {
		err = p.startSupervised(spec.Cores)
	} else {
		err = startOn(spec.Cores, cmd)
	}
	if err != nil {
		return nil, err
	}
	p.meter.family.root = cmd.Process.Pid
	go func() {
		defer close(p.done)
		if p.err = cmd.Wait(); errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil
		}
		p.kill()
		p.meter.cgroup.remove()
	}()
	return p, nil
}

// Run runs a program to its end, or until the context is cancelled.
func Run(ctx context.Context, spec Spec) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p, err := Start(spec)
	if err != nil {
		return err
	}
	return p.Wait(ctx, 0)
}

// Wait waits for the program's end. If the context is cancelled first, it stops
// the program and returns the context's cause.
func (p *Process) Wait(ctx context.Context, grace time.Duration) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		p.Stop(grace)
		return context.Cause(ctx)
	}
}

// Stop gives the program and its group some time to end after SIGTERM, then kills it,
// and returns when the program has gone.
func (p *Process) Stop(grace time.Duration) {
	if p.State() != nil {
		return
	}
	if p.supervised {
		_, _, _ = p.Usage(context.Background()) // finds the descendants while their parents run
	}
	p.signalGroup(syscall.SIGTERM)
	if p.endsWithin(grace) {
		return
	}
	if p.kill(); !p.endsWithin(2 * killTimeout) {
		_ = p.cmd.Process.Kill() // a supervisor that was suspended
		<-p.done
	}
}

func (p *Process) endsWithin(wait time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(wait):
		return false
	}
}

// kill ends the program and what it has started, without waiting.
func (p *Process) kill() {
	if p.lifeline != nil {
		_ = p.lifeline.Close() // it may be closed already
		return
	}
	p.signalGroup(syscall.SIGKILL)
	if p.supervised {
		p.meter.mu.Lock()
		defer p.meter.mu.Unlock()
		for member := range p.meter.family.known {
			member.signal(syscall.SIGKILL)
		}
	}
}

// State returns how the program ended, or nil while it runs.
func (p *Process) State() *os.ProcessState {
	select {
	case <-p.done:
		return p.cmd.ProcessState
	default:
		return nil
	}
}

func (p *Process) signalGroup(signal syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // fails only once the group has gone
}

// Find locates a program as a shell in dir with that environment would.
func Find(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		path, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	var path string
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			path = value
		}
	}
	for _, folder := range filepath.SplitList(path) {
		// A relative entry would let the tested repository supply the program.
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

// Environment lists variables as NAME=value. Later maps win.
func Environment(layers ...map[string]string) []string {
	var env []string
	for _, layer := range layers {
		for name, value := range layer {
			env = append(env, name+"="+value)
		}
	}
	return env
}
