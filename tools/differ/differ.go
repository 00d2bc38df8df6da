// Package differ is the step behind csv-differ. It matches the rows of two result
// tables by name and their columns by meaning, and reports each change. It never
// merges rows or takes a missing figure for zero, and its gate does not pass
// without having compared something.
package differ

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"gitlab.com/cperf/cperf/tools/differ/internal/table"
	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

var command = cli.Command{
	Name:    "csv-differ",
	Summary: "Compare tables of results from cperf, GPT, JMeter, Gatling or Locust, or any CSV of names and numbers.",
	Example: "  csv-differ 12.9.csv 12.10.csv > comparison.csv\n" +
		"  csv-differ --format table --fail-over 10 12.9.csv 12.10.csv\n" +
		"  csv-differ --dir results --out comparisons",
}

type flags struct {
	Dir      string      `placeholder:"RESULTS" help:"Compare each consecutive pair of this folder's tables, in version order."`
	Out      string      `placeholder:"COMPARISONS" help:"Folder for the <old>_to_<new> files of --dir."`
	Format   string      `enum:"csv,markdown,table" default:"csv" help:"csv, markdown or table."`
	FailOver *percentage `placeholder:"PCT" help:"Exit 1 if a metric gets worse by more than this percentage."`
	Margin   percentage  `placeholder:"PCT" help:"Call changes up to this percentage unchanged (default: none)."`
	Decimal  string      `enum:"auto,point,comma" default:"auto" help:"The decimal mark in numbers such as 1,234: auto, point or comma."`
	Lower    []string    `name:"lower-is-better" sep:"none" placeholder:"COLUMN" help:"A column that improves by falling. Repeatable."`
	Higher   []string    `name:"higher-is-better" sep:"none" placeholder:"COLUMN" help:"A column that improves by rising. Repeatable."`
	Old      string      `arg:"" optional:"" help:"The earlier results."`
	New      string      `arg:"" optional:"" help:"The later results."`
}

type percentage float64

// UnmarshalText reads 10 or 10%.
func (p *percentage) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return fmt.Errorf("%q is not a percentage of 0 or more, such as 10", text)
	}
	*p = percentage(value)
	return nil
}

func (f *flags) check() error {
	twoFiles, folder := f.New != "" && f.Dir == "" && f.Out == "", f.Old == "" && f.Dir != "" && f.Out != ""
	switch {
	case !twoFiles && !folder:
		return cli.BadInputf("give two files, OLD and NEW, or both --dir RESULTS and --out COMPARISONS")
	case f.FailOver != nil && f.Margin > *f.FailOver:
		return cli.BadInputf("--margin %v would call unchanged what --fail-over %v stops; lower the margin", f.Margin, *f.FailOver)
	}
	return nil
}

// A job is one call of csv-differ.
type job struct {
	flags
	process  entry.Process
	progress *cli.Progress
}

// Main runs csv-differ.
func Main(ctx context.Context, p entry.Process) error {
	j := job{process: p, progress: cli.NewProgress(p)}
	if invocation, err := command.Parse(p, &j.flags); err != nil || invocation.Done {
		return err
	}
	if err := j.check(); err != nil {
		return err
	}
	if j.Dir != "" {
		return j.compareFolder(ctx)
	}
	return j.compareFiles(ctx)
}

func (j *job) compareFiles(ctx context.Context) error {
	older, err := j.read(ctx, j.Old)
	if err != nil {
		return err
	}
	newer, err := j.read(ctx, j.New)
	if err != nil {
		return err
	}
	c, err := j.compare(older, newer)
	if err != nil {
		return err
	}
	if err := j.write(j.process.Stdout, c, cli.Colour(j.process, j.process.Stdout)); err != nil {
		return fmt.Errorf("write the comparison: %w", err)
	}
	return j.gate(c)
}

var decimals = map[string]table.Decimal{"auto": table.Detect, "point": table.Point, "comma": table.Comma}

func (j *job) read(ctx context.Context, path string) (*table.Table, error) {
	t, err := cli.UnlessStopped(ctx, func() (*table.Table, error) { return table.Read(path, decimals[j.Decimal]) })
	if ctx.Err() != nil {
		return nil, fmt.Errorf("stopped while reading %s: %w", path, context.Cause(ctx))
	} else if err != nil {
		return nil, err
	}
	for _, warning := range t.Warnings {
		j.progress.Warnf("%s: %s", path, warning)
	}
	return t, nil
}

func (j *job) write(w io.Writer, c *comparison, colour bool) error {
	switch j.Format {
	case "markdown":
		return tables.ComparisonMarkdown(w, c.rows)
	case "table":
		return tables.ComparisonTable(w, c.rows, colour)
	}
	return tables.StreamComparisonCSV(w, c.rows)
}
