package bounded

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var gapLine = regexp.MustCompile(`^\[cperf left out (\d+) bytes here.*\n`)

func TestALogKeepsItsStartAndEndAndCountsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.SampledFrom([]int{200, 3000, 5 * logPartBytes}).Draw(t, "line width")
		size := rapid.IntRange(0, 4).Draw(t, "parts")*logPartBytes + rapid.IntRange(0, 2*lineSlack).Draw(t, "more")
		var text, kept bytes.Buffer
		for filler := strings.Repeat("x", min(width, size)); text.Len() < size; {
			fmt.Fprintln(&text, text.Len(), filler)
		}
		whole, log := text.Bytes(), NewLog(&kept)
		for chunk := rapid.IntRange(1000, 3*logPartBytes).Draw(t, "chunk"); text.Len() > 0; {
			_, _ = log.Write(text.Next(chunk))
		}
		_ = log.Close()

		at := bytes.IndexByte(kept.Bytes(), '[')
		if at < 0 {
			if !bytes.Equal(kept.Bytes(), whole) || len(whole) > 2*logPartBytes {
				t.Fatalf("kept %d of %d bytes without a word", kept.Len(), len(whole))
			}
			return
		}
		gap := gapLine.FindSubmatch(kept.Bytes()[at:])
		start, end := kept.Bytes()[:at], kept.Bytes()[at+len(gap[0]):]
		leftOut, _ := strconv.Atoi(string(gap[1]))
		if !bytes.HasPrefix(whole, start) {
			start = start[:at-1] // the line break before the gap's line
		}
		if !bytes.HasPrefix(whole, start) || !bytes.Equal(whole[len(start)+leftOut:], end) {
			t.Fatalf("%d bytes, %d left out and %d bytes are not the log of %d", len(start), leftOut, len(end), len(whole))
		}
		if min(len(start), len(end)) < logPartBytes-lineSlack || max(len(start), len(end)) > logPartBytes {
			t.Fatalf("kept %d and %d bytes", len(start), len(end))
		}
		if width < lineSlack && (whole[len(start)-1] != '\n' || whole[len(start)+leftOut-1] != '\n') {
			t.Fatal("a line was cut")
		}
	})
}

func TestALogThatSkipsSaysSo(t *testing.T) {
	var kept strings.Builder
	log := NewLog(&kept)
	fmt.Fprint(log, "first")
	log.Skip()
	fmt.Fprintln(log, "last")
	if err := log.Close(); err != nil || !strings.HasPrefix(kept.String(), "first\n[cperf left out at least") || !strings.HasSuffix(kept.String(), "]\nlast\n") {
		t.Errorf("kept %q, %v", &kept, err)
	}
}
