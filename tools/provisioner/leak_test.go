package provisioner_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func (p *project) failAlways(routePrefix string, fault gcetest.Fault) {
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		if strings.HasPrefix(call.Route, routePrefix) {
			return fault
		}
		return ""
	})
}

// at has the nth call from now decided by strike, and tells whether there was one.
func (p *project) at(n int, strike func() gcetest.Fault) *atomic.Bool {
	var struck atomic.Bool
	n += len(p.Calls())
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		if call.N != n {
			return ""
		}
		struck.Store(true)
		return strike()
	})
	return &struck
}

// atEachCall tries a scenario for n = 1, 2, ... until it makes fewer than n calls.
// The scenarios mostly wait, so several run at once.
func atEachCall(t *testing.T, atLeast int, scenario func(p *project, n int) (struck bool)) {
	var next, strikes atomic.Int32
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for struck := true; struck; {
				n := int(next.Add(1))
				struck = false
				t.Run(fmt.Sprint("call ", n), func(t *testing.T) {
					// Every other scenario has operations that outlast a poll, and hides what they create.
					options := gcetest.Options{OperationDelay: time.Duration(n%2) * 30 * time.Millisecond, HidePending: n%2 == 1}
					if struck = scenario(newProject(t, options), n); struck {
						strikes.Add(1)
					}
				})
			}
		})
	}
	workers.Wait()
	t.Logf("struck %d calls", strikes.Load())
	if int(strikes.Load()) < atLeast {
		t.Errorf("want at least %d", atLeast)
	}
}

// The fewest calls: two lists, and a request and a poll for each resource. Up also reads each VM and its console.
const (
	callsOfDown = 2 + 2*wholeRun
	callsOfUp   = callsOfDown + 4
)

func TestAFaultAtAnyCallLeavesNothing(t *testing.T) {
	t.Parallel()
	for fault, harmless := range map[gcetest.Fault]bool{
		gcetest.ErrorBefore: true, gcetest.ErrorAfter: true, gcetest.LostReply: true, gcetest.LateEffect: true,
		gcetest.Quota: false, gcetest.Exhausted: false, gcetest.FailedButCreated: false,
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			atEachCall(t, callsOfUp+callsOfDown, func(p *project, n int) bool {
				struck := p.at(n, func() gcetest.Fault { return fault })
				if result := p.call("up"); result.Code == 0 {
					p.expectLeft(wholeRun)
					p.expect(0, "deleted", "down")
				} else if harmless || result.Code != 3 {
					p.t.Errorf("up exited with %d:\n%s", result.Code, result.Stderr)
				}
				p.expectLeft(0)
				return struck.Load()
			})
		})
	}
}

func TestAFaultDuringTheCleanUpLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, fault := range []gcetest.Fault{gcetest.ErrorBefore, gcetest.LostReply, gcetest.LateEffect} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			atEachCall(t, callsOfDown, func(p *project, n int) bool {
				p.Intercept(func(call gcetest.Call) gcetest.Fault {
					if call.Route == gcetest.InsertVM && strings.HasSuffix(call.Name, "load1") {
						return gcetest.FailedButCreated
					} else if call.N == n {
						return fault
					}
					return ""
				})
				p.expect(3, "nothing is left", "up")
				p.expectLeft(0)
				return len(p.Calls()) >= n
			})
		})
	}
}

// signalAt runs a subcommand as a process, and signals it while its nth call is in flight.
func (p *project) signalAt(n int, signal os.Signal, subcommand string) (struck bool, code int) {
	cmd := p.process(subcommand)
	started := make(chan struct{})
	hit := p.at(n, func() gcetest.Fault {
		<-started
		_ = cmd.Process.Signal(signal)
		return gcetest.LateEffect
	})
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	close(started)
	_ = cmd.Wait()
	p.Intercept(nil)
	return hit.Load(), cmd.ProcessState.ExitCode()
}

func TestUpCancelledAtAnyCallDeletesWhatItAskedFor(t *testing.T) {
	testenv.Slow(t, "cancels at each call in turn")
	t.Parallel()
	atEachCall(t, callsOfUp, func(p *project, n int) bool {
		struck, code := p.signalAt(n, syscall.SIGTERM, "up")
		if code == 0 {
			// The signal came too late to matter.
			p.expectLeft(wholeRun)
			p.expect(0, "deleted", "down", p.hosts)
		} else if code != 3 {
			p.t.Errorf("exit %d, want 3", code)
		}
		p.expectLeft(0)
		return struck && code == 3
	})
}

func TestDownCancelledAtAnyCallStillFinishes(t *testing.T) {
	testenv.Slow(t, "cancels at each call in turn")
	t.Parallel()
	atEachCall(t, callsOfDown, func(p *project, n int) bool {
		p.up()
		struck, code := p.signalAt(n, syscall.SIGTERM, "down")
		if code != 0 {
			p.t.Errorf("exit %d, want 0", code)
		}
		p.expectLeft(0)
		return struck
	})
}

func TestSweepClearsUpAfterAKillAtAnyCall(t *testing.T) {
	testenv.Slow(t, "repeats a run for each of its calls")
	t.Parallel()
	for subcommand, calls := range map[string]int{"up": callsOfUp, "down": callsOfDown} {
		t.Run(subcommand, func(t *testing.T) {
			atEachCall(t, calls, func(p *project, n int) bool {
				if subcommand == "down" {
					p.up()
				}
				struck, _ := p.signalAt(n, syscall.SIGKILL, subcommand)
				p.Wait()
				p.Age(2*time.Hour + time.Minute)
				p.expect(0, "", "sweep")
				p.expectLeft(0)
				return struck
			})
		})
	}
}

func TestVMsDeleteThemselvesWhenNoCleanUpRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.up()
	p.Age(2*time.Hour + time.Minute)
	p.EnforceRunLimits()
	p.expectLeft(wholeRun - 2)
}

func TestACreationThatReportsFailureIsDeletedAllTheSame(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.failAlways(gcetest.InsertVM, gcetest.FailedButCreated)
	p.expect(3, "INTERNAL_ERROR", "up")
	p.expectLeft(0)
}

func TestAVMIsDeletedThoughNoReplyAboutItEverCame(t *testing.T) {
	testenv.Slow(t, "waits for a reply that never comes")
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.failAlways(gcetest.InsertVM, gcetest.LostReply)
	p.expect(3, "--timeout", "up", "--timeout", "2s")
	p.expectLeft(0)
}

// The refusal cancels the other request, which net/http then fails with that very refusal.
func TestOneVMsRefusalIsNotTakenForTheOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	underWay, release := make(chan struct{}), make(chan struct{})
	var requests atomic.Int32
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		switch {
		case call.Route != gcetest.InsertVM:
		case strings.HasSuffix(call.Name, "load1"):
			<-underWay
			p.AddVM(call.Zone, call.Name, nil)
		case requests.Add(1) == 1:
			close(underWay)
			<-release
		}
		return ""
	})
	p.expect(3, "already exists", "up")
	if close(release); requests.Load() < 2 {
		t.Error("up never asked what became of the request that it broke off")
	}
	p.expectLeft(0)
}

func TestANameThatIsTakenIsNotDeleted(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	var taken atomic.Value
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		if call.Route == gcetest.InsertVM && strings.HasSuffix(call.Name, "load1") {
			p.AddVM(call.Zone, call.Name, nil)
			taken.Store(call.Name)
		}
		return ""
	})
	p.expect(3, "already exists", "up")
	p.expectLeft(0)
	if p.JSON(taken.Load().(string)) == nil {
		t.Error("somebody else's VM was deleted")
	}
}

func TestADeletionThatFailsIsReportedAndStopsNoOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.up()
	p.failAlways(gcetest.ListRules, gcetest.Forbidden)
	p.expect(3, "list the firewall rules", "down")
	p.expectLeft(wholeRun - 2)
	p.failAlways(gcetest.DeleteRule, gcetest.Forbidden)
	p.expect(3, "delete firewall rule", "down")
}

func TestAFailedCleanUpSaysHowToFinishIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, gcetest.Options{})
	p.Intercept(func(call gcetest.Call) gcetest.Fault {
		return map[string]gcetest.Fault{gcetest.InsertVM: gcetest.FailedButCreated, gcetest.DeleteVM: gcetest.Forbidden}[call.Route]
	})
	p.expect(3, "gcp-provisioner down --project perf-test --run-id "+run, "up")
	p.Intercept(nil)
	p.expect(0, "deleted VM", "down")
	p.expectLeft(0)
}
