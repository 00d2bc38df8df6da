package tables

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// The first eleven are GitLab Performance Tool's, so that its readers keep working.
var resultsColumns = []string{
	"Name", "RPS", "RPS Result", "RPS Threshold", "TTFB Avg (ms)", "TTFB P90 (ms)", "TTFB P90 Threshold (ms)",
	"TTFB P95 (ms)", "Req Status", "Req Status Threshold", "Result",
	"Requests", "TTFB Med (ms)", "TTFB P99 (ms)", "Duration Med (ms)", "Duration P90 (ms)",
	"CPU per Request (ms)", "Memory Peak (bytes)",
}

// ResultsCSV writes one row for each of head's tests. A figure that was not
// measured is an empty cell. A test that was not measured has FAILED and no
// figures, as whatever compares the file would take a part's for the whole's.
func ResultsCSV(w io.Writer, results *artifact.Results) error {
	return csv.NewWriter(w).WriteAll(resultsRows(results))
}

// PairColumn names the pair of a version matrix whose run gave a version's figures.
const PairColumn = "Measured in Pair"

// VersionCSV is ResultsCSV with PairColumn, as figures of different pairs cannot be compared.
func VersionCSV(w io.Writer, results *artifact.Results, pair string) error {
	rows := resultsRows(results)
	rows[0] = slices.Concat(rows[0], []string{PairColumn})
	for i := 1; i < len(rows); i++ {
		rows[i] = append(rows[i], spreadsheetText(pair))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func resultsRows(results *artifact.Results) [][]string {
	rows := [][]string{resultsColumns}
	for i := range results.Tests {
		t := &results.Tests[i]
		if t.Variant != artifact.Head {
			continue
		}
		if t.NotMeasured != "" {
			t = &artifact.Test{Name: t.Name, TargetRPS: t.TargetRPS, Thresholds: t.Thresholds}
		}
		c, requests := cellsOf(t), ""
		if t.Requests != nil {
			requests = strconv.FormatInt(*t.Requests, 10)
		}
		ttfb, duration := cmp.Or(t.TTFB, &artifact.Stats{}), cmp.Or(t.Duration, &artifact.Stats{})
		rows = append(rows, []string{
			spreadsheetText(t.Name), c.target, c.rps, c.rpsLimit, c.ttfbAvg, c.ttfbP90, c.ttfbLimit,
			c.ttfbP95, c.success, c.successLimit, c.result,
			requests, decimalCell(ttfb.Med, 2), decimalCell(ttfb.P99, 2), decimalCell(duration.Med, 2), decimalCell(duration.P90, 2),
			decimalCell(t.CPUMsPerRequest, 3), decimalCell(t.MemoryPeakBytes, 0),
		})
	}
	return rows
}

// spreadsheetText keeps a spreadsheet from running a name as a formula.
func spreadsheetText(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

// FromSpreadsheet undoes what keeps a name in cperf's CSV files from being a formula.
func FromSpreadsheet(cell string) string {
	if name, ok := strings.CutPrefix(cell, "'"); ok && spreadsheetText(name) == cell {
		return name
	}
	return cell
}
