package table

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// source is the tool that a header points to.
type source int

const (
	anyTool source = iota
	gpt
	jmeter
	locust
	gatling
)

// headerWords is a header, each cell as wordsOf spells it.
type headerWords []string

func wordsOfAll(cells []string) headerWords {
	words := make(headerWords, len(cells))
	for i, cell := range cells {
		words[i] = wordsOf(camelHump.ReplaceAllString(cell, "$1 $2"))
	}
	return words
}

func (h headerWords) has(anyOf ...string) bool {
	return slices.ContainsFunc(h, func(words string) bool { return slices.Contains(anyOf, words) })
}

func (h headerWords) source() source {
	switch {
	case h.has("rps result"):
		return gpt
	case h.has("sampler label"), h.has("# samples"), h.has("label") && h.has("throughput", "error %"):
		return jmeter
	case h.has("request count", "# requests") && h.has("failure count", "# failures"):
		return locust
	case h.has("ko", "% ko", "ko %"):
		return gatling
	}
	return anyTool
}

// nameColumn returns -1 if no header announces the names.
func (h headerWords) nameColumn() int {
	for _, name := range nameHeaders {
		if i := slices.Index(h, name); i >= 0 {
			return i
		}
	}
	return -1
}

const (
	summarizeJMeter = "summarize it first: open it in JMeter's Aggregate Report and choose Save Table Data"
	summarizeK6     = "compare two with k6-summarizer --base OLD NEW, or summarize each and compare the results.csv"
)

// refusal names the files that have a header, but not one row per test.
func (h headerWords) refusal(line int) *cli.Problem {
	timed := h.has("timestamp", "time stamp")
	switch {
	case timed && h.has("elapsed") && h.has("label"):
		return problemf(line, summarizeJMeter, "this is JMeter's raw sample log, with a row per request and not per test")
	case h.has("metric name") && h.has("metric value") && timed:
		return problemf(line, summarizeK6, "this is k6's raw sample log, with a row per sample and not per test")
	case timed && h.has("user count"):
		return problemf(line, "give the _stats.csv of the same run", "this is Locust's history, a raw log with a row per second")
	case h.has("old") && h.has("new") && h.has("change pct"):
		return problemf(line, "give the results that it was made from", "this is already a comparison")
	}
	return nil
}

// A layout says where a text's table begins and what parts its cells.
type layout struct {
	delimiter rune
	// offset is where the header starts, and linesAbove what comes before it.
	offset, linesAbove int
	score              int
}

func newReader(text string, delimiter rune, lazyQuotes bool) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = delimiter, -1, lazyQuotes, delimiter != '\t'
	return r
}

var headlessSample = regexp.MustCompile(`^\d{13}[,;\t]\d+[,;\t]`)

// findLayout tries each delimiter on the first rows, and takes the row that looks most like a header.
func findLayout(text string) (layout, *cli.Problem) {
	switch start := strings.TrimSpace(text[:min(len(text), 1000)]); {
	case headlessSample.MatchString(start), strings.HasPrefix(start, "<") && strings.Contains(start, "<testResults"):
		return layout{}, problemf(1, summarizeJMeter, "this is JMeter's raw sample log, with a row per request and not per test")
	case strings.HasPrefix(start, "<?xml"), strings.HasPrefix(strings.ToLower(start), "<!doctype"), strings.HasPrefix(start, "<html"):
		return layout{}, problemf(1, "give the table as CSV", "this is XML or HTML")
	}
	var best layout
	// A comma is the likeliest to be there for another reason, so it loses a tie.
	for _, delimiter := range "\t;|," {
		rows, offsets := firstRows(text, delimiter)
		for i, row := range rows {
			if score := headerScore(row, rows[i+1:]); score > best.score {
				best = layout{delimiter: delimiter, offset: offsets[i], score: score}
			}
		}
	}
	if best.score == 0 {
		return best, problemf(0, "it needs a header, a column of names and a column of numbers, parted by commas, semicolons, tabs or bars",
			"no table with a header row was found in the first %d rows", maxTitleRows)
	}
	best.linesAbove = strings.Count(text[:best.offset], "\n")
	return best, nil
}

func firstRows(text string, delimiter rune) (rows [][]string, offsets []int) {
	r := newReader(text, delimiter, true)
	for len(rows) < maxTitleRows {
		offset := int(r.InputOffset())
		row, err := r.Read()
		if err != nil {
			break
		}
		if !isFiller(row) {
			rows, offsets = append(rows, row[:min(len(row), maxColumns+1)]), append(offsets, offset)
		}
	}
	return rows, offsets
}

// isFiller reports a blank row, or the rule beneath a header.
func isFiller(row []string) bool {
	for _, cell := range row {
		if strings.TrimSpace(strings.Trim(cell, "-=+: ")) != "" {
			return false
		}
	}
	return true
}

// headerScore is 0 for a row that cannot be the header.
func headerScore(row []string, below [][]string) int {
	filled, numbers := 0, 0
	for _, cell := range row {
		if isNumber(cell) {
			numbers++
		}
		if strings.TrimSpace(cell) != "" {
			filled++
		}
	}
	if filled < 2 {
		return 0
	}
	// Headers such as 95% or 2024 are numbers, but only beside a name's header.
	named := slices.ContainsFunc(row, func(cell string) bool { return slices.Contains(nameHeaders, wordsOf(cell)) })
	if numbers > 0 && (!named || len(below) == 0) {
		return 0
	}
	known := 0
	for _, cell := range row {
		if _, ok := lookUp(strings.TrimSpace(cell)); ok {
			known++
		}
	}
	hasFigures := func(row []string) bool { return len(row) > 1 && slices.ContainsFunc(row, isNumber) }
	if !named && !slices.ContainsFunc(below, hasFigures) {
		return 0
	}
	score := filled - numbers + 3*known
	if named && numbers == 0 {
		score += 3
	}
	if len(below) > 0 && hasFigures(below[0]) {
		score += 2
	}
	return score
}
