package judging

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/render/cireport"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
)

const (
	junitFile   = "junit.xml"
	metricsFile = "metrics.txt"
	widgetFile  = "load-performance.json"
)

// refuseToOverwrite catches "perf-judge verdict.json", which would otherwise
// replace a good verdict with the complaint about it.
func refuseToOverwrite(input, out string) error {
	for _, name := range []string{artifact.VerdictFile, artifact.ReportFile, junitFile, metricsFile, widgetFile} {
		if artifact.SameFile(input, filepath.Join(out, name)) {
			return cli.Problem{File: input, Cause: "perf-judge writes this file", Remedy: "give the results.json that k6-summarizer wrote, and the baseline.json that baseline-keeper wrote"}.Err()
		}
	}
	return nil
}

// writeArtifacts writes the verdict first, as the note needs nothing else.
func writeArtifacts(out string, results *artifact.Results, verdict *artifact.Verdict, baseline *artifact.Baseline) error {
	if err := artifact.Write(filepath.Join(out, artifact.VerdictFile), verdict); err != nil {
		return err
	}
	measured := slices.DeleteFunc(heads(results), func(t *artifact.Test) bool { return t.NotMeasured != "" })
	widget, widgetErr := loadPerformance(measured)
	return errors.Join(
		artifact.WriteFile(filepath.Join(out, artifact.ReportFile), func(w io.Writer) error { return htmlpage.Report(w, results, verdict, baseline) }),
		artifact.WriteFile(filepath.Join(out, junitFile), func(w io.Writer) error { return cireport.JUnit(w, verdict) }),
		writeOrRemove(filepath.Join(out, metricsFile), cireport.OpenMetrics(results.Component, measured)),
		writeOrRemove(filepath.Join(out, widgetFile), widget),
		widgetErr,
	)
}

// writeOrRemove keeps an earlier run's figures from passing for this run's.
func writeOrRemove(path, content string) error {
	if content == "" {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return artifact.WriteText(path, content)
}
