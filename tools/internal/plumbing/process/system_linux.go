package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownGroup also has the kernel end the program should cperf be killed outright.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Cores lists the cores that programs can be confined to.
func Cores() []int {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return nil
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// startOn confines this thread for a moment, as a child inherits from the thread that starts it.
func startOn(cores []int, cmd *exec.Cmd) error {
	if len(cores) == 0 {
		return cmd.Start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before unix.CPUSet
	if unix.SchedGetaffinity(0, &before) == nil && unix.SchedSetaffinity(0, setOf(cores)) == nil {
		defer func() { _ = unix.SchedSetaffinity(0, &before) }() // it was valid a moment ago
	}
	return cmd.Start()
}

// Pin confines the threads of running processes to some cores. A thread that has ended is no error.
func Pin(pids, cores []int) error {
	for _, pid := range pids {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // none for one that has ended
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name()) // the kernel wrote it
			if err := unix.SchedSetaffinity(id, setOf(cores)); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("move process %d to other cores: %w", pid, err)
			}
		}
	}
	return nil
}

func setOf(cores []int) *unix.CPUSet {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	return &set
}
