package stream

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	declaration = `{"type":"Metric","data":{"name":"wait","type":"trend","contains":"time","thresholds":["max<9",{"threshold":"avg<5","abortOnFail":true}],"submetrics":[{"name":"wait{a:b}"}]},"metric":"wait"}` + "\n"
	point       = `{"metric":"wait","type":"Point","data":{"time":"2026-03-01T10:00:00.5+01:00","value":1.25,"tags":{"name":"/a?x=1\u0026y=é","status":"200"}}}` + "\n"
	oldPoint    = `{"type":"Point","data":{"time":"2026-03-01T09:00:00.5Z","value":125e-2,"tags":{"status":"200","name":"/a?x=1&y=é"}},"metric":"wait"}` + "\n"
	csvHeader   = "metric_name,timestamp,metric_value,name,group,extra_tags\n"
	csvRow      = "wait,1772355600500,1.250000,/a?x=1&y=é,,status=200&group=forged\n"
)

type plainSample struct {
	Metric string
	Time   int64
	Value  float64
	Tags   map[string]string
}

var wanted = plainSample{"wait", 1772355600500_000_000, 1.25, map[string]string{"name": "/a?x=1&y=é", "status": "200"}}

func plain(s *Sample) plainSample {
	tags := map[string]string{}
	for _, tag := range s.Tags {
		tags[string(tag.Key)] = string(s.Tags.Get(string(tag.Key)))
	}
	return plainSample{s.Metric.Name, s.Time, s.Value, tags}
}

func readAll(text string) (samples []plainSample, err error) {
	source, err := Open(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	err = source.Samples(func(s *Sample) { samples = append(samples, plain(s)) })
	return samples, err
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // a buffer takes all
	w.Close()
	return out.String()
}

func TestEveryFormOfAStreamGivesTheSameSamples(t *testing.T) {
	streams := map[string]string{
		"json":        declaration + point + oldPoint,
		"undeclared":  point + "\n" + point,
		"csv":         csvHeader + csvRow + csvRow,
		"csv seconds": csvHeader + strings.Replace(csvRow, "500", "500000", 1) + strings.Replace(csvRow, "1772355600500", "2026-03-01T09:00:00.5Z", 1),
		"semicolons":  strings.ReplaceAll(csvHeader+csvRow+csvRow, ",", ";"),
	}
	for name, text := range streams {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for form, saved := range map[string]string{
			"plain": text, "gzip": zipped(text), "BOM": "\ufeff" + text, "UTF-16": wide,
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "no final newline": strings.TrimSpace(text),
		} {
			got, err := readAll(saved)
			if diff := cmp.Diff([]plainSample{wanted, wanted}, got); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", name, form, err, diff)
			}
		}
	}
}

func TestADeclarationGivesTypeAndThresholds(t *testing.T) {
	source, _ := Open(strings.NewReader(declaration + point))
	var got Metric
	err := source.Samples(func(s *Sample) { got = *s.Metric })
	want := Metric{Name: "wait", Type: Trend, Contains: "time", Thresholds: []string{"max<9", "avg<5"}, Submetrics: []string{"wait{a:b}"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestACutOffStreamDeliversWhatCameBefore(t *testing.T) {
	whole := zipped(point)
	cuts := []string{whole[:len(whole)-4], csvHeader + csvRow + csvRow[:12], csvHeader + csvRow + `wait,1,1,"/a`}
	for n := 1; n < len(point)-1; n++ {
		cuts = append(cuts, point+point[:n])
	}
	for _, text := range cuts {
		if got, err := readAll(text); !errors.Is(err, ErrCutOff) || len(got) != 1 {
			t.Errorf("%q: %d samples, %v", text, len(got), err)
		}
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	var manyMetrics strings.Builder
	for i := range maxMetrics + 1 {
		manyMetrics.WriteString(strings.Replace(point, "wait", fmt.Sprint("m", i), 1))
	}
	long := strings.Repeat("x", maxLineBytes+bufferBytes)
	for want, text := range map[string]string{
		"line 2: not a k6 sample: unexpected end": point + point[:40] + "\n" + point,
		"line 2: not a k6 sample: invalid char":   point + "running (1s)\n",
		"line 2: not a k6 sample: its type":       point + "{}\n",
		"line 1: a sample lacks":                  strings.Replace(point, "1.25", "null", 1),
		`line 1: not a k6 sample: unexpected str`: strings.Replace(point, "1.25", `"1"`, 1),
		"line 2: longer than the limit":           point + long,
		"line 3: longer than the limit":           csvHeader + csvRow + long,
		"line 10001: more than the limit":         manyMetrics.String(),
		"line 1: lines end in a carriage return":  strings.ReplaceAll(csvHeader+csvRow, "\n", "\r"),
		"line 1: lines end in a carriage":         strings.ReplaceAll(point+point, "\n", "\r"),
		"line 1: the header lacks":                "metric_name,value\n",
		"line 2: 2 fields under a header of 6":    csvHeader + "a,b\n" + csvRow,
		`line 2: metric_value "NaN"`:              csvHeader + "wait,1,NaN,,,\n",
		`line 2: timestamp "1.7E+09"`:             csvHeader + "wait,1.7E+09,1,,,\n",
	} {
		if _, err := readAll(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
