package jsonlog_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/jsonlog"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a buffer takes everything
	w.Close()
	return out.String()
}

func TestALogReadsTheSameHoweverItWasSaved(t *testing.T) {
	const log = "{\"n\":1}\n\nnot JSON\n{\"n\":\"2\",\"x\":{\"n\":9}}\n{\"n\":null}\n{\"n\":4}"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	for name, text := range map[string]string{
		"plain": log, "BOM": "\ufeff" + log, "UTF-16": wide, "gzip": zipped(log), "joined gzip": zipped(log[:12]) + zipped(log[12:]),
		"CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "CR": strings.ReplaceAll(log, "\n", "\r"),
		"long line": strings.Replace(log, "not JSON", `{"n":8,"x":"`+strings.Repeat("x", 2*jsonlog.MaxLineBytes)+`"}`, 1),
	} {
		var sum float64
		counts, err := jsonlog.Read(iotest.HalfReader(strings.NewReader(text)), func(line jsonlog.Object) bool {
			n, ok := line.Get("n").Number()
			sum += n
			return ok
		})
		if want := (jsonlog.Counts{Lines: 5, Broken: 2, FirstBroken: 3}); err != nil || counts != want || sum != 7 {
			t.Errorf("%s: %+v, sum %v, %v", name, counts, sum, err)
		}
	}
}

func TestALongLogArrivesWholeAndInOrder(t *testing.T) {
	var log strings.Builder
	for n := 1; n <= 20_000; n++ {
		fmt.Fprintf(&log, "{\"pad\":%q,\"n\":%d}\n", strings.Repeat("x", n%200), n)
	}
	var seen float64
	counts, err := jsonlog.Read(strings.NewReader(log.String()+"{\"n\":1,"), func(line jsonlog.Object) bool {
		n, _ := line.Get("n").Number()
		seen++
		return n == seen && len(line) == 2
	})
	if want := (jsonlog.Counts{Lines: 20_001, Broken: 1, FirstBroken: 20_001}); err != nil || counts != want {
		t.Errorf("%+v, %v", counts, err)
	}
}

func TestAGzipThatIsCutOffKeepsItsBeginning(t *testing.T) {
	text := zipped(strings.Repeat("{}\n", 100))
	counts, err := jsonlog.Read(strings.NewReader(text[:len(text)-4]), func(jsonlog.Object) bool { return true })
	if err != nil || !counts.CutOff || counts.Lines != 100 || len(jsonlog.Warnings([]string{"a.gz"}, []jsonlog.Counts{counts})) != 1 {
		t.Errorf("%+v, %v", counts, err)
	}
}

func FuzzObjectAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a long key, past a word":-1.5e+3, "b" : [1,{"c":null},true], "\u00e9\n":"é and \" more text"}`,
		`{"sum":1,"sums":2,"a":"sum", "sum" : [3]}`, `{"a":{"sum":1}}`, `{"a\"sum":1,"s\u0075m":2}`,
		`{"a":1234567890.12345678,"b":1234567:0}`, `{"a":123/45678901}`, `{"a":01}`, `{"a":1,}`, `{"a":"\x"}`, "{\"a\":\"a tab\tin a long string\"}", `{"a":1}{}`, `{"a":-}`, `{"a":[1,]}`, "{\"\xff\":1}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		text = bytes.TrimSpace(text)
		var want map[string]json.RawMessage
		valid := json.Unmarshal(text, &want) == nil && want != nil
		object, ok := jsonlog.Value(text).Object(nil)
		if ok != valid {
			t.Fatalf("accepted: %v, by encoding/json: %v", ok, valid)
		}
		got := map[string]json.RawMessage{}
		for _, field := range object {
			got[string(field.Key)] = json.RawMessage(field.Value)
		}
		if diff := cmp.Diff(want, got); ok && diff != "" {
			t.Fatal(diff)
		}
		if ok && !bytes.Equal(jsonlog.Value(text).Member("sum"), want["sum"]) {
			t.Fatalf("the sum is %s, and by encoding/json %s", jsonlog.Value(text).Member("sum"), want["sum"])
		}
	})
}

func FuzzNumberAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		"0", "7", "4.5", "0.1", "-2.5", "1.5e-05", "3.0000000000000004", "0.00012345678901234567", "12345678.87654321",
		"99999999999999999999", "18446744073709551616.5", "0.000000000000000000000001",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want *float64
		if json.Unmarshal([]byte(text), &want) != nil || want == nil {
			t.Skip("no number")
		}
		tolerance := 0.0
		if len(text) > 15 {
			tolerance = 0x1p-51 * math.Abs(*want)
		}
		if got, ok := jsonlog.Value(strings.TrimSpace(text)).Number(); !ok || math.Abs(got-*want) > tolerance {
			t.Fatalf("%v, %v; by encoding/json %v", got, ok, *want)
		}
	})
}
