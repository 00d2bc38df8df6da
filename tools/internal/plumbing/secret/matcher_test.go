package secret

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestASecretThatIsPartOfAFigureSpoilsNoSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 3600*rapid.IntRange(-11, 11).Draw(t, "zone"))
		when := time.Unix(1_800_000_000, rapid.Int64Range(0, 1e15).Draw(t, "time")).In(zone).Format(time.RFC3339Nano)
		value, _ := json.Marshal(rapid.Float64().Draw(t, "value"))
		figure := rapid.SampledFrom([]string{when, string(value) + "123456"}).Draw(t, "figure")
		from := rapid.IntRange(0, len(figure)-minLength).Draw(t, "from")
		sample := fmt.Sprintf(`{"metric":"m","type":"Point","data":{"time":%q,"value":%s123456,"tags":{"pin":"%%s"}}}`+"\n", when, value)
		pin := figure[from : from+minLength]
		if got, want := stream(setOf(t, pin), fmt.Sprintf(sample, pin), rapid.IntRange(1, 200).Draw(t, "size")), fmt.Sprintf(sample, Masked); got != want {
			t.Fatalf("got %s", got)
		}
	})
}

func TestDigitsAreKeptInASummarysDecimalsAndMaskedInALog(t *testing.T) {
	set := setOf(t, "123456")
	for text, want := range map[string]string{`{"avg": 1.91234567}`: `{"avg": 1.91234567}`, `{"value":123456}`: `{"value":[MASKED]}`} {
		if got := set.Mask(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheLongestOfManyPatternsWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patterns := rapid.SliceOf(rapid.StringMatching(`[ab]{4,8}`)).Draw(t, "patterns")
		text, want := rapid.StringMatching(`[ab]{0,10}`).Draw(t, "text"), ""
		for _, pattern := range patterns {
			if strings.HasPrefix(text, pattern) && len(pattern) > len(want) {
				want = pattern
			}
		}
		s := search{matcher: new(matcher).with(patterns), decoder: decoder{text: []byte(text)}}
		if got, _ := s.longest(0); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
