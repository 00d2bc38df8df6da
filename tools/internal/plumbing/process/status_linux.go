package process

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func listProcesses() ([]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func statusOf(pid int) (status, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return status{}, err
	}
	return parseStatus(pid, stat)
}

// parseStatus numbers the fields as proc_pid_stat(5) does. The second is the
// program's name, which may hold anything.
func parseStatus(pid int, stat []byte) (status, error) {
	const (
		tick                                   = 10 * time.Millisecond
		first, parent, group                   = 3, 4, 5
		childUser, childSystem, start, ignored = 16, 17, 22, 33
	)
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= ignored-first {
		return status{}, errors.New("the status of a process is cut short")
	}
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(string(fields[number-first]), 10, 64) // the kernel writes numbers
		return value
	}
	return status{
		identity: identity{pid, field(start)}, parent: int(field(parent)), group: int(field(group)),
		endedChildren:   time.Duration(field(childUser)+field(childSystem)) * tick,
		creditsChildren: field(ignored)&(1<<(syscall.SIGCHLD-1)) == 0,
	}, nil
}

// cpuOf reads the process's CPU clock, because the times in /proc move in
// steps of 10 ms: too coarse for a window of a second.
func cpuOf(pid int) (time.Duration, error) {
	const schedClock = 2 // as clock_getcpuclockid(3) builds it
	var clock unix.Timespec
	err := unix.ClockGettime(^int32(pid)<<3|schedClock, &clock)
	return time.Duration(clock.Nano()), err
}

// memoryOf leaves out the pages of files. It is 0 for a process that has ended.
func memoryOf(pid int) uint64 {
	statm, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/statm")
	pages := bytes.Fields(statm)
	if len(pages) < 3 {
		return 0
	}
	resident, _ := strconv.ParseUint(string(pages[1]), 10, 64) // the kernel writes numbers
	shared, _ := strconv.ParseUint(string(pages[2]), 10, 64)
	return (resident - min(shared, resident)) * uint64(os.Getpagesize())
}
