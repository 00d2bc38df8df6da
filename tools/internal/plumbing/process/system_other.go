//go:build !linux

package process

import (
	"errors"
	"os/exec"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Cores lists the cores that programs can be confined to: none, outside Linux.
func Cores() []int { return nil }

// Pin has nothing to do, as no program was confined.
func Pin(_, _ []int) error { return nil }

func startOn(_ []int, cmd *exec.Cmd) error { return cmd.Start() }

// startSupervised does without a supervisor, as only Linux hands orphans to one.
func (p *Process) startSupervised(cores []int) error { return startOn(cores, p.cmd) }

func listProcesses() ([]int, error) {
	all, err := process.Pids()
	pids := make([]int, len(all))
	for i, pid := range all {
		pids[i] = int(pid)
	}
	return pids, err
}

func statusOf(pid int) (status, error) {
	p := &process.Process{Pid: int32(pid)}
	parent, parentErr := p.Ppid()
	started, startedErr := p.CreateTime()
	group, groupErr := syscall.Getpgid(pid)
	return status{identity: identity{pid, started}, parent: int(parent), group: group}, errors.Join(parentErr, startedErr, groupErr)
}

func cpuOf(pid int) (time.Duration, error) {
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	if err != nil {
		return 0, err
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), nil
}

func memoryOf(pid int) uint64 {
	memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo()
	if err != nil {
		return 0
	}
	return memory.RSS
}
