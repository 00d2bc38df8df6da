package compose

import (
	"context"
	"regexp"
	"strings"
	"time"
)

// The states of a HealthWatch, in the engine's words.
const (
	HealthStarting  = "starting"
	HealthHealthy   = "healthy"
	HealthUnhealthy = "unhealthy"
)

// shortestPause is the least time between two runs of a check.
const shortestPause = 200 * time.Millisecond

// Exec runs a command in a container, and fails unless it exits with 0.
type Exec func(ctx context.Context, command []string) (output string, err error)

// HealthWatch runs one container's health check in the engine's place. It runs the
// check often until it passes, and then never again, so a start takes no longer than
// it must and no check runs under load. A failure counts only where the check's own
// schedule has a run, so the container is unhealthy no sooner than in the engine.
type HealthWatch struct {
	// State is one of the Health constants, and Output what the latest run printed.
	State, Output string

	check   HealthCheck
	command []string
	now     func() time.Time
	began   time.Time
	// next is when the check may run again, and due when its own schedule runs it.
	next, due time.Time
	failures  int
}

// Watch begins to watch a container that has just started. The check comes from Over.
func (h HealthCheck) Watch(shell []string, now func() time.Time) *HealthWatch {
	began := now()
	return &HealthWatch{State: HealthStarting, check: h, command: h.Command(shell), now: now, began: began, due: began.Add(h.Interval)}
}

// Poll runs the check, unless it has passed or has only just run.
func (w *HealthWatch) Poll(ctx context.Context, exec Exec) {
	start := w.now()
	if w.State == HealthHealthy || start.Before(w.next) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, w.check.Timeout)
	defer cancel()
	output, err := exec(limited, w.command)
	if ctx.Err() != nil {
		return
	}
	if w.Output = output; err != nil && strings.TrimSpace(output) == "" {
		w.Output = err.Error()
	}
	end, scheduled := w.now(), !start.Before(w.due)
	// A costly check gets at most half of a core, which the service needs to start.
	w.next = end.Add(min(max(shortestPause, end.Sub(start)), w.check.Interval))
	if scheduled {
		w.due = end.Add(w.check.Interval)
	}
	switch {
	case err == nil && (scheduled || !w.isSettingUp(ctx, exec)):
		w.State = HealthHealthy
	case err != nil && scheduled && start.Sub(w.began) >= w.check.StartPeriod:
		if w.failures++; w.failures >= w.check.Retries {
			w.State = HealthUnhealthy
		}
	}
}

var (
	databaseClient = regexp.MustCompile(`pg_isready|psql|mysql|mariadb|mongo|clickhouse`)
	// listener matches a listening socket in /proc/net/tcp, and loopback such a socket's address.
	listener = regexp.MustCompile(`(?m)^\s*\d+: ([0-9A-F]+):[0-9A-F]+ \S+ 0A `)
	loopback = regexp.MustCompile(`^(0{16}FFFF0000)?[0-9A-F]{6}7F$|^0{24}01000000$`)
)

// isSettingUp reports whether a database that passed its check listens to no other
// container yet. The official images first run a private server to create their
// data, which passes the usual checks, and which a slow schedule would have missed.
func (w *HealthWatch) isSettingUp(ctx context.Context, exec Exec) bool {
	if !databaseClient.MatchString(w.check.String()) {
		return false
	}
	sockets, _ := exec(ctx, []string{"cat", "/proc/net/tcp", "/proc/net/tcp6"}) // the second may be absent
	for _, socket := range listener.FindAllStringSubmatch(sockets, -1) {
		if !loopback.MatchString(socket[1]) {
			return false
		}
	}
	return strings.Contains(sockets, "local_address")
}
