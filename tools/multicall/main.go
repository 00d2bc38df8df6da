// Command multicall is the programs of cmd/ in one file, for the archives and the job
// image. It runs the one whose name it has. gcp-provisioner stays apart, so that no
// other program has to load Compute Engine's SDK.
package main

import (
	"os"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/commenter"
	"gitlab.com/cperf/cperf/tools/cperf"
	"gitlab.com/cperf/cperf/tools/differ"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/feedback"
	"gitlab.com/cperf/cperf/tools/handover"
	"gitlab.com/cperf/cperf/tools/judge"
	"gitlab.com/cperf/cperf/tools/keeper"
	"gitlab.com/cperf/cperf/tools/matrix"
	"gitlab.com/cperf/cperf/tools/runner"
	"gitlab.com/cperf/cperf/tools/seeder"
	"gitlab.com/cperf/cperf/tools/summarizer"
	"gitlab.com/cperf/cperf/tools/timer"
	"gitlab.com/cperf/cperf/tools/trial"
	"gitlab.com/cperf/cperf/tools/validator"
	"gitlab.com/cperf/cperf/tools/writer"
)

var programs = map[string]entry.Step{
	"baseline-keeper": keeper.Main,
	"ci-seeder":       seeder.Main,
	"cperf":           cperf.Main,
	"csv-differ":      differ.Main,
	"feedback-sync":   feedback.Main,
	"flag-trial":      trial.Main,
	"handover":        handover.Main,
	"influx-writer":   writer.Main,
	"k6-summarizer":   summarizer.Main,
	"load-runner":     runner.Main,
	"mr-commenter":    commenter.Main,
	"perf-judge":      judge.Main,
	"pipeline-timer":  timer.Main,
	"validator":       validator.Main,
	"version-matrix":  matrix.Main,
}

func main() {
	step, known := programs[filepath.Base(os.Args[0])]
	if !known {
		step = cperf.Main
	}
	entry.Run(step)
}
