package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// One run in each format.
const (
	export = `{"setup_data":{"token":"s3cret"},"metrics":{
		"http_reqs":{"count":400,"rate":40},
		"http_req_failed":{"passes":0,"fails":400,"value":0},
		"queue":{"value":2,"min":1,"max":3},
		"wait":{"count":400,"p(95)":6083,"thresholds":{"p(95)<5000":true,"p(95)<7000":false}}},
		"root_group":{"checks":{},"groups":{"g":{"checks":{"ok":{"name":"ok","passes":3,"fails":1}}}}}}`
	handled = `{"setup_data":"s3cret","state":{"testRunDurationMs":10000},"metrics":{
		"http_reqs":{"type":"counter","values":{"count":400,"rate":40}},
		"http_req_failed":{"type":"rate","values":{"passes":0,"fails":400,"rate":0}},
		"queue":{"type":"gauge","values":{"value":2,"min":1,"max":3}},
		"wait":{"type":"trend","values":{"count":400,"p(95)":6083},"thresholds":{"p(95)<5000":{"ok":false},"p(95)<7000":{"ok":true}}}},
		"root_group":{"checks":[],"groups":[{"checks":[{"name":"ok","passes":3,"fails":1}]}]}}`
	machine = `{"version":"1.0.0","config":{"duration":10,"script":"const token = 's3cret'"},"results":{"metrics":[
		{"name":"http_reqs","type":"counter","values":{"count":400}},
		{"name":"http_req_failed","type":"rate","values":{"matches":0,"total":400,"rate":0}},
		{"name":"queue","type":"gauge","values":{"value":2,"min":1,"max":3}},
		{"name":"wait","type":"trend","values":{"count":400,"p(95)":6083}}],
		"checks":{"results":[{"name":"ok","passes":3,"fails":1}]}}}`
)

func TestTheThreeFormatsMeanTheSame(t *testing.T) {
	for name, text := range map[string]string{"export": export, "handleSummary": handled, "machine-readable": machine} {
		none, held := map[string]bool{}, map[string]bool{"p(95)<5000": false, "p(95)<7000": true}
		if text == machine {
			held = none
		}
		want := &Report{Seconds: 10, OmitsThresholds: text == machine, Checks: []Check{{"ok", 3, 1}}, Metrics: map[string]Metric{
			"http_reqs":       {Type: "counter", Values: map[string]float64{"count": 400, "rate": 40}, Held: none},
			"http_req_failed": {Type: "rate", Values: map[string]float64{"passes": 0, "fails": 400, "rate": 0}, Held: none},
			"queue":           {Type: "gauge", Values: map[string]float64{"value": 2, "min": 1, "max": 3}, Held: none},
			"wait":            {Type: "trend", Values: map[string]float64{"count": 400, "p(95)": 6083}, Held: held},
		}}
		got, err := Read(name, strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestOtherFilesAreRefusedWithTheReason(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                   "f: the file is empty",
		`{"a":` + strings.Repeat("[", 101):    "f:1: nested deeper than the limit",
		"<html>":                              "neither a JSON object nor CSV",
		"{\n\"metrics\": {":                   "f:2: not valid JSON",
		`{"p95":12}`:                          `has no "metrics"`,
		`{"schema_version":1,"tests":[]}`:     "a cperf artifact",
		`{"metrics":{"p95":12}}`:              "unexpected number",
		`{"metrics":{"cpu":{"load":1}}}`:      "has no figures",
		`{"metrics":{"wait":{"avg":"12ms"}}}`: "not a number",
		`{"metrics":{"checks":{"value":1}}}`:  "lacks its counts",
		`{"metrics":{"wait":{"avg":1,"thresholds":{"avg<2":"yes"}}}}`: "no verdict",
	} {
		if _, err := Read("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{export, handled, machine} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Read("f", strings.NewReader(text))
		if err != nil {
			return
		}
		for name, metric := range report.Metrics {
			if rate := metric.Values["rate"]; metric.Type == "rate" && (rate < 0 || rate > 1) {
				t.Errorf("%s has the rate %v", name, rate)
			}
		}
	})
}
