package compose

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// CLI is the Compose program, set up to reach one engine.
type CLI struct {
	command []string
	docker  map[string]string
}

// FindCLI finds "docker compose" or "docker-compose" on the PATH among docker,
// the variables that lead to the engine.
func FindCLI(ctx context.Context, docker map[string]string) (*CLI, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	env := process.Environment(docker)
	plugin := []string{"docker", "compose"}
	if process.Run(ctx, process.Spec{Args: append(plugin, "version"), Env: env}) == nil {
		return &CLI{command: plugin, docker: docker}, nil
	}
	if path, err := process.Find("docker-compose", "", env); err == nil {
		return &CLI{command: []string{path}, docker: docker}, nil
	}
	return nil, errors.New(`found neither "docker compose" nor docker-compose on the PATH: install Compose, or set target.command in cperf.yml to run without Docker`)
}

// Provided returns the variables that the project's secrets and configs are
// taken from. Compose gets no others: COMPOSE_PROJECT_NAME, for one, would give
// every copy the same name.
func (p *Project) Provided() map[string]string {
	variables := map[string]string{}
	provide := func(name, content string) {
		if _, set := p.model.Environment[name]; set || name != "" && content != "" {
			variables[name] = cmp.Or(content, p.model.Environment[name])
		}
	}
	for _, secret := range p.model.Secrets {
		provide(secret.Environment, secret.Content)
	}
	for _, config := range p.model.Configs {
		provide(config.Environment, config.Content)
	}
	return variables
}

// Run runs a Compose command on a file from Isolated or ForImages. The file may
// hold secrets, so it goes through standard input and never to disk. Variables
// are those of the project's Provided.
func (c *CLI) Run(ctx context.Context, file []byte, variables map[string]string, output io.Writer, args ...string) error {
	quiet := map[string]string{"COMPOSE_ANSI": "never", "COMPOSE_MENU": "false", "COMPOSE_DISABLE_ENV_FILE": "true"}
	return process.Run(ctx, process.Spec{
		Args:  slices.Concat(c.command, []string{"--file", "-"}, args),
		Env:   process.Environment(variables, c.docker, quiet),
		Dir:   "/",
		Stdin: bytes.NewReader(file), Stdout: output, Stderr: output,
	})
}
