// Package summarizer is the step behind k6-summarizer. It reads run folders and
// k6's own output files, writes results.json and results.csv, and prints head's
// table. A failed test is a result, not an error. After an error no results are
// left, so that a later step cannot take an earlier run's for this one's; only
// shards that make no whole run leave results, whose failure names them.
package summarizer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

var command = cli.Command{
	Name:    "k6-summarizer",
	Summary: "Summarize a run, or any k6 output, as results.json, results.csv and a table.",
	Example: "  k6 run --out json=search.json.gz search.js\n  k6-summarizer --out summary search.json.gz\n  k6-summarizer --base before.json after.json",
}

type flags struct {
	Out        string   `default:"." placeholder:"DIR" help:"Folder for results.json and results.csv (default: the current one)."`
	Shards     int      `placeholder:"N" help:"The inputs are the shards of one run, and there must be N. Default: what the shards say."`
	Base       string   `placeholder:"FILE" help:"An earlier k6 file to set beside the one given. The changes are a single unpaired sample."`
	Thresholds []string `name:"threshold" sep:"none" placeholder:"'METRIC LIMIT'" help:"A threshold that k6's file does not record, such as 'http_req_duration p(99)<500'. Repeatable."`
	K6ExitCode int      `name:"k6-exit-code" placeholder:"N" help:"What k6 exited with. No k6 file records that its run was aborted."`
	Inputs     []string `arg:"" name:"file-or-run" help:"A run folder from load-runner, a shard's results.json, or a k6 summary or stream: plain, gzipped, or - for standard input."`
}

// Main runs k6-summarizer.
func Main(ctx context.Context, p entry.Process) error {
	var f flags
	if invocation, err := command.Parse(p, &f); err != nil || invocation.Done {
		return err
	}
	if err := checkShards(f.Shards); err != nil {
		return err
	}
	if err := clearOutputs(f.Out, append([]string{f.Base}, f.Inputs...), p.Stdin); err != nil {
		return err
	}
	known, err := f.known()
	if err != nil {
		return err
	}

	count := shardCount(f)
	results, err := cli.UnlessStopped(ctx, func() (*artifact.Results, error) {
		if count > 0 {
			return mergeShards(p, f.Inputs, count)
		}
		return summarize(f, known, p.Stdin)
	})
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("stopped while reading: %w", context.Cause(ctx))
	case err != nil && count > 0 && results != nil:
		return errors.Join(err, writeOutputs(f.Out, results))
	case err != nil:
		return err
	}
	if err := writeOutputs(f.Out, results); err != nil {
		return err
	}
	return show(p, results, f.Base != "")
}

// show prints head's table, and beneath it what the table has no room for.
func show(p entry.Process, results *artifact.Results, withBase bool) error {
	var head []*artifact.Test
	var rows []artifact.Row
	for i := range results.Tests {
		if test := &results.Tests[i]; test.Variant == artifact.Head {
			head, rows = append(head, test), append(rows, tables.Row(test))
		}
	}
	progress := cli.NewProgress(p)
	if len(head) < len(results.Tests) {
		progress.Infof("Head against its limits:")
	}
	if err := tables.Results(p.Stdout, rows, cli.Colour(p, p.Stdout)); err != nil {
		return fmt.Errorf("print the table: %w", err)
	}
	if withBase {
		base := results.Find(head[0].Name, artifact.Base)
		if err := showChanges(p.Stdout, base, head[0]); err != nil {
			return fmt.Errorf("print the changes: %w", err)
		}
		for _, note := range notes(base) {
			progress.Warnf("base: %s", note)
		}
	}
	if results.Failure != "" {
		cause, _, _ := strings.Cut(results.Failure, "\n")
		progress.Warnf("the run was not completed: %s", cause)
	}
	for _, warning := range results.Warnings {
		progress.Warnf("%s", warning)
	}
	for _, test := range head {
		for _, note := range notes(test) {
			progress.Warnf("%s: %s", test.Name, note)
		}
	}
	return nil
}

func notes(test *artifact.Test) []string {
	if test.NotMeasured != "" {
		return append([]string{test.NotMeasured}, test.Warnings...)
	}
	var notes []string
	for _, t := range test.Thresholds {
		switch limit := t.Metric + " " + t.Expression; {
		case t.Passed:
		case t.NoData:
			notes = append(notes, limit+" has no data, which is not a pass")
		case t.Value != nil:
			notes = append(notes, fmt.Sprintf("%s failed, at %.6g", limit, *t.Value))
		default:
			notes = append(notes, limit+" failed")
		}
	}
	return append(notes, test.Warnings...)
}
