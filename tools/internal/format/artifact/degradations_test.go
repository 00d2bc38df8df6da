package artifact

import (
	"fmt"
	"strings"
	"testing"
)

// releasesOf reads pairs such as "1>2 cpu=regressed". The versions are 1 to the last pair's newer one.
func releasesOf(pairs string) *Releases {
	r := &Releases{}
	for text := range strings.SplitSeq(pairs, ", ") {
		words := strings.Fields(text)
		pair := Pair{Old: words[0][:1], New: words[0][2:]}
		for _, word := range words[1:] {
			metric, verdict, _ := strings.Cut(word, "=")
			if verdict == "" {
				pair.Kind = PairKind(word)
				continue
			}
			pair.Findings = append(pair.Findings, Finding{Test: "search", Metric: metric, Verdict: Outcome(verdict)})
		}
		r.Pairs = append(r.Pairs, pair)
	}
	for name := byte('1'); name <= r.Pairs[len(r.Pairs)-1].New[0]; name++ {
		r.Versions = append(r.Versions, Release{Name: string(name)})
	}
	return r
}

func TestOnlyADirectComparisonEndsADegradation(t *testing.T) {
	const fixed = "1>2 cpu=regressed, 2>3 cpu=improved"
	for pairs, want := range map[string]string{
		"1>2 cpu=inconclusive":           "",
		"1>2 cpu=regressed":              "after 1 open [];",
		fixed:                            "after 1 open [3];",
		fixed + ", 1>3 cpu=unchanged":    "after 1 until 3;",
		fixed + ", 1>3 cpu=inconclusive": "after 1 open [];",
		fixed + ", 1>3":                  "after 1 open [];",
		fixed + ", 1>3 cpu=improved, 3>4 cpu=regressed":                                                      "after 1 until 3;after 3 open [];",
		fixed + " memory=regressed, 1>3 cpu=unchanged memory=regressed":                                      "after 1 open [];",
		"1>2 cpu=regressed, 2>3 cpu=unchanged, 3>4 cpu=unchanged":                                            "after 1 open [4];",
		"1>2 cpu=regressed, 2>3 cpu=inconclusive, 3>4 memory=regressed":                                      "after 1 open [3 4];",
		"1>2 cpu=unchanged, 2>3 cpu=unchanged, 1>3 cpu=regressed":                                            "",
		"1>2 cpu=unchanged, 2>3 cpu=unchanged, 1>3 cumulative cpu=regressed":                                 "after 1 open [];",
		"1>2 cpu=unchanged, 2>3 cpu=unchanged, 1>3 extra cpu=regressed, 3>4 cpu=improved, 1>4 cpu=unchanged": "after 1 until 4;",
		fixed + ", 1>3 cpu=unchanged, 3>4 cpu=unchanged, 1>4 extra memory=regressed":                         "after 1 until 3;",
	} {
		var got string
		for _, d := range releasesOf(pairs).Degradations() {
			if d.Open() {
				got += fmt.Sprintf("after %s open %v;", d.LastGood(), d.Unchecked)
			} else {
				got += fmt.Sprintf("after %s until %s;", d.LastGood(), d.Recovery.New)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", pairs, got, want)
		}
	}
}
