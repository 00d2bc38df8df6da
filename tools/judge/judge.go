// Package judge is perf-judge: it turns results.json into a verdict, the HTML
// report and GitLab's report files.
//
// The verdict depends only on the results, the baseline and the flags, so judging
// a saved run again gives the same bytes. History judges only the tests that have no
// paired rounds. Every artifact is written before the exit code is decided, and
// input that cannot be read still leaves a verdict that says why.
package judge

import (
	"cmp"
	"context"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/branch"
	"gitlab.com/cperf/cperf/tools/internal/measure/judging"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var command = cli.Command{
	Name: "perf-judge",
	Summary: "Judge a run against its limits and its base, or else its history. Writes verdict.json, report.html, junit.xml, metrics.txt and " +
		"load-performance.json. Exits with 1 for a regression or a failed limit, and with 3 if something was not measured.",
	Example: "  perf-judge --out cperf-out cperf-out/results.json\n  perf-judge --baseline baseline.json cperf-out/results.json",
}

type flags struct {
	Out           string   `placeholder:"DIR" help:"Where to write. Default: beside the results."`
	Labels        []string `placeholder:"LABEL" from:"CI_MERGE_REQUEST_LABELS" help:"The merge request's labels, separated by commas."`
	ReportURL     string   `placeholder:"URL" help:"Where report.html will be served. Default: among the GitLab job's artifacts."`
	Baseline      string   `placeholder:"FILE" xor:"baseline" help:"The baseline.json that baseline-keeper wrote. It gives the trend, and judges the tests that have no paired rounds."`
	BaselineError string   `placeholder:"TEXT" xor:"baseline" help:"Why the store gave no baseline. The note shows it, and a test without paired rounds is not measured."`
	DashboardURL  string   `placeholder:"URL" from:"CPERF_DASHBOARD_URL" help:"A dashboard or history page for the note and the report to link to."`
	Partial       bool     `help:"Judge one shard's tests alone. Otherwise a shard that was not merged counts as not measured."`
	Results       string   `arg:"" help:"The results.json that k6-summarizer wrote."`
}

// Main runs perf-judge.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	if invocation, err := command.Parse(p, &f); err != nil || invocation.Done {
		return err
	}
	if len(f.Labels) == 0 {
		f.Labels = branch.Find(ctx, p.Getenv).Labels
	}
	return judging.File(p, f.Results, judging.Options{
		Out: cmp.Or(f.Out, filepath.Dir(f.Results)), Labels: f.Labels, Partial: f.Partial,
		Baseline: f.Baseline, BaselineError: f.BaselineError, ReportURL: f.ReportURL, DashboardURL: f.DashboardURL,
	})
}
