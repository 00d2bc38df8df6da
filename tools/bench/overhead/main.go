// Overhead measures what cperf adds to the wall time of doing its work by hand:
// compose up --wait, k6 run for each script, and compose down. It exits with 1
// when the medians differ by more than the limit.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// The example, and the address at which its Compose file publishes the service.
const (
	folder  = "examples/search/performance-test"
	baseURL = "http://127.0.0.1:8080"
)

type bench struct {
	Repeats    int           `help:"Timed runs of each way." default:"5"`
	Limit      time.Duration `help:"The most that cperf may add." default:"2s"`
	Cperf      string        `help:"The binary to time." default:"bin/cperf"`
	DockerHost string        `help:"The Docker engine." from:"CPERF_TEST_DOCKER_HOST"`
}

var command = cli.Command{
	Name:    "overhead",
	Summary: "Time cperf run against the same work done by hand.",
	Example: "  make bench-overhead ARGS='--repeats 9'",
}

func main() { entry.Run(overhead) }

func overhead(ctx context.Context, p entry.Process) error {
	var b bench
	if call, err := command.Parse(p, &b); err != nil || call.Done {
		return err
	}
	if b.Repeats < 1 {
		return cli.BadInputf("--repeats must be at least 1")
	}
	// Neither way should pay for the first build of the image.
	if err := b.compose(ctx, "build"); err != nil {
		return err
	}
	ways := [2]func(context.Context) error{b.byHand, b.withCperf}
	var seconds [2][]float64
	for repeat := range b.Repeats {
		// Taking turns to go first cancels a drift in the machine's speed.
		for _, way := range []int{repeat % 2, 1 - repeat%2} {
			start := time.Now()
			if err := ways[way](ctx); err != nil {
				return err
			}
			seconds[way] = append(seconds[way], time.Since(start).Seconds())
		}
		fmt.Fprintf(p.Stderr, "[%d/%d] by hand %.2f s, cperf %.2f s\n", repeat+1, b.Repeats, seconds[0][repeat], seconds[1][repeat])
	}
	hand, cperf := median(seconds[0]), median(seconds[1])
	fmt.Fprintf(p.Stdout, "median of %d\nby hand     %6.2f s\ncperf run   %6.2f s\ndifference  %+6.2f s\n", b.Repeats, hand, cperf, cperf-hand)
	if cperf-hand > b.Limit.Seconds() {
		return cli.Gatef("cperf adds more than %s", b.Limit)
	}
	return nil
}

func (b bench) withCperf(ctx context.Context) error {
	return b.run(ctx, b.Cperf, "run", "--out", "cperf-out/overhead", folder)
}

func (b bench) byHand(ctx context.Context) (err error) {
	scripts, err := filepath.Glob(folder + "/k6-test/*.js")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.compose(context.WithoutCancel(ctx), "down")) }()
	if err := b.compose(ctx, "up", "--wait"); err != nil {
		return err
	}
	for _, script := range scripts {
		if err := b.run(ctx, "k6", "run", "--address", "", "--env", "BASE_URL="+baseURL, script); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) compose(ctx context.Context, args ...string) error {
	project := []string{"--project-name", "overhead-by-hand", "--file", folder + "/setup/docker-compose.yml"}
	return b.run(ctx, "docker-compose", append(project, args...)...)
}

func (b bench) run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = append(os.Environ(), "K6_NO_USAGE_REPORT=true", "K6_AUTO_EXTENSION_RESOLUTION=false")
	if b.DockerHost != "" {
		cmd.Env = append(cmd.Env, "DOCKER_HOST="+b.DockerHost)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, out)
	}
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
