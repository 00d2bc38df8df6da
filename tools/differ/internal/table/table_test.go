package table

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
	"gitlab.com/cperf/cperf/tools/internal/render/tables"
)

// describe gives the names, then each metric with its direction and values; or the problem.
func describe(text string, decimal Decimal) string {
	data, _ := io.ReadAll(textfile.Decode(strings.NewReader(text)))
	t, problem := parse(data, decimal)
	if problem != nil {
		return fmt.Sprintf("line %d: %s", problem.Line, problem.Cause)
	}
	out := fmt.Sprintf("%q", t.Names)
	for _, c := range t.Columns {
		out += fmt.Sprintf(" %s%s%v", c.Metric, map[Direction]string{Lower: "↓", Higher: "↑"}[c.Better], c.Values)
	}
	return out
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	out, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestEveryWayOfSavingGivesTheSameTable(t *testing.T) {
	const clean = "Name,RPS,RPS Result,TTFB Avg (ms),Req Status,Result\ncafé,200,198.5,1250,100,Passed\nb,20,19.25,7.5,99.5,FAILED\n"
	const want = `["café" "b"] rps↑[198.5 19.25] ttfb_avg_ms↓[1250 7.5] success_pct↑[100 99.5]`
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"UTF-16 with tabs":  encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replaced(",", "\t", "\n", "\r\n")),
		"Windows-1252":      encoded(t, charmap.Windows1252, clean),
		"decomposed accent": replaced("é", "e\u0301"),
		"CR":                replaced("\n", "\r"),
		"CR CR LF":          replaced("\n", "\r\r\n"),
		"decimal commas":    replaced(",", ";", ".", ","),
		"thousands":         replaced("1250", `"1,250"`),
		"German thousands":  replaced(",", ";", ".", ",", "1250", "1.250"),
		"French thousands":  replaced(",", ";", ".", ",", "1250", "1\u202f250,00"),
		"titles":            "sep=,\nLoad test,,,,,\nName,nightly,,,,\nUsers,50,,,,\n,,,,,\n" + clean,
		"blank rows":        replaced("\n", "\n\n,,,,,\n"),
		"empty columns":     replaced("\n", ",,\n"),
		"spaces":            replaced(",", " , "),
		"letter case":       replaced("Name", "NAME", "RPS Result", "rps_result", "TTFB Avg (ms)", "ttfbAvg"),
		"footer":            clean + "Exported on Monday\n",
		"repeated header":   replaced("Passed\n", "Passed\n"+clean[:strings.Index(clean, "\n")+1]),
		"seconds":           replaced("(ms)", "(s)", "1250", "1.25", "7.5", "0.0075"),
		"full width":        replaced("(ms)", "（ms）", "1250", "１２５０"),
		"shares":            "test,throughput,ttfb_avg_ms,success_rate\ncafé,198.5,1250,1\nb,19.25,7.5,0.995\n",
		"GPT's text": "* Date: 2021-04-19\n\nNAME | RPS | RPS RESULT | TTFB AVG | REQ STATUS | RESULT\n---|---|---|---|---|---\n" +
			"café | 200/s | 198.5/s (>160.00/s) | 1.25s | 100.00% (>99%) | \x1b[32mPassed¹\x1b[0m\n" +
			"b | 20/s | 19.25/s (>16.00/s) | 7.5ms (<200ms) | 99.50% (>99%) | FAILED²\n\n¹ A known issue, for now.\n",
		"GPT's JSON": `{"test_results": [{"name": "café", "rps_target": "200", "rps_result": "198.5", "ttfb_avg": "1250", "success_rate": "100.00", "result": true},
			{"name": "b", "rps_target": "20", "rps_result": 19.25, "ttfb_avg": "7.5", "success_rate": "99.50", "result": false}]}`,
	} {
		if got := describe(text, Detect); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestColumnsAndCells(t *testing.T) {
	for text, want := range map[string]string{
		"Label,# Samples,Average,Std. Dev.,Error %,Throughput,Avg. Bytes\na,\"1,500\",12,2,1.5%,30.0/min,9\nb,0,0,0,0%,0/sec,0\n": `["a" "b"] rps↑[0.5 0] # Samples[1500 0] Average↓[12 NaN] Std. Dev.↓[2 NaN] Error %↓[1.5 0] Avg. Bytes[9 0]`,

		"sampler_label,average,aggregate_report_error%\na,12,0.07\n":       `["a"] Average↓[12] aggregate_report_error%↓[7]`,
		"Type,Name,Request Count,Failure Count,99.9%\nGET,/,5,1,N/A\n":     `["/"] Request Count[5] Failure Count↓[1] 99.9%↓[NaN]`,
		"id,page,owner,Average,latency limit\n1,a,me,-3,5\n2,b,me,1e3,5\n": `["a" "b"] Average[-3 1000]`,
		"name,latency\na,1.1s\nb,1m30s\nc,250µs\nd,0\ne,-\n":               `["a" "b" "c" "d" "e"] latency↓[1100 90000 0.25 0 NaN]`,
		"name,p99,free memory,uptime\na,1,2 KiB,3s\n":                      `["a"] p99↓[1] free memory[2048] uptime[3000]`,
		"test_id,error_pct,requests\n7,4,2\n":                              `["7"] error_pct↓[4] requests[2]`,
		"name,Errors,Errors (%)\na,4,2\n":                                  `["a"] Errors↓[4] Errors (%)↓[2]`,
		"name,n\n5\" disk,1.234\n404,\"12,34,567\"\n":                      `["5\" disk" "404"] n[1.234 1.234567e+06]`,
		"name,x,y\na,1\nb,2,3\n":                                           `["a" "b"] x[1 2] y[NaN 3]`,
	} {
		if got := describe(text, Detect); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	const gptHeader = "Name,RPS,RPS Result,RPS Threshold,TTFB Avg (ms),TTFB P90 (ms),TTFB P90 Threshold (ms),TTFB P95 (ms),Req Status,Req Status Threshold,Result\n"
	for text, want := range map[string]string{
		" \n":                           "line 0: the file is empty",
		"PK\x03\x04":                    "line 0: this is a workbook",
		"name,rps\n":                    "line 1: the table has a header but no rows",
		"a,1\nb,2\n":                    "line 0: no table with a header",
		"name,owner\na,me\n":            "line 1: the table has no measurements",
		"name,x,X\na,1,2\n":             "line 1: two columns are headed",
		"name,x\r\r\na,1\r\r\n,2\r\r\n": "line 3: a row has figures but nothing under",
		"title\n\nname,rps\na,fast\n":   `line 4: "fast", under "rps" for "a", is not a number`,
		"name,x\na,1\nb,1.2.3\n":        `line 3: "1.2.3", under "x" for "b", is not a number`,
		"name,x\na,1\nb,1e999\n":        `line 3: "1e999", under "x" for "b", is not a number`,
		"name,x\na,\"1,234\"\n":         `line 2: "1,234", under "x" for "a", is ambiguous`,
		"name;x\na;5\nb;1.234\n":        `line 3: "1.234", under "x" for "b", is ambiguous`,
		"name,x\na,120\nb,1.340\n":      `line 3: "1.340", under "x" for "b", is ambiguous`,
		"name,x\na,2s\nb,900\n":         `line 3: "900", under "x" for "b", is ambiguous`,
		"name,x\na,2s\nb,9%\n":          `line 3: "9%", under "x" for "b", does not belong in a column of times`,
		"name,x\na,1,5\n":               "line 2: the row has 3 cells but the header has 2",
		"name,x,y\na,1,5\nb,2":          "line 3: the row has 2 cells but the header has 3",
		"name,x\na,1\n\"b,2\nc,3\n":     "line 3: a quoted cell does not end",
		gptHeader + "a,1,2,3,4,5,6,7,8,9,10,11,Passed\n":           "line 2: 13 cells stand under 11 headers",
		"timeStamp,elapsed,label\n1700000000000,5,a\n":             "line 1: this is JMeter's raw sample log",
		"1700000000000,5,a,200\n":                                  "line 1: this is JMeter's raw sample log",
		"metric_name,timestamp,metric_value\nhttp_reqs,1700,1\n":   "line 1: this is k6's raw sample log",
		"{\"type\":\"Point\",\"metric\":\"a\"}\n{}\n":              "line 1: this is k6's raw sample log",
		"Timestamp,User Count,Type,Name\n1700,1,GET,/\n":           "line 1: this is Locust's history",
		"name,metric,old,new,change_pct,verdict\na,rps,1,2,100,\n": "line 1: this is already a comparison",
		`{"schema_version": 1, "tests": []}`:                       "line 0: this is one of cperf's JSON records",
		"{\"test_results\": [\n{\"name\": \"a\"":                   "line 2: the JSON does not end",
		"name,x\n" + strings.Repeat("a", maxLineBytes) + ",1\n":    "line 2: the line is longer than the limit",
		"name" + strings.Repeat(",x", maxColumns) + "\na,1\n":      "line 1: the table has more than the limit",
	} {
		if got := describe(text, Detect); !strings.HasPrefix(got, want) {
			t.Errorf("%.80q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAStatedDecimalMarkSettlesWhatIsAmbiguous(t *testing.T) {
	for decimal, want := range map[Decimal]string{Point: `["a"] x[1234]`, Comma: `["a"] x[1.234]`} {
		if got := describe("name;x\na;1,234\n", decimal); got != want {
			t.Errorf("with %c: got %s", decimal, got)
		}
	}
}

func TestOwnResultsReadBackWithTheirNames(t *testing.T) {
	names := []string{"=SUM(1,2)", "-x", "@all", "'quoted'", `a "b"`}
	var results artifact.Results
	for _, name := range names {
		results.Tests = append(results.Tests, artifact.Test{Name: name, Variant: artifact.Head, TargetRPS: new(9.0), RPS: new(2.5)})
	}
	var out strings.Builder
	path := filepath.Join(t.TempDir(), artifact.ResultsCSV)
	if err := tables.ResultsCSV(&out, &results); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(out.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := Read(path, Detect)
	if err != nil {
		t.Fatal(err)
	}
	if rps := got.Columns[0]; !slices.Equal(got.Names, names) || rps.Metric != "rps" || rps.Values[0] != 2.5 {
		t.Errorf("got %q and %+v", got.Names, rps)
	}
}

func TestANumberInAnyLocaleIsReadRightOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marks := rapid.SampledFrom([][2]string{{"", "."}, {",", "."}, {"'", "."}, {"", ","}, {".", ","}, {"\u00a0", ","}}).Draw(t, "marks")
		text, want := "name;x\n", []float64{}
		for i := range rapid.IntRange(1, 4).Draw(t, "rows") {
			plain := rapid.StringMatching(`-?(0|[1-9]\d{0,7})(\.\d{1,4})?`).Draw(t, "number")
			value, _ := strconv.ParseFloat(plain, 64)
			whole, fraction, hasFraction := strings.Cut(plain, ".")
			for at := len(whole) - 3; at > 0 && whole[at-1] != '-'; at -= 3 {
				whole = whole[:at] + marks[0] + whole[at:]
			}
			if hasFraction {
				whole += marks[1] + fraction
			}
			text, want = text+fmt.Sprintf("t%d;%s\n", i, whole), append(want, value)
		}
		got, problem := parse([]byte(text), Detect)
		if problem != nil && strings.Contains(problem.Cause, "ambiguous") {
			got, problem = parse([]byte(text), Decimal(marks[1][0]))
		}
		if problem != nil || !slices.Equal(got.Columns[0].Values, want) {
			t.Fatalf("%q: got %s, want %v", text, describe(text, Detect), want)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"name,rps\na,1\n", "t;x (s)\n\"a\";1.234,5ms\n", "NAME | RPS RESULT\n--|--\na | 1/s (>2/s)\n", `[{"name":"a","x":1e3}]`, "[{}]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, problem := parse(data, Detect)
		if problem != nil {
			if problem.Cause == "" || problem.Remedy == "" {
				t.Fatalf("%+v lacks a cause or a remedy", problem)
			}
			return
		}
		for _, c := range got.Columns {
			if len(c.Values) != len(got.Names) || slices.ContainsFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) }) {
				t.Fatalf("%q has %v for %q", c.Metric, c.Values, got.Names)
			}
		}
	})
}
