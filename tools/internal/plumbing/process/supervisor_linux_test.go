package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const burnTime = 20 * time.Millisecond

// TestMain lets the test program act as a command's child.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "burn":
		for used := time.Duration(0); used < burnTime; {
			used, _ = cpuOf(os.Getpid())
		}
	case "hold":
		held := strings.Repeat("x", 64<<20)
		fmt.Println("ready")
		time.Sleep(time.Minute)
		fmt.Println(held[:1])
	case "never-wait":
		signal.Ignore(syscall.SIGCHLD)
		for range 10 {
			child := exec.Command(os.Args[0])
			child.Env = []string{"ROLE=burn"}
			_ = child.Run() // there is nothing to wait for once it has ended
		}
		fmt.Println("ready")
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

func supervised(script string) Spec {
	spec := shell(script)
	spec.Supervised, spec.Env = true, append(spec.Env, "SELF="+os.Args[0])
	return spec
}

func withoutCgroups(t *testing.T) {
	mounts := cgroupMounts
	cgroupMounts = nil
	t.Cleanup(func() { cgroupMounts = mounts })
}

func TestDescendantsOutsideTheGroupEndWithTheProgram(t *testing.T) {
	const daemon = `(setsid sh -c "trap '' TERM; echo ready; exec sleep 60" &); `
	for name, end := range map[string]func(*Process, io.Closer){
		"it is stopped":   func(p *Process, _ io.Closer) { p.Stop(10 * time.Millisecond) },
		"it ends":         func(_ *Process, input io.Closer) { input.Close() },
		"cperf is killed": func(p *Process, _ io.Closer) { p.lifeline.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			bystander, _ := startPiped(t, shell("exec sleep 60"))
			stdin, input, _ := os.Pipe()
			defer stdin.Close()
			defer input.Close()
			spec := supervised(daemon + "read line")
			spec.Stdin = stdin
			p, output := startPiped(t, spec)
			if _, err := output.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			members, _ := (&family{root: p.cmd.Process.Pid}).members()
			end(p, input)
			<-p.done
			for _, member := range members {
				if now, err := statusOf(member.pid); err == nil && now.identity == member.identity {
					t.Errorf("process %d is left", member.pid)
				}
			}
			if _, err := os.Stat(string(p.meter.cgroup)); err == nil || len(members) < 3 || bystander.State() != nil {
				t.Errorf("%d members; the cgroup gives %v, and the bystander %v", len(members), err, bystander.State())
			}
		})
	}
}

func TestADaemonGetsTimeToEnd(t *testing.T) {
	p, output := startPiped(t, supervised(`(setsid sh -c "trap 'sleep 0.1; echo flushed; exit' TERM; echo ready; while :; do sleep 0.05; done" &); exec sleep 60`))
	_, _ = output.ReadString('\n')
	p.Stop(time.Minute)
	if rest, err := io.ReadAll(output); string(rest) != "flushed\n" {
		t.Errorf("it printed %q, %v", rest, err)
	}
}

func TestASupervisedProgramEndsAsItWouldAlone(t *testing.T) {
	for script, want := range map[string]string{
		"exit 7": "exit status 7", "kill -KILL $$": "signal: killed", "ulimit -c 0; kill -SEGV $$": "signal: segmentation fault",
		`[ ! -e /proc/$$/fd/3 ] && [ -z "$GOMAXPROCS" ] && [ "$GOMEMLIMIT" = wrong ]`: "exit status 0",
	} {
		spec := supervised(script)
		spec.Env = append(spec.Env, "GOMEMLIMIT=wrong")
		p, _ := startPiped(t, spec)
		if <-p.done; strings.TrimSuffix(p.State().String(), " (core dumped)") != want {
			t.Errorf("%s: %s, want %s", script, p.State(), want)
		}
	}
}

func TestUsageCountsEveryDescendant(t *testing.T) {
	const tenTimes, then = "for i in 0 1 2 3 4 5 6 7 8 9; do ", "; done; echo ready; exec sleep 60"
	for name, c := range map[string]struct {
		script      string
		cpu         time.Duration
		memory      uint64
		needsCgroup bool
	}{
		"short-lived children":  {script: tenTimes + `ROLE=burn "$SELF"` + then, cpu: 10 * burnTime},
		"short-lived orphans":   {script: tenTimes + `(ROLE=burn setsid "$SELF" &) | cat` + then, cpu: 10 * burnTime},
		"a daemon":              {script: `(ROLE=hold setsid "$SELF" &); exec sleep 60`, memory: 64 << 20},
		"children nobody waits": {script: `ROLE=never-wait exec "$SELF"`, cpu: 10 * burnTime, needsCgroup: true},
	} {
		for _, cgroups := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", cgroups ", cgroups), func(t *testing.T) {
				if !cgroups {
					withoutCgroups(t)
				}
				p, output := startPiped(t, supervised(c.script))
				if c.needsCgroup && p.meter.cgroup == "" {
					return
				}
				if _, err := output.ReadString('\n'); err != nil {
					t.Fatal(err)
				}
				const ticks = 40 * time.Millisecond
				if cpu, memory, err := p.Usage(t.Context()); err != nil || cpu < c.cpu-ticks || memory < c.memory {
					t.Errorf("%s and %d bytes (%v), want at least %s and %d", cpu, memory, err, c.cpu, c.memory)
				}
			})
		}
	}
}

func TestTheTimeOfAnEndedMemberIsCountedOnce(t *testing.T) {
	parent := status{identity: identity{pid: os.Getpid()}}
	for credited, want := range map[bool]time.Duration{true: 0, false: time.Hour} {
		m := meter{latest: map[identity]reading{{pid: 1 << 30}: {time.Hour, credited}}}
		for range 2 {
			if got := m.addUp([]status{parent}); got.Truncate(time.Hour) != want {
				t.Errorf("credited %v: %s, want %s", credited, got, want)
			}
		}
	}
}

func TestAStatusIsReadWhateverTheProgramIsCalled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[ ()\n0-9a-z]{0,15}`).Draw(t, "name")
		stat := "42 (" + name + ") S 7 8 8 0 -1 0 0 0 0 0 1 1 3 4 20 0 1 0 999 0 0 18446744073709551615 0 0 0 0 0 0 0 65536 0\n"
		want := status{identity: identity{42, 999}, parent: 7, group: 8, endedChildren: 70 * time.Millisecond}
		if got, err := parseStatus(42, []byte(stat)); got != want {
			t.Fatalf("got %+v, %v", got, err)
		}
		_, _ = parseStatus(42, []byte(stat[:rapid.IntRange(0, len(stat)).Draw(t, "cut")]))
	})
}

func BenchmarkUsage(b *testing.B) {
	p, err := Start(supervised("for i in 1 2 3 4; do sleep 60 & done; wait"))
	if err != nil {
		b.Fatal(err)
	}
	defer p.Stop(0)
	time.Sleep(200 * time.Millisecond)
	for b.Loop() {
		_, _, _ = p.Usage(b.Context())
	}
}
