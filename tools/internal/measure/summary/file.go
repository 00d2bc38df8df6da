package summary

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/report"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Known is what the caller knows of a run and k6's file does not record.
type Known struct {
	// Thresholds holds expressions by metric or sub-metric, to be evaluated like the script's.
	Thresholds map[string][]string
	ExitCode   int
}

// File summarizes any one k6 output as a test of head, which is left for the
// caller to name. Every error is bad input, and begins with path.
func File(path string, r io.Reader, known Known) (artifact.Test, error) {
	source, err := stream.Open(r)
	if err != nil {
		return artifact.Test{}, streamProblem(path, err)
	}
	var test artifact.Test
	if source.Format == stream.JSON || source.Format == stream.CSV {
		if test, err = fromStream(source, known.Thresholds); err != nil {
			return test, streamProblem(path, err)
		}
	} else {
		summary, err := report.Read(path, source)
		if err != nil {
			return test, err
		}
		test = fromReport(summary, known.Thresholds)
	}
	if known.ExitCode == exitThresholds && allHeld(&test) {
		test.Thresholds = append(test.Thresholds, brokenInK6)
	}
	test.NotMeasured = cmp.Or(exitReason(known.ExitCode), test.NotMeasured)
	test.Variant, test.Passed = artifact.Head, test.NotMeasured == "" && allHeld(&test)
	return test, nil
}

func streamProblem(path string, err error) error {
	problem := cli.Problem{File: path, Cause: err.Error(), Remedy: "give the file as k6 wrote it"}
	if fault, ok := errors.AsType[*stream.LineError](err); ok {
		problem.Line, problem.Cause = fault.Line, fault.Cause
	}
	return problem.Err()
}

// fromStream has no plan to go by, so it takes thresholds from the stream itself.
func fromStream(source *stream.Source, given map[string][]string) (artifact.Test, error) {
	script := &artifact.PlanTest{Thresholds: given}
	m, p := newMeter(script, artifact.Launch{}), newPool(script)
	m.bare = true
	var untyped, submetrics []string
	p.declared = func(metric *stream.Metric) {
		if others := without(metric.Thresholds, given[metric.Name]); len(others) > 0 {
			p.addLimit(metric.Name, others)
		}
		if metric.Type == "" {
			untyped = append(untyped, metric.Name)
		}
		submetrics = append(submetrics, metric.Submetrics...)
	}
	err := source.Samples(m.receiver(0, m.tallyAt, p.receiver()))
	if errors.Is(err, stream.ErrCutOff) {
		m.warn("the stream is cut off; the figures cover only what came before the cut")
	} else if err != nil {
		return artifact.Test{}, err
	}
	m.notMeasured, m.seconds = m.notMeasuredReason(err), m.window.seconds(nil)

	// k6 makes this sub-metric by itself; any other is there for a threshold.
	submetrics = slices.DeleteFunc(submetrics, func(name string) bool {
		return name == httpDuration+"{expected_response:true}" || given[name] != nil
	})
	if len(submetrics) > 0 {
		m.warn("a stream does not record thresholds on sub-metrics, so these were not evaluated (--threshold repeats them): %s", some(submetrics))
	}
	if source.Format == stream.CSV {
		if len(given) == 0 {
			m.warn("a CSV stream does not record thresholds, so the script's were not evaluated (--threshold repeats them)")
		}
		m.allowForWholeSeconds()
	}
	if len(untyped) > 0 {
		m.warn("the stream does not give the type of these metrics, so they are shown as trends: %s", some(untyped))
	}
	if m.unmeasuredRequests > 0 {
		m.warn("requests left out as setup(), teardown() or warm-up: %d", m.unmeasuredRequests)
	}
	p.include(m)
	return p.entry(nil), nil
}

// allowForWholeSeconds deals with a window that may be a second out.
func (m *meter) allowForWholeSeconds() {
	const remedy = "; set K6_CSV_TIME_FORMAT=unix_milli"
	switch {
	case m.fineTimes || !m.worked:
	case m.seconds < 2:
		m.seconds = 0
		m.warn("the run is too short to take a rate from timestamps in whole seconds" + remedy)
	case m.seconds < 100:
		m.warn("with timestamps in whole seconds, rates may be out by %.0f%%"+remedy, 100/m.seconds)
	}
}

func (m *meter) warn(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

func without(texts, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(unwanted, text) })
}

func some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
