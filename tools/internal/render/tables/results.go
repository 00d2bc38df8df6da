// Package tables writes results and comparisons as CSV, Markdown and aligned text.
package tables

import (
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// ResultsHeader names the columns of the results table.
var ResultsHeader = []string{"NAME", "RPS", "RPS RESULT", "TTFB AVG", "TTFB P90", "REQ STATUS", "RESULT"}

var resultColours = map[string]string{ResultPassed: "\x1b[32m", resultFailed: "\x1b[31m", resultNotMeasured: "\x1b[33m"}

// Results writes the results table for a terminal or a job log.
func Results(w io.Writer, rows []artifact.Row, colour bool) error {
	// Widths must not depend on the locale, as the library's default does.
	measure := runewidth.Condition{StrictEmojiNeutral: true}
	lines := [][]string{ResultsHeader}
	for _, r := range rows {
		cells := []string{r.Name, r.RPS, r.RPSResult, r.TTFBAvg, r.TTFBP90, r.ReqStatus, r.Result}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(usertext.Bare(cell), "|", "¦") // a bar would end the cell
		}
		lines = append(lines, cells)
	}
	widths := make([]int, len(ResultsHeader))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], measure.StringWidth(cell))
		}
	}

	var table strings.Builder
	for _, cells := range lines {
		for i, cell := range cells {
			padding := strings.Repeat(" ", widths[i]-measure.StringWidth(cell))
			if code := resultColours[cell]; colour && code != "" && i == len(cells)-1 {
				cell = code + cell + "\x1b[0m"
			}
			table.WriteString("| " + cell + padding + " ")
		}
		table.WriteString("|\n")
	}
	_, err := io.WriteString(w, table.String())
	return err
}
