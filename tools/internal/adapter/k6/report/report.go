// Package report reads k6's three end-of-test summaries (--summary-export,
// handleSummary's data and the machine-readable one) into one form, with one
// meaning for each number. It refuses any other JSON, and never reads setup_data
// or the script's text, which may hold secrets.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6/stream"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	maxBytes  = 64 << 20
	maxValues = 5_000_000
)

// Report is the summary of one run.
type Report struct {
	// Metrics is keyed by metric or sub-metric, as the script spelt it.
	Metrics map[string]Metric
	Checks  []Check
	// Seconds is the length of the whole run, or 0 if the file does not tell.
	Seconds float64
	// OmitsThresholds is true of the machine-readable format.
	OmitsThresholds bool
}

// Metric is one metric's figures.
type Metric struct {
	// Type and Contains are as in stream.Metric.
	Type, Contains string
	// Values is keyed as thresholds spell statistics. A rate has "rate", "passes"
	// (its non-zero samples, so failures for http_req_failed) and "fails".
	Values map[string]float64
	// Held says of each threshold expression whether k6 found that it held.
	Held map[string]bool
}

// Check is one named check of one group.
type Check struct {
	Name   string `json:"name"`
	Passes int64  `json:"passes"`
	Fails  int64  `json:"fails"`
}

// document has the fields of all three formats.
type document struct {
	SchemaVersion json.RawMessage `json:"schema_version"`

	Metrics   map[string]map[string]any `json:"metrics"`
	RootGroup any                       `json:"root_group"`
	State     struct {
		DurationMs float64 `json:"testRunDurationMs"`
	} `json:"state"`

	Config struct {
		Duration float64 `json:"duration"`
	} `json:"config"`
	Results struct {
		Metrics []map[string]any `json:"metrics"`
		Checks  struct {
			Metrics []map[string]any `json:"metrics"`
			Results []Check          `json:"results"`
		} `json:"checks"`
	} `json:"results"`
}

// Read parses a summary in UTF-8. Every error is bad input, and begins with name.
func Read(name string, r io.Reader) (*Report, error) {
	problem := cli.Problem{File: name, Remedy: "give a file from k6's --summary-export, --out json or --out csv, or handleSummary's data as JSON"}
	data, err := readObject(r)
	if err == nil {
		problem.Line, err = bounded.CheckJSON(data, maxValues)
	}
	var report *Report
	if err == nil {
		report, err = parse(data)
	}
	if err == nil {
		return report, nil
	}
	problem.Cause = err.Error()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		problem.Cause = "not valid JSON: " + err.Error()
		problem.Line = 1 + bytes.Count(data[:min(syntax.Offset, int64(len(data)))], []byte("\n"))
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		problem.Cause = fmt.Sprintf("not a k6 summary: unexpected %s in %q", mismatch.Value, mismatch.Field)
	}
	return nil, problem.Err()
}

func readObject(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	switch text := bytes.TrimSpace(data); {
	case err != nil:
		return nil, err
	case len(text) == 0:
		return nil, errors.New("the file is empty")
	case text[0] != '{':
		return nil, errors.New("neither a JSON object nor CSV with k6's header")
	case len(data) > maxBytes:
		return nil, fmt.Errorf("larger than a summary's limit of %d MiB", maxBytes>>20)
	}
	return data, nil
}

func parse(data []byte) (*Report, error) {
	var doc document
	err := json.Unmarshal(data, &doc)
	switch {
	case doc.SchemaVersion != nil && doc.Metrics == nil:
		return nil, errors.New("a cperf artifact, not k6's output")
	case err != nil:
		return nil, err
	case doc.Results.Metrics != nil:
		return doc.machineReadable()
	case len(doc.Metrics) > 0 || doc.Metrics != nil && doc.RootGroup != nil:
		return doc.classic()
	}
	return nil, errors.New(`not a k6 summary: it has no "metrics"`)
}

// classic reads --summary-export and handleSummary's data.
func (d *document) classic() (*Report, error) {
	report := &Report{Metrics: map[string]Metric{}, Seconds: d.State.DurationMs / 1000, Checks: checksIn(d.RootGroup)}
	for name, fields := range d.Metrics {
		if err := report.add(name, fields); err != nil {
			return nil, err
		}
	}
	// An export omits the run's length, but k6 divided every counter by it.
	for _, name := range []string{"http_reqs", "iterations", "data_sent"} {
		if values := report.Metrics[name].Values; report.Seconds == 0 && values["rate"] > 0 {
			report.Seconds = values["count"] / values["rate"]
		}
	}
	return report, nil
}

func (d *document) machineReadable() (*Report, error) {
	report := &Report{Metrics: map[string]Metric{}, Seconds: d.Config.Duration, Checks: d.Results.Checks.Results, OmitsThresholds: true}
	for _, fields := range d.Results.Metrics {
		name, _ := fields["name"].(string)
		if err := report.add(name, fields); err != nil {
			return nil, err
		}
	}
	for _, fields := range d.Results.Checks.Metrics {
		if fields["name"] == "checks_succeeded" {
			if err := report.add("checks", fields); err != nil {
				return nil, err
			}
		}
	}
	for _, metric := range report.Metrics {
		if metric.Type == stream.Counter && report.Seconds > 0 {
			metric.Values["rate"] = metric.Values["count"] / report.Seconds
		}
	}
	return report, nil
}
