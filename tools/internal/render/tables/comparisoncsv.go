package tables

import (
	"encoding/csv"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// ComparisonRow is one metric of one test in two versions. What is nil is an empty cell.
type ComparisonRow struct {
	Name, Metric        string
	Old, New, ChangePct *float64
	// Verdict is an artifact.Outcome, Added, Removed, or empty where no direction is better.
	Verdict                    string
	LowPct, HighPct, ChangeAbs *float64
}

// The verdicts on a test that only one version has.
const (
	Added   = "added"
	Removed = "removed"
)

// ComparisonVerdicts lists what a row's verdict can be, the most pressing first.
var ComparisonVerdicts = []string{
	string(artifact.Regressed), string(artifact.NotMeasured), Removed, string(artifact.Inconclusive), string(artifact.Improved),
	Added, string(artifact.NoBaseline), string(artifact.Unchanged), "",
}

var comparisonColumns = []string{"name", "metric", "old", "new", "change_pct", "verdict", "low_pct", "high_pct", "change_abs"}

// ComparisonCSV writes a comparison. No name becomes a spreadsheet formula, and
// negative numbers stay numbers.
func ComparisonCSV(w io.Writer, rows []ComparisonRow) error {
	return StreamComparisonCSV(w, slices.Values(rows))
}

// StreamComparisonCSV is ComparisonCSV for rows that are too many to hold.
func StreamComparisonCSV(w io.Writer, rows iter.Seq[ComparisonRow]) error {
	out := csv.NewWriter(w)
	if err := out.Write(comparisonColumns); err != nil {
		return err
	}
	var name, safeName string
	safeMetrics := map[string]string{}
	for r := range rows {
		if r.Name != name {
			name, safeName = r.Name, spreadsheetText(r.Name)
		}
		safeMetric, ok := safeMetrics[r.Metric]
		if !ok {
			safeMetric = spreadsheetText(r.Metric)
			safeMetrics[r.Metric] = safeMetric
		}
		err := out.Write([]string{
			safeName, safeMetric, levelCell(r.Old), levelCell(r.New), percentCell(r.ChangePct),
			r.Verdict, percentCell(r.LowPct), percentCell(r.HighPct), levelCell(r.ChangeAbs),
		})
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func finite(value *float64) bool {
	return value != nil && !math.IsNaN(*value) && !math.IsInf(*value, 0)
}

// levelCell writes the fewest digits that read back as the same number.
func levelCell(value *float64) string {
	switch {
	case !finite(value):
		return ""
	case *value == 0:
		return "0" // never -0
	case math.Abs(*value) >= 1e21 || math.Abs(*value) < 1e-12:
		return strconv.FormatFloat(*value, 'e', -1, 64)
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}

// percentCell writes two decimals, or more where those would hide that there was a change.
func percentCell(value *float64) string {
	switch {
	case !finite(value):
		return ""
	case *value == 0:
		return "0.00"
	case math.Abs(*value) < 0.005:
		return wording.Significant(*value, 2)
	case math.Abs(*value) >= 1e12:
		return levelCell(value)
	}
	// Integers format several times faster than a float with fixed decimals.
	hundredths := int64(math.Round(math.Abs(*value) * 100))
	text := make([]byte, 0, 20)
	if *value < 0 {
		text = append(text, '-')
	}
	text = strconv.AppendInt(text, hundredths/100, 10)
	return string(append(text, '.', byte('0'+hundredths/10%10), byte('0'+hundredths%10)))
}
