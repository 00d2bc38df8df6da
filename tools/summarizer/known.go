package summarizer

import (
	"regexp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/threshold"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// A sub-metric's tags may hold spaces, and an expression never holds a brace.
var metricAndLimit = regexp.MustCompile(`^\s*([^\s{:]+(?:\{.*\})?)[\s:]+(\S.*?)\s*$`)

// known checks the flags that apply to k6's own files alone, and returns what they say.
func (f flags) known() (summary.Known, error) {
	known := summary.Known{ExitCode: f.K6ExitCode, Thresholds: map[string][]string{}}
	isRun := func(input string) bool {
		_, ok := runFolder(input)
		return ok
	}
	switch {
	case f.Base == "" && f.K6ExitCode == 0 && len(f.Thresholds) == 0:
	case shardCount(f) > 0 || isRun(f.Base) || slices.ContainsFunc(f.Inputs, isRun):
		return known, cli.BadInputf("--base, --threshold and --k6-exit-code are for k6's own files; a run or a shard has all that already")
	case f.Base != "" && len(f.Inputs) > 1:
		return known, cli.BadInputf("--base goes with one other file, not %d; compare a pair at a time", len(f.Inputs))
	case f.Base == standardInput && f.Inputs[0] == standardInput:
		return known, cli.BadInputf("only one side can come from standard input; give the other as a file")
	}
	for _, text := range f.Thresholds {
		parts := metricAndLimit.FindStringSubmatch(text)
		if parts == nil {
			return known, cli.BadInputf("--threshold %q: give a metric, a space and a limit, as in 'http_req_duration p(99)<500'", text)
		}
		if _, err := threshold.ParseExpression(parts[2]); err != nil {
			return known, cli.BadInputf("--threshold %q: %w", text, err)
		}
		known.Thresholds[parts[1]] = append(known.Thresholds[parts[1]], parts[2])
	}
	return known, nil
}
