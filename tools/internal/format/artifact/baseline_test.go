package artifact_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestAStoredRunHoldsOnlyWhatHeadMeasured(t *testing.T) {
	latency := &artifact.Stats{Med: new(4.0)}
	run := artifact.NewHistoryRun(&artifact.Results{Tests: []artifact.Test{
		{Name: "paired", Variant: artifact.Base, TTFB: &artifact.Stats{Med: new(9.0)}},
		{
			Name: "paired", Variant: artifact.Head, TTFB: latency, SuccessRate: new(0.75), Comparison: &artifact.Comparison{Pairing: artifact.PairingAlternate},
			Rounds:  []artifact.Round{{Figures: map[string]float64{"queue": 7}}},
			Metrics: map[string]artifact.Metric{"render": {Type: "trend", Values: map[string]float64{"med": 1, "p90": 3}}},
			Policy:  artifact.Policy{Metrics: []artifact.CustomMetric{{Name: "queue"}, {Name: "render", Stat: "p(90)"}, {Name: "absent"}}},
		},
		{Name: "refused", Variant: artifact.Head, RPS: new(900.0), SuccessRate: new(0.0)},
		{Name: "aborted", Variant: artifact.Head, TTFB: latency, NotMeasured: "k6 was stopped"},
		{Name: "idle", Variant: artifact.Head, Requests: new(int64(0)), RPS: new(0.0)},
	}})
	if len(run.Tests) != 1 || run.Tests[0].Pairing != artifact.PairingAlternate {
		t.Fatalf("kept %+v", run.Tests)
	}
	want := artifact.Figures{artifact.MetricTTFBMed: 4, artifact.MetricErrors: 25, "queue": 7, "render": 3}
	if diff := cmp.Diff(want, run.Tests[0].Figures); diff != "" {
		t.Error(diff)
	}
}

func TestTheHistorysRecordsAreToldApart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	records := []artifact.Record{&artifact.Baseline{}, &artifact.HistoryRun{}, &artifact.Results{}, &artifact.Verdict{}}
	for _, written := range records {
		if err := artifact.Write(path, written); err != nil {
			t.Fatal(err)
		}
		for _, read := range records {
			if err := artifact.Read(path, read); (err == nil) != (read == written) {
				t.Errorf("reading a %T as a %T: %v", written, read, err)
			}
		}
	}
}
