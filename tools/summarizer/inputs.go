package summarizer

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const standardInput = "-"

// summarize reads every input, and reports all that are at fault.
func summarize(f flags, known summary.Known, stdin io.Reader) (*artifact.Results, error) {
	all := &artifact.Results{Tests: []artifact.Test{}}
	var problems cli.Problems
	if f.Base != "" {
		if base, err := read(f.Base, testName(f.Inputs[0], nil), summary.Known{Thresholds: known.Thresholds}, stdin); err != nil {
			problems = append(problems, cli.Problem{Cause: err.Error()})
		} else {
			base.Tests[0].Variant = artifact.Base
			all.Tests = base.Tests
		}
	}
	for _, input := range f.Inputs {
		results, err := read(input, testName(input, f.Inputs), known, stdin)
		if err == nil {
			err = merge(all, results, input)
		}
		if err != nil {
			problems = append(problems, cli.Problem{Cause: err.Error()})
		}
	}
	return all, problems.Err()
}

func read(input, name string, known summary.Known, stdin io.Reader) (*artifact.Results, error) {
	path, content := "standard input", stdin
	if input != standardInput {
		if dir, ok := runFolder(input); ok {
			return summary.Run(dir)
		}
		file, err := os.Open(input)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, cli.Problem{File: input, Cause: pathErr.Err.Error(), Remedy: "check the path, and that k6 could write there"}.Err()
		}
		defer file.Close()
		path, content = input, file
	}
	test, err := summary.File(path, content, known)
	test.Name = name
	return &artifact.Results{Tests: []artifact.Test{test}}, err
}

// runFolder accepts run/ itself, or the output folder that holds it.
func runFolder(input string) (dir string, ok bool) {
	if info, err := os.Stat(input); err != nil || !info.IsDir() {
		return "", false
	}
	nested := filepath.Join(input, artifact.RunDir)
	if _, err := os.Stat(filepath.Join(nested, artifact.RunFile)); err == nil {
		return nested, true
	}
	return input, true
}

// testName is the shortest form of a file's name that no other input shares.
func testName(input string, inputs []string) string {
	if input == standardInput {
		return "stdin"
	}
	for _, form := range []func(string) string{stem, filepath.Base} {
		if !slices.ContainsFunc(inputs, func(other string) bool { return other != input && form(other) == form(input) }) {
			return form(input)
		}
	}
	return filepath.ToSlash(filepath.Clean(input))
}

func stem(path string) string {
	name := filepath.Base(path)
	for _, extensions := range [][]string{{".gz"}, {".json", ".jsonl", ".ndjson", ".csv", ".txt"}} {
		if extension := filepath.Ext(name); slices.Contains(extensions, strings.ToLower(extension)) {
			name = cmp.Or(strings.TrimSuffix(name, extension), name)
		}
	}
	return name
}

// merge adds one input's results. The first run says what was tested, and where.
func merge(all, more *artifact.Results, input string) error {
	if all.Component != "" && more.Component != "" && (all.Component != more.Component || all.Commit != more.Commit) {
		return cli.Problem{File: input, Cause: "a run of another component or commit than the one before it", Remedy: "summarize each by itself"}.Err()
	}
	for _, test := range more.Tests {
		if all.Find(test.Name, test.Variant) != nil {
			return cli.Problem{File: input, Cause: "an earlier input also holds the test " + test.Name, Remedy: "give each test once"}.Err()
		}
	}
	if all.Component == "" && all.Variants == nil {
		all.Subject, all.Time, all.Hardware, all.Variants = more.Subject, more.Time, more.Hardware, more.Variants
		all.Gate, all.Shard = more.Gate, more.Shard
	} else {
		all.Gate.Tests += more.Gate.Tests
		all.Gate.FalseAlarmRate += more.Gate.FalseAlarmRate
	}
	all.Tests = append(all.Tests, more.Tests...)
	all.Warnings = append(all.Warnings, more.Warnings...)
	all.Failure = cmp.Or(all.Failure, more.Failure)
	all.Timings.SetupS += more.Timings.SetupS
	all.Timings.TestS += more.Timings.TestS
	all.Timings.TeardownS += more.Timings.TeardownS
	return nil
}
