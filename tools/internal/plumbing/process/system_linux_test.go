package process

import (
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPinMovesARunningProcessAndIgnoresOneThatEnded(t *testing.T) {
	all, cmd := Cores(), exec.CommandContext(t.Context(), "sleep", "60")
	if err := startOn(all[:1], cmd); err != nil {
		t.Fatal(err)
	}
	pids := []int{cmd.Process.Pid}
	for _, cores := range [][]int{all, all[len(all)-1:]} {
		var got unix.CPUSet
		if err := Pin(pids, cores); err != nil || unix.SchedGetaffinity(pids[0], &got) != nil || got != *setOf(cores) {
			t.Errorf("moved to %v: it has %d cores, with the error %v", cores, got.Count(), err)
		}
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if err := Pin(pids, all); err != nil {
		t.Error(err)
	}
}
