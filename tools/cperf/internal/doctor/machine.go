package doctor

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

var (
	k6Version      = regexp.MustCompile(`(?m)^\S+ (v\d+\.\d+\S*)`)
	composeVersion = regexp.MustCompile(`(?m)^v?(\S+)$`)
)

// machine checks the programs and the engine that a run here would use.
type machine struct {
	entry.Process
	flags Flags
	// dockerless names the key of cperf.yml that makes Docker needless.
	dockerless string
}

func newMachine(ctx context.Context, p entry.Process, f Flags) *machine {
	m := &machine{Process: p, flags: f}
	// The folder's own faults are the validator's to report.
	if folder, _ := config.FindFolder(ctx, p, f.Folder); folder != nil {
		file, _ := config.Read(folder)
		for _, key := range []string{"target.url", "target.command"} {
			if file.Has(key) {
				m.dockerless = key
			}
		}
	}
	return m
}

func (m *machine) k6(ctx context.Context) Finding {
	program, err := k6.Find(m.flags.K6, m.Process)
	if err != nil {
		return explained(Failed, err)
	}
	var said bytes.Buffer
	err = process.Run(ctx, process.Spec{Args: []string{string(program), "version"}, Env: k6.Environment(nil, os.TempDir()), Stdout: &said})
	version := k6Version.FindStringSubmatch(said.String())
	if err != nil || version == nil {
		return found(Failed, "%s does not answer \"k6 version\"", program).fix("install k6 for this system, or give its path with --k6")
	}
	return found(OK, "%s at %s", version[1], program)
}

func (m *machine) docker(ctx context.Context) Finding {
	if m.dockerless != "" {
		return found(Skipped, "not needed, as cperf.yml has %s", m.dockerless)
	}
	engine, err := docker.Connect(ctx, m.Getenv)
	if err != nil {
		finding := explained(Failed, err)
		return finding.fix("%s; or do without, by target.command in cperf.yml", finding.Remedy)
	}
	defer engine.Close()
	if _, _, err := engine.Machine(ctx); err != nil {
		return found(Failed, "%v", err).fix("give this user full access to the engine")
	}
	return found(OK, "the engine at %s answers", engine.Variables["DOCKER_HOST"])
}

func (m *machine) compose(ctx context.Context) Finding {
	const remedy = "install Compose 2 or later (https://docs.docker.com/compose/install/)"
	if m.dockerless != "" {
		return found(Skipped, "not needed, as cperf.yml has %s", m.dockerless)
	}
	variables := map[string]string{}
	for _, name := range []string{"PATH", "HOME", "DOCKER_CONFIG"} {
		variables[name] = m.Getenv(name)
	}
	program, err := compose.FindCLI(ctx, variables)
	if err != nil {
		return found(Failed, `neither "docker compose" nor docker-compose is on PATH`).fix(remedy)
	}
	var said bytes.Buffer
	err = program.Run(ctx, nil, nil, &said, "version", "--short")
	switch version := composeVersion.FindStringSubmatch(said.String()); {
	case err != nil || version == nil:
		return found(Failed, "Compose does not tell its version").fix(remedy)
	case strings.HasPrefix(version[1], "1."):
		return found(Failed, "version %s is too old", version[1]).fix(remedy)
	default:
		return found(OK, "version %s", version[1])
	}
}

// explained splits one of cperf's errors, which read "cause; remedy".
func explained(state State, err error) Finding {
	cause, remedy, _ := strings.Cut(err.Error(), "; ")
	return Finding{State: state, Detail: cause, Remedy: remedy}
}
