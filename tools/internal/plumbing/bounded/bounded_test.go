package bounded

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestALimitIsTheLastSizeThatPasses(t *testing.T) {
	text := strings.Repeat("x", 2048)
	if err := iotest.TestReader(Reader(strings.NewReader(text), 2048), []byte(text)); err != nil {
		t.Error(err)
	}
	for _, source := range []io.Reader{iotest.DataErrReader(strings.NewReader(text + "x")), rand.Reader} {
		if got, err := io.ReadAll(Reader(source, 2048)); len(got) != 2048 || !errors.Is(err, Error(2048)) {
			t.Errorf("read %d bytes, error %v", len(got), err)
		}
	}
	if _, err := ReadFile("/dev/zero", 1<<20); err == nil || err.Error() != "read /dev/zero: larger than the limit of 1 MiB" {
		t.Errorf("an endless file gave %v", err)
	}
	var full error
	buffer := Buffer{Limit: 2048, Full: func(err error) { full = err }}
	_, fits := io.WriteString(&buffer, text)
	if _, err := io.WriteString(&buffer, "x"); fits != nil || err == nil || !errors.Is(full, err) || string(buffer.Bytes()) != text {
		t.Errorf("a buffer gave %v, then %v, and told of %v", fits, err, full)
	}
}

func TestJSONPastALimitIsRefusedAtItsLine(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("[", 100_000):                         "100 levels",
		"[" + strings.Repeat("{},", maxJSONContainers) + "]": "2000000 objects and lists",
		"[" + strings.Repeat("1,", 3_000_000) + "1]":         "3000000 values",
	} {
		if line, err := CheckJSON([]byte("\n"+text), 3_000_000); line != 2 || err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got line %d and %v, want %s", line, err, want)
		}
	}
}

func FuzzNothingInAStringCounts(f *testing.F) {
	f.Add(`\"` + strings.Repeat("[,", 200) + `\`)
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal([]string{text, text}) // any string can be encoded
		_, within := CheckJSON(encoded, 2)
		if _, beyond := CheckJSON(encoded, 1); within != nil || beyond == nil {
			t.Errorf("%s does not count as two values: %v, %v", encoded, within, beyond)
		}
	})
}

func TestAStreamLimitsEachValueAlone(t *testing.T) {
	half := `"` + strings.Repeat("x", maxStreamValueBytes/2) + "\"\n"
	stream := NewJSONStream(strings.NewReader(strings.Repeat(half, 9) + `"` + strings.Repeat("x", 3*maxStreamValueBytes)))
	for i := range 10 {
		if err := stream.Decode(new(string)); errors.Is(err, Error(maxStreamValueBytes)) != (i == 9) || i < 9 && err != nil {
			t.Errorf("value %d: %v", i, err)
		}
	}
}
