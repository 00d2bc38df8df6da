package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/entry"
)

func lookup(env map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
}

func setOf(t interface{ Fatal(...any) }, value string) *Set {
	set, err := Read([]string{"S"}, lookup(map[string]string{"S": value}))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestReadRefusesWhatCannotBeASecret(t *testing.T) {
	env := map[string]string{"EMPTY": "", "PIN": "9876", "CI_JOB_TOKEN": "job-token-1", "CPERF_NEW_TOKEN": "other-token", "GOOD": "good-value"}
	set, err := Read([]string{"UNSET", "EMPTY", "PIN", "CI_JOB_TOKEN", "CPERF_NEW_TOKEN", "GOOD"}, lookup(env))
	if entry.ExitCode(err) != entry.ExitBadInput || !strings.HasPrefix(err.Error(), "5 problems") || strings.Contains(err.Error(), "9876") {
		t.Fatalf("got %v", err)
	}
	if got := set.Variables(); len(got) != 1 || got["GOOD"] != "good-value" {
		t.Errorf("passed on %v", got)
	}
	if got := set.Mask("job-token-1 good-value"); got != "[MASKED] [MASKED]" {
		t.Errorf("got %q", got)
	}
}

func TestMaskKnowsTheUsualEncodings(t *testing.T) {
	const value = `p@ss w/"rd&é(!)\`
	set := setOf(t, value)
	asJSON, _ := json.Marshal(value)
	for _, c := range [][2]string{
		{"?k=" + url.QueryEscape(value), "?k=[MASKED]"},
		{"/" + url.PathEscape(value) + "/", "/[MASKED]/"},
		{url.UserPassword("u", value).String() + "@h", "u:[MASKED]@h"},
		{"p%40ss%20w%2F%22rd%26%C3%A9(!)%5C", "[MASKED]"},
		{string(asJSON), `"[MASKED]"`},
		{"msg=" + strconv.Quote(value), `msg="[MASKED]"`},
		{strconv.Quote(string(asJSON)), `"\"[MASKED]\""`},
		{base64.StdEncoding.EncodeToString([]byte(value)), "[MASKED]"},
	} {
		if got := set.Mask(c[0]); got != c[1] {
			t.Errorf("Mask(%s) = %s, want %s", c[0], got, c[1])
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := set.Mask(base64.StdEncoding.EncodeToString([]byte(user + value + "!")))
		if !strings.Contains(got, Masked) || len(got) > len(Masked)+14 {
			t.Errorf("basic authentication as %s gives %s", user, got)
		}
	}
}

func TestEachLineOfAKeyIsMasked(t *testing.T) {
	set := setOf(t, "{\r\n  first-line-of-key\r\n  second-line-of-key\r\n}\n")
	if got, want := set.Mask("{ log: second-line-of-key }"), "{ log: [MASKED] }"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANumericSecretLeavesSamplesIntact(t *testing.T) {
	const line = `{"data":{"time":"2026-01-02T03:04:05.123456789Z","value":0.91234567,"tags":{"url":"/?pin=%s"}}}`
	if got, want := setOf(t, "123456").Mask(strings.Replace(line, "%s", "123456", 1)), strings.Replace(line, "%s", Masked, 1); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWriterHoldsBackOnlyAPossibleSecret(t *testing.T) {
	var out bytes.Buffer
	w := setOf(t, "hunter2-token").Writer(&out)
	if _, err := io.WriteString(w, "line\nhunt"); err != nil || out.String() != "line\n" {
		t.Fatalf("wrote %q, %v", out.String(), err)
	}
	if err := w.Close(); err != nil || out.String() != "line\nhunt" {
		t.Errorf("wrote %q, %v", out.String(), err)
	}
}

// stream masks text in writes of one size.
func stream(set *Set, text string, size int) string {
	var out strings.Builder
	w := set.Writer(&out)
	for ; len(text) > size; text = text[size:] {
		_, _ = io.WriteString(w, text[:size])
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestASampleStaysValidJSONHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[!-~é]{3}[ -~\n]{4,30}[!-~]`).Draw(t, "secret")
		line, _ := json.Marshal(map[string]any{"value": 1.5, "tags": []string{value, "/?k=" + url.QueryEscape(value)}})
		want := strings.Repeat(`{"tags":["[MASKED]","/?k=[MASKED]"],"value":1.5}`+"\n", 3)
		if got := stream(setOf(t, value), strings.Repeat(string(line)+"\n", 3), rapid.IntRange(1, 90).Draw(t, "size")); got != want {
			t.Fatalf("got %s", got)
		}
	})
}

func FuzzWriterAgreesWithMask(f *testing.F) {
	f.Add("abcabc", "abcababcabcabc", uint8(2))
	f.Add(`a\\/é😀&b`, `a\\\\%252F&eacute;\ud83d\ude00\u0026amp;b`, uint8(0))
	f.Add("123456", `"value":0.123456,"x":123456`, uint8(0))
	f.Fuzz(func(t *testing.T, value, text string, size uint8) {
		set, _ := Read([]string{"S"}, lookup(map[string]string{"S": value}))
		text += value + text
		if got, want := stream(set, text, int(size)+1), set.Mask(text); got != want {
			t.Errorf("the writer gives %q, Mask %q", got, want)
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	const sample = `{"metric":"http_req_waiting","type":"Point","data":{"time":"2026-01-02T03:04:05.123456789Z","value":1.5,"tags":{"status":"200","url":"http://localhost:8080/search?`
	for name, query := range map[string]string{"plain": "q=a", "escapes": `q=a%20b\u0026page=2`, "secret": `q=a\u0026key=t0ken%2Fvalue-1`} {
		b.Run(name, func(b *testing.B) {
			chunk := bytes.Repeat([]byte(sample+query+`"}}}`+"\n"), 200)
			w := setOf(b, "t0ken/value-1").Writer(io.Discard)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}
