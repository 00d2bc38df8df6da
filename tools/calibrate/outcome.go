package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// verdictFile is what a calibration needs of verdict.json.
type verdictFile struct {
	Verdict         artifact.Outcome  `json:"verdict"`
	Green           bool              `json:"green"`
	Headline        string            `json:"headline"`
	Findings        []finding         `json:"findings"`
	RequestFindings []finding         `json:"request_findings"`
	Causes          []artifact.Cause  `json:"causes"`
	Notices         []artifact.Notice `json:"notices"`
}

type finding struct {
	Request   string           `json:"request"`
	Metric    string           `json:"metric"`
	ChangeAbs float64          `json:"change_abs"`
	ChangePct *float64         `json:"change_pct"`
	Verdict   artifact.Outcome `json:"verdict"`
}

func (f finding) addChangeTo(changes map[string]float64) {
	if f.Metric == artifact.MetricErrors {
		changes[f.Metric] = f.ChangeAbs
	} else if f.ChangePct != nil {
		changes[f.Metric] = *f.ChangePct
	}
}

// fill completes a record from a run's artifacts.
func (r *record) fill(dir string) error {
	path := filepath.Join(dir, artifact.VerdictFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var verdict verdictFile
	if err := json.Unmarshal(data, &verdict); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	r.Verdict, r.Green, r.Headline = verdict.Verdict, verdict.Green, verdict.Headline
	r.Causes, r.Notices = verdict.Causes, verdict.Notices
	if r.Verdict == artifact.NotMeasured {
		return nil
	}
	r.Changes, r.RequestChanges = map[string]float64{}, map[string]map[string]float64{}
	for _, f := range verdict.Findings {
		f.addChangeTo(r.Changes)
	}
	for _, f := range verdict.RequestFindings {
		if r.RequestChanges[f.Request] == nil {
			r.RequestChanges[f.Request] = map[string]float64{}
		}
		f.addChangeTo(r.RequestChanges[f.Request])
		if f.Verdict == artifact.Regressed && !slices.Contains(r.Regressed, f.Request) {
			r.Regressed = append(r.Regressed, f.Request)
		}
	}
	return r.fillP90(dir)
}

func (r *record) fillP90(dir string) error {
	var results artifact.Results
	if err := artifact.Read(filepath.Join(dir, artifact.ResultsFile), &results); err != nil {
		return err
	}
	for _, test := range results.Tests {
		switch {
		case test.TTFB == nil:
		case test.Variant == artifact.Base:
			r.BaseP90Ms = test.TTFB.P90
		case test.Variant == artifact.Head:
			if test.Comparison != nil {
				r.ExplainS = test.Comparison.ExplainS
			}
			r.HeadP90Ms = test.TTFB.P90
		}
	}
	return nil
}
