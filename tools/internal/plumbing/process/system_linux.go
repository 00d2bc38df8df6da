package process

import (
	"os/exec"
	"runtime"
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
	var before, wanted unix.CPUSet
	for _, core := range cores {
		wanted.Set(core)
	}
	if unix.SchedGetaffinity(0, &before) == nil && unix.SchedSetaffinity(0, &wanted) == nil {
		defer func() { _ = unix.SchedSetaffinity(0, &before) }() // it was valid a moment ago
	}
	return cmd.Start()
}
