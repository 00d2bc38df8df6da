package process

import (
	"context"
	"sync"
	"time"
)

// meter follows what a program and its descendants use.
type meter struct {
	mu     sync.Mutex
	family family
	// cgroup is set where the kernel keeps the CPU time of the whole family.
	cgroup cgroup
	// latest is each member's last reading.
	latest map[identity]reading
	// uncredited is the CPU time of ended members that no parent took over, and cpu the last total.
	uncredited, cpu time.Duration
}

type reading struct {
	cpu time.Duration
	// credited says that the parent takes the time over when this member ends.
	credited bool
}

// Usage returns the CPU time that the program and its descendants have used so
// far, and the memory that they hold now. The time never falls.
//
// On Linux, that of a running process is read from its clock. That of children
// which have ended moves in steps of 10 ms, unless a supervised program got a cgroup.
func (p *Process) Usage(context.Context) (cpu time.Duration, memoryBytes uint64, err error) {
	m := &p.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if p.State() != nil {
		return 0, 0, nil
	}
	members, err := m.family.members()
	if err != nil {
		return 0, 0, err
	}
	for _, member := range members {
		if !p.isSupervisor(member) {
			memoryBytes += memoryOf(member.pid)
		}
	}
	if cpu, err = m.cgroup.cpu(); err != nil {
		cpu = m.addUp(members)
	}
	m.cpu = max(m.cpu, cpu)
	return m.cpu, memoryBytes, nil
}

// PIDs returns the ids of the program and its descendants. It is never nil.
func (p *Process) PIDs() []int {
	p.meter.mu.Lock()
	defer p.meter.mu.Unlock()
	members, _ := p.meter.family.members() // then there is none to tell of
	pids := []int{}
	for _, member := range members {
		if !p.isSupervisor(member) {
			pids = append(pids, member.pid)
		}
	}
	return pids
}

func (p *Process) isSupervisor(s status) bool { return p.lifeline != nil && s.pid == p.cmd.Process.Pid }

// addUp takes parents before their children, so a child that ends just now is
// missed once rather than counted twice.
func (m *meter) addUp(members []status) (total time.Duration) {
	now, credits := make(map[identity]reading, len(members)), map[int]bool{}
	for _, member := range members {
		credits[member.pid] = member.creditsChildren
		if own, err := cpuOf(member.pid); err == nil {
			now[member.identity] = reading{own + member.endedChildren, credits[member.parent]}
			total += own + member.endedChildren
		}
	}
	for member, last := range m.latest {
		if _, runs := now[member]; !runs && !last.credited {
			m.uncredited += last.cpu
		}
	}
	m.latest = now
	return total + m.uncredited
}
