package process

import (
	"os"
	"syscall"
	"time"
)

// identity tells a process from a later one that has the same id.
type identity struct {
	pid     int
	started int64
}

// status is what the system says of one process.
type status struct {
	identity
	parent, group int
	// endedChildren is the CPU time of the children that it has waited for.
	endedChildren time.Duration
	// creditsChildren says that a child's time is added to endedChildren when it ends.
	creditsChildren bool
}

// family finds the descendants of a process that leads its own group.
type family struct {
	root int
	// known holds the members of the last search, which stay members if their parent ends.
	known map[identity]bool
	// strangers are not read again, as no process becomes a descendant later.
	strangers map[int]bool
}

// members returns the root and its descendants, each after its parent.
func (f *family) members() ([]status, error) {
	pids, err := listProcesses()
	if err != nil {
		return nil, err
	}
	strangers, candidates := make(map[int]bool, len(pids)), map[int]status{}
	for _, pid := range pids {
		if f.strangers[pid] {
			strangers[pid] = true
		} else if s, err := statusOf(pid); err == nil {
			candidates[pid] = s
		}
	}
	var members []status
	known, decided := map[identity]bool{}, map[int]bool{}
	var decide func(s status) bool
	decide = func(s status) bool {
		if !decided[s.pid] {
			decided[s.pid] = true
			parent, read := candidates[s.parent]
			if read && decide(parent) || s.pid == f.root || s.group == f.root || f.known[s.identity] {
				members, known[s.identity] = append(members, s), true
			} else if strangers[s.parent] || s.parent == 0 {
				// One whose parent could not be read may be a member that is being handed on.
				strangers[s.pid] = true
			}
		}
		return known[s.identity]
	}
	for _, s := range candidates {
		decide(s)
	}
	f.known, f.strangers = known, strangers
	return members, nil
}

// signal reaches the process only if its id has not passed to another. Where the
// system has handles for processes, that holds without a gap.
func (i identity) signal(signal syscall.Signal) {
	handle, err := os.FindProcess(i.pid)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it cannot fail
	if now, err := statusOf(i.pid); err == nil && now.identity == i {
		_ = handle.Signal(signal) // it may have ended by now
	}
}
