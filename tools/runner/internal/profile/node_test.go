package profile

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestNodeIsProfiledAndItsInspectorClosedAgain(t *testing.T) {
	const script = `function spin() { for (const end = Date.now() + 5; Date.now() < end; ); }
setInterval(spin, 20); console.log('up'); setTimeout(process.exit, 60000);`
	// Without the compiler, spin is not inlined into its caller.
	var said process.Tail
	node, err := process.Start(process.Spec{Args: []string{testenv.Tool(t, "node"), "--jitless", "--eval", script}, Stdout: &said})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Stop(0)
	if !within(t.Context(), time.Minute, func() bool { return strings.Contains(said.Quote(), "up") }) {
		t.Fatal("node did not start")
	}
	p, err := Record(t.Context(), Request{PIDs: node.PIDs(), Duration: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	if p.Runtime != Node || !slices.ContainsFunc(p.Of(p.Stacks[0]), func(f artifact.Function) bool { return f.Name == "spin" && f.Line == 1 }) {
		t.Errorf("the profile of %s is %s", p.Runtime, describe(p))
	}
	if !within(t.Context(), time.Minute, portIsFree) || node.State() != nil {
		t.Errorf("the inspector stayed open, or node ended: %v", node.State())
	}
}
