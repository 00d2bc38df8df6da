package matrix

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// writeOutputs writes releases.json and the CSV files that it names.
func writeOutputs(out string, releases *artifact.Releases, rs runs) error {
	errs := []error{removeEarlierCSVs(out), artifact.Write(filepath.Join(out, artifact.ReleasesFile), releases)}
	names := releases.Started()
	for _, version := range releases.Versions {
		if len(version.Tests) > 0 {
			errs = append(errs, artifact.WriteFile(filepath.Join(out, version.ResultsFile()), func(w io.Writer) error {
				results, pair := rs.resultsOf(version.Name, names)
				return tables.VersionCSV(w, results, pair.Name())
			}))
		}
	}
	for _, pair := range releases.Pairs {
		if pair.Measured() {
			errs = append(errs, artifact.WriteFile(filepath.Join(out, pair.ComparisonFile()), func(w io.Writer) error {
				return tables.ComparisonCSV(w, comparisonRows(&pair))
			}))
		}
	}
	return errors.Join(errs...)
}

// removeEarlierCSVs removes only what an earlier releases.json names, as the
// folder may hold other files.
func removeEarlierCSVs(out string) error {
	var earlier artifact.Releases
	if artifact.Read(filepath.Join(out, artifact.ReleasesFile), &earlier) != nil {
		return nil
	}
	var files []string
	for _, version := range earlier.Versions {
		files = append(files, version.ResultsFile())
	}
	for _, pair := range earlier.Pairs {
		files = append(files, pair.ComparisonFile())
	}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !filepath.IsLocal(file) }) {
		if err := os.Remove(filepath.Join(out, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// comparisonRows gives every test a row for each finding, or one row that says why it has none.
func comparisonRows(pair *artifact.Pair) []tables.ComparisonRow {
	var rows []tables.ComparisonRow
	for _, test := range pair.Tests {
		findings := pair.FindingsOf(test.Name)
		switch {
		case slices.Contains(pair.Added, test.Name):
			rows = append(rows, tables.ComparisonRow{Name: test.Name, Verdict: tables.Added})
		case slices.Contains(pair.Removed, test.Name):
			rows = append(rows, tables.ComparisonRow{Name: test.Name, Verdict: tables.Removed})
		case len(findings) == 0:
			rows = append(rows, tables.ComparisonRow{Name: test.Name, Verdict: string(test.Verdict)})
		}
		for _, f := range findings {
			rows = append(rows, tables.ComparisonRow{
				Name: strings.TrimSpace(f.Test + " " + f.Request), Metric: f.Metric, Old: sixDigits(f.Base), New: sixDigits(f.Head), ChangePct: f.ChangePct,
				Verdict: string(f.Verdict), LowPct: f.LowPct, HighPct: f.HighPct, ChangeAbs: sixDigits(f.ChangeAbs),
			})
		}
	}
	return rows
}

// sixDigits drops the digits of an average that no measurement supports.
func sixDigits(value float64) *float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64) // it reads what it wrote
	return &rounded
}

func printSummary(w io.Writer, releases *artifact.Releases) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, pair := range releases.Pairs {
		detail := wording.Headline(&artifact.Verdict{
			Subject: releases.Subject, Verdict: pair.Verdict, Passed: true,
			Findings: pair.Findings, RequestFindings: pair.RequestFindings, Tests: pair.Tests,
		})
		if pair.Verdict == artifact.NotMeasured {
			detail = firstLine(pair.Reason)
		}
		fmt.Fprintf(table, "%s to %s\t%s\t%s\t%s\n", pair.Old, pair.New, pair.Kind, pair.Verdict, detail)
	}
	table.Flush()
	for _, version := range releases.Versions {
		if version.Failure != "" {
			fmt.Fprintf(w, "%s is a gap: %s\n", version.Name, firstLine(version.Failure))
		}
	}
}
