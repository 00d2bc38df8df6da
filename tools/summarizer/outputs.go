package summarizer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/report"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

const csvFile = "results.csv"

// clearOutputs removes an earlier run's results. People also give these names to
// k6's own output, which must not be lost.
func clearOutputs(dir string, inputs []string, stdin io.Reader) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return cli.Problem{File: dir, Cause: "not a folder", Remedy: "give --out a folder"}.Err()
	}
	var problems cli.Problems
	for _, name := range []string{artifact.ResultsFile, csvFile} {
		path := filepath.Join(dir, name)
		if isInput(path, inputs, stdin) || isK6Output(path) {
			problems = append(problems, cli.Problem{File: path, Cause: "the results would overwrite this file", Remedy: "give --out another folder"})
		} else if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("clear the earlier results: %w", err)
		}
	}
	return problems.Err()
}

func isInput(path string, inputs []string, stdin io.Reader) bool {
	output, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		if file, ok := stdin.(*os.File); ok && input == standardInput {
			info, err = file.Stat()
		}
		return err == nil && os.SameFile(info, output)
	})
}

func isK6Output(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	source, err := stream.Open(file)
	if err != nil {
		return false
	}
	if source.Format == stream.JSON || source.Format == stream.CSV {
		return true
	}
	_, err = report.Read(path, source)
	return err == nil
}

// writeOutputs leaves both files or neither.
func writeOutputs(dir string, results *artifact.Results) error {
	csvPath := filepath.Join(dir, csvFile)
	if err := artifact.WriteFile(csvPath, func(w io.Writer) error { return tables.ResultsCSV(w, results) }); err != nil {
		return err
	}
	if err := artifact.Write(filepath.Join(dir, artifact.ResultsFile), results); err != nil {
		return errors.Join(err, os.Remove(csvPath))
	}
	return nil
}
