package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

var jsonStart = regexp.MustCompile(`^\s*(?:\{\s*["}]|\[\s*[{\]])`)

func looksLikeJSON(text string) bool { return jsonStart.MatchString(text) }

// parseJSON reads GPT's test_results, or a bare list of the same kind.
func parseJSON(text string, decimal Decimal) (*Table, *cli.Problem) {
	if line, err := bounded.CheckJSON([]byte(text), bounded.MaxJSONValues); err != nil {
		return nil, problemf(line, "give the CSV of the same run", "%v", err)
	}
	tests, problem := jsonTests(text)
	if problem != nil {
		return nil, problem
	}
	keys := map[string]bool{}
	for _, test := range tests {
		for key := range test {
			keys[key] = true
		}
	}
	header := slices.Sorted(maps.Keys(keys))
	b, problem := newBuilder(header, 0, len(tests))
	if problem != nil {
		return nil, problem
	}
	row := make([]string, len(header))
	for _, test := range tests {
		for i, key := range header {
			if row[i] = ""; test[key] != nil {
				row[i] = fmt.Sprint(test[key])
			}
		}
		if problem := b.add(row, 0); problem != nil {
			return nil, problem
		}
	}
	return b.finish(decimal, true)
}

func jsonTests(text string) ([]map[string]any, *cli.Problem) {
	var file struct {
		Tests []map[string]any `json:"test_results"`
		// These tell other files, which are mistaken for tables, by name.
		SchemaVersion any `json:"schema_version"`
		Metric        any `json:"metric"`
		Metrics       any `json:"metrics"`
	}
	var into any = &file
	if strings.TrimSpace(text)[0] == '[' {
		into = &file.Tests
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(into)
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, problemf(lineAt(syntax.Offset), "correct it, or give the CSV of the same run", "the JSON is broken: %v", err)
	}
	switch end := decoder.InputOffset(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, problemf(lineAt(int64(len(text))), "check whether the file was cut short", "the JSON does not end")
	case file.Tests == nil && file.SchemaVersion != nil:
		return nil, problemf(0, "give the results.csv beside it", "this is one of cperf's JSON records, not a table")
	case file.Tests == nil && file.Metric != nil:
		return nil, problemf(1, summarizeK6, "this is k6's raw sample log, with a line per sample and not per test")
	case file.Tests == nil && file.Metrics != nil:
		return nil, problemf(0, summarizeK6, "this is a k6 summary, not a table")
	case err != nil, len(file.Tests) == 0:
		return nil, problemf(0, "give GPT's results, or a list with one object per test", "the JSON has no list of tests under test_results")
	case strings.TrimSpace(text[end:]) != "":
		return nil, problemf(lineAt(end), "keep one run in a file", "more follows the end of the JSON")
	}
	return file.Tests, nil
}
