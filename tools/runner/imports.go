package runner

import (
	"context"
	"maps"
	"os"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

// vendor fetches the script's remote imports once, for all launches. It alone goes
// through the job's proxy. If it fails, so will a launch, which then says why.
func (t *testRun) vendor(ctx context.Context, side *side) {
	if t.vendored || !t.test.Imports {
		return
	}
	t.vendored = true
	dir, err := os.MkdirTemp(t.Scratch, "imports-")
	if err != nil {
		return
	}
	variables := proxy.Variables(t.Getenv)
	maps.Copy(variables, t.variables(side, 1))
	if script, err := t.k6.Vendor(ctx, t.script, variables, dir); err == nil && script != "" {
		t.root, t.script = dir, script
	}
}
