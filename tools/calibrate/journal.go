package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// A record is one finished run: one line of the journal.
type record struct {
	Case    string           `json:"case"`
	Noise   string           `json:"noise"`
	Number  int              `json:"number"`
	Flags   []string         `json:"flags"`
	Time    time.Time        `json:"time"`
	WallS   float64          `json:"wall_s"`
	Verdict artifact.Outcome `json:"verdict"`
	Exit    int              `json:"exit"`
	Green   bool             `json:"green"`
	// Headline is the first line of the run's note.
	Headline string            `json:"headline,omitempty"`
	Causes   []artifact.Cause  `json:"causes,omitempty"`
	Notices  []artifact.Notice `json:"notices,omitempty"`
	// ExplainS is the part of WallS that came after the rounds, to find causes.
	ExplainS float64 `json:"explain_s,omitempty"`
	// Variables are those that depend on the machine: its images, and the scale of the work.
	Variables []string `json:"variables,omitempty"`
	// Regressed holds the names of the requests with a regressed finding.
	Regressed []string `json:"regressed_requests,omitempty"`
	// RequestChanges holds, by request name, each metric's change in percent.
	RequestChanges map[string]map[string]float64 `json:"request_changes,omitempty"`
	// Changes holds each metric's change in percent, and the error rate's in points.
	Changes   map[string]float64 `json:"changes,omitempty"`
	BaseP90Ms *float64           `json:"base_p90_ms,omitempty"`
	HeadP90Ms *float64           `json:"head_p90_ms,omitempty"`
}

func readJournal(path string) ([]record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var records []record
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, cli.Problem{File: path, Line: i + 1, Cause: err.Error(), Remedy: "delete the line to repeat that run"}.Err()
		}
		records = append(records, r)
	}
	return records, nil
}

// writeJournal replaces the whole file, so that a kill cannot leave half a line.
func writeJournal(path string, records []record) error {
	return artifact.WriteFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, r := range records {
			if err := encoder.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}
