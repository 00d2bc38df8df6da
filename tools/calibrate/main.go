// Calibrate measures how often cperf raises a false alarm and how often it catches
// a slowdown, by running the real binary at its default settings many times. Every
// finished run is recorded at once, so the same command resumes after a stop.
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

type options struct {
	Case       []string      `help:"Cases to run: a name or a pattern such as shop-*, perhaps with a count of runs, as in same-shop=5. Default: all." placeholder:"NAME"`
	Noise      string        `help:"Run without CPU hogs (quiet), with them (noisy) or both." enum:"quiet,noisy,both" default:"both"`
	Runs       int           `help:"Runs for each row, in place of the case's own number."`
	For        time.Duration `help:"Start no run after this long."`
	Report     bool          `help:"Print the report of the runs so far, and run nothing."`
	Keep       bool          `help:"Keep all of each run's output, and not only its results, verdict and log."`
	Seed       uint64        `help:"Seed of the hogs' comings and goings." default:"1"`
	Out        string        `help:"Folder of the journal and of each run's artifacts." default:"cperf-out/calibration"`
	Cperf      string        `help:"The binary to calibrate." default:"bin/cperf"`
	Repository string        `help:"cperf's repository, which holds the services." default:"."`
	Runtimes   string        `help:"Images for the bookshop and the JVM: official, debian (made by .ci/runtime-images), or the name of a Debian image that has the runtimes." default:"debian" from:"CPERF_RUNTIMES_IMAGE"`
	DockerHost string        `help:"Engine for the services." from:"CPERF_TEST_DOCKER_HOST"`
	Spin       time.Duration `hidden:"" help:"Be one CPU hog for this long."`
}

var command = cli.Command{
	Name:    "calibrate",
	Summary: "Measure cperf's rates of false alarms and of caught slowdowns.",
	Example: "  make calibrate ARGS='--case same-go,cpu10-go --noise noisy --runs 3'",
}

func main() { entry.Run(calibrate) }

func calibrate(ctx context.Context, p entry.Process) error {
	var o options
	if call, err := command.Parse(p, &o); err != nil || call.Done {
		return err
	}
	if o.Spin > 0 {
		spin(ctx, o.Spin)
		return nil
	}
	chosen, err := choose(o)
	if err != nil {
		return err
	}
	journal := filepath.Join(o.Out, "runs.jsonl")
	records, err := readJournal(journal)
	if err != nil {
		return err
	}
	defer func() { fmt.Fprint(p.Stdout, report(records)) }()
	if o.Report {
		return nil
	}
	jobs := pending(chosen, records)
	services, err := newServices(o)
	if err != nil {
		return err
	}
	defer services.remove()
	began := time.Now()
	for i, j := range jobs {
		if o.For > 0 && time.Since(began) > o.For {
			break
		}
		subject, err := services.prepare(ctx, j.trial, p.Stderr)
		if err != nil {
			return fmt.Errorf("prepare %s: %w", j.name, err)
		}
		r, err := measure(ctx, o, j, subject)
		if err != nil {
			return fmt.Errorf("%s: %w", j, err)
		}
		records = append(records, r)
		if err := writeJournal(journal, records); err != nil {
			return err
		}
		fmt.Fprintf(p.Stderr, "[%d/%d] %s: %s in %.0f s. %s\n", i+1, len(jobs), j, r.Verdict, r.WallS, r.Headline)
	}
	return nil
}
