package stream

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// requestLines returns the nine lines that k6 writes for a request.
func requestLines(i int) string {
	var lines strings.Builder
	for n, metric := range strings.Fields("s _duration _blocked _connecting _tls_handshaking _sending _waiting _receiving _failed") {
		fmt.Fprintf(&lines, `{"metric":"http_req%s","type":"Point","data":{"time":"2026-03-01T09:00:00.%09dZ","value":%d.%d,`+
			`"tags":{"expected_response":"true","group":"","method":"GET","name":"http://app:80/items/%[2]d","proto":"HTTP/1.1",`+
			`"scenario":"default","status":"200","url":"http://app:80/items/%[2]d"}}}`+"\n", metric, i, n, i*7919%1e6)
	}
	return lines.String()
}

func TestK6sOwnLinesTakeTheFastPath(t *testing.T) {
	older := strings.Replace(oldPoint, "125e-2", "1.25", 1)
	text := requestLines(1) + requestLines(2) + point + older + older + strings.Replace(point, "\n", "\r\n", 1) +
		strings.Replace(point, "}}}", `},"metadata":{"vu":"1"}}}`, 1) +
		`{"type":"Point","data":{"time":"2019-03-01T09:00:00Z","value":10,"tags":null},"metric":"vus"}` + "\n"
	var b batch
	for rest := cursor(text); len(rest) > 0; {
		if !b.parseFast(&rest) {
			t.Fatalf("slow: %.200s", rest)
		}
	}
}

// samplesOf reads a stream in blocks of a given size.
func samplesOf(t rapid.TB, text string, blockSize int) (samples []plainSample, fault string) {
	tagSets := map[int]map[string]string{}
	err := readJSON(iotest.HalfReader(strings.NewReader(text)), blockSize, func(s *Sample) {
		sample := plain(s)
		if earlier, seen := tagSets[s.TagSet]; s.TagSet < 1 || seen && !maps.Equal(earlier, sample.Tags) {
			t.Errorf("tag set %d was %v, and is %v", s.TagSet, earlier, sample.Tags)
		}
		samples, tagSets[s.TagSet] = append(samples, sample), sample.Tags
	})
	if line, ok := errors.AsType[*LineError](err); ok {
		return samples, fmt.Sprint("line ", line.Line)
	}
	return samples, fmt.Sprint(err)
}

// agree compares the fast path with encoding/json, which gets every line that begins with a space.
func agree(t rapid.TB, text string, blockSize int) {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(" " + line)
	}
	got, fault := samplesOf(t, text, blockSize)
	want, wantFault := samplesOf(t, indented.String(), blockBytes)
	if diff := cmp.Diff(want, got); diff != "" || fault != wantFault {
		t.Errorf("ended with %s, want %s\n%s", fault, wantFault, diff)
	}
}

func FuzzFastPathAgreesWithEncodingJSON(f *testing.F) {
	older := strings.Replace(oldPoint, "125e-2", "0.1", 1)
	f.Add(declaration+point+point+oldPoint+older+point, uint16(300))
	f.Add(requestLines(1)[:700], uint16(9000))
	f.Add(point+strings.Replace(point, ".5+", ".0625+", 1)+strings.Replace(point, ".5+01", ".5+02", 1), uint16(9000))
	f.Add(strings.Replace(point, "}}}", `},"metadata":{"vu":"1"}}}`, 1)+strings.Replace(point, "1.25", "-01.", 1), uint16(1))
	f.Add(older+strings.Replace(point, "}}}", `,"name":"\ud800"}},"metric":"other"}`, 1)+point, uint16(9000))
	f.Fuzz(func(t *testing.T, text string, blockSize uint16) {
		agree(t, text, 1+int(blockSize))
	})
}

func TestBlocksOfAnySizeGiveTheSameSamplesAndFaults(t *testing.T) {
	pieces := []string{
		declaration, point, oldPoint, "\n", requestLines(1), requestLines(20), point[:50], point[:50] + "\n",
		strings.Replace(oldPoint, "125e-2", "7", 1), strings.Replace(point, ".5+", ".123456789+", 1), strings.Replace(point, ".5+01:00", "Z", 1),
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "")
		agree(t, text, rapid.IntRange(1, 5000).Draw(t, "block size"))
	})
}

func TestNumbersAreReadToTheBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?`).Draw(t, "number")
		c := cursor(text)
		got, ok := c.number()
		if want, _ := strconv.ParseFloat(text, 64); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	var text bytes.Buffer
	for i := range 5000 {
		text.WriteString(requestLines(i))
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if err := readJSON(bytes.NewReader(text.Bytes()), blockBytes, func(*Sample) {}); err != nil {
			b.Fatal(err)
		}
	}
}
