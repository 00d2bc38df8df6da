package tables

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

func TestResultsCSVBeginsWithGPTsColumnsAndRunsNoFormula(t *testing.T) {
	var out strings.Builder
	err := ResultsCSV(&out, &artifact.Results{Tests: []artifact.Test{
		{Name: "v2_code_completions", Variant: artifact.Base},
		completionsTest(),
		{Name: "\t=SUM(1,2)", Variant: artifact.Head, TTFB: &artifact.Stats{Avg: new(-1.0)}},
		{Name: "aborted", Variant: artifact.Head, NotMeasured: "why", TTFB: &artifact.Stats{Avg: new(1.0)}},
	}})
	want := "Name,RPS,RPS Result,RPS Threshold,TTFB Avg (ms),TTFB P90 (ms),TTFB P90 Threshold (ms),TTFB P95 (ms),Req Status,Req Status Threshold,Result," +
		"Requests,TTFB Med (ms),TTFB P99 (ms),Duration Med (ms),Duration P90 (ms),CPU per Request (ms),Memory Peak (bytes)\n" +
		"v2_code_completions,2,1.97,1.60,11.77,15.47,25,17.00,100,99,Passed,100,,,,,,\n" +
		`"' =SUM(1,2)",,,,-1.00,,,,,,FAILED,,,,,,,` + "\naborted,,,,,,,,,,FAILED,,,,,,,\n"
	if err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, &out)
	}
}
