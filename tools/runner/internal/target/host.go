package target

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

// toolVariables are the job's variables that a command on this machine gets
// unasked: those that tell a shell and its compilers where things are.
var toolVariables = []string{
	"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "XDG_CACHE_HOME",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN",
	"JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "VIRTUAL_ENV", "GEM_HOME",
}

// hostCommand describes a command from cperf.yml that runs on this machine.
func (s Setting) hostCommand(command []string, dir string, variables map[string]string) (process.Spec, error) {
	tools := map[string]string{}
	for _, name := range toolVariables {
		if value := s.Getenv(name); value != "" {
			tools[name] = value
		}
	}
	args, err := expandAll(command, variables)
	return process.Spec{Args: args, Dir: dir, Env: process.Environment(tools, variables)}, err
}

func expandAll(command []string, variables map[string]string) ([]string, error) {
	args := make([]string, len(command))
	for i, arg := range command {
		var err error
		if args[i], err = compose.Expand(arg, variables); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// runBuild runs target.build, if there is one, on a variant's files.
func (s Setting) runBuild(ctx context.Context, variant artifact.Variant, root string) error {
	if len(s.Plan.Target.Build) == 0 {
		return nil
	}
	variables := proxy.Variables(s.Getenv)
	maps.Copy(variables, s.variablesOf(variant))
	spec, err := s.hostCommand(s.Plan.Target.Build, filepath.Join(root, s.Plan.Target.Dir), variables)
	if err != nil {
		return fmt.Errorf("target.build: %w", err)
	}
	ctx, cancel := buildContext(ctx)
	defer cancel()
	return s.logged(variant.Name+"-build", "run target.build", func(output io.Writer) error {
		spec.Stdout, spec.Stderr = output, output
		return process.Run(ctx, spec)
	})
}

// thisMachine describes the machine that cperf runs on.
func thisMachine(ctx context.Context) Machine {
	m := Machine{Hardware: artifact.Hardware{Cores: runtime.NumCPU(), OS: runtime.GOOS, Arch: runtime.GOARCH}, Pinnable: process.Cores()}
	if cpus, err := cpu.InfoWithContext(ctx); err == nil && len(cpus) > 0 {
		m.CPUModel = cpus[0].ModelName
	}
	if memory, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		m.MemoryBytes = memory.Total
	}
	return m
}
