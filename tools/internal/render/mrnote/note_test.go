package mrnote

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/rendertest"
)

type fataler interface{ Fatalf(string, ...any) }

func checkStaysText(t fataler, s string) {
	if s == "" {
		return // an empty name leaves words out, so the structure differs
	}
	want, _ := rendertest.ParseMarkdown(Markdown(rendertest.VerdictSaying("x"), 1<<20))
	note := Markdown(rendertest.VerdictSaying(s), 1<<20)
	got, live := rendertest.ParseMarkdown(note)
	switch {
	case !maps.Equal(got, want):
		t.Fatalf("%q changed the structure from %v to %v:\n%s", s, want, got, note)
	case rendertest.ActsInGitLab.MatchString(live):
		t.Fatalf("%q left %q outside code:\n%s", s, rendertest.ActsInGitLab.FindString(live), note)
	case rendertest.QuickAction.MatchString(note), !utf8.ValidString(note):
		t.Fatalf("%q gave a quick action or broken text:\n%s", s, note)
	case strings.Count(live, "Passed") < 2:
		t.Fatalf("%q pushed the last cell out of the results table:\n%s", s, note)
	}
}

func TestUsersTextStaysTextInTheNote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkStaysText(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(rendertest.HostileTexts), 1, 4).Draw(t, "texts"), ""))
	})
}

func FuzzNote(f *testing.F) {
	for _, s := range rendertest.HostileTexts {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { checkStaysText(t, s) })
}

func TestANameIsShownAsItWasWritten(t *testing.T) {
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(Markdown(rendertest.VerdictSaying("/merge @all |x| `y`"), 1<<20)), &page); err != nil {
		t.Fatal(err)
	}
	if want := "<td><code>/merge @all |x| `y`</code></td>"; !strings.Contains(page.String(), want) {
		t.Errorf("no %s in:\n%s", want, &page)
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	for address, want := range map[string]string{
		"https://gitlab.example/a?b=c":       "[Job log](https://gitlab.example/a?b=c)",
		"https://u:secret@gitlab.example/a":  "[Job log](https://gitlab.example/a)",
		"https://gitlab.example/?a) @all `x": "[Job log](https://gitlab.example/?a%29%20@all%20%60x)",
		"https://gitlab.example/\n/merge":    "",
		"javascript:alert(1)":                "",
	} {
		if got := noteLinks(&artifact.Verdict{Subject: artifact.Subject{JobURL: address}}); got != want {
			t.Errorf("%q gave %q, want %q", address, got, want)
		}
	}
}

func hugeVerdict() *artifact.Verdict {
	v := rendertest.VerdictSaying("search")
	v.Reason = strings.Repeat(strings.Repeat("é", 900)+"\n", 500)
	for i := range 20_000 {
		v.Tests[0].Checks.Failing = append(v.Tests[0].Checks.Failing, artifact.Check{Name: fmt.Sprint("status is ", i), Fails: 1})
	}
	return v
}

func TestALongNoteIsShortenedAndKeepsItsVerdictAndLinks(t *testing.T) {
	v := hugeVerdict()
	for _, limit := range []int{1_000_000, 50_000, 5000, 1000, 300, 150} {
		note := Markdown(v, limit)
		kinds, _ := rendertest.ParseMarkdown(note)
		if len(note) > limit || !strings.Contains(note, "regressed") || kinds["Link"] != 2 || !utf8.ValidString(note) {
			t.Errorf("for a limit of %d, got %d bytes:\n%s", limit, len(note), note)
		}
		if strings.Count(note, "<details>") != strings.Count(note, "</details>") {
			t.Errorf("a fold is left open at a limit of %d", limit)
		}
	}
	for limit := -1; limit < 150; limit++ {
		if note := Markdown(rendertest.VerdictSaying("search"), limit); len(note) > max(limit, 0) {
			t.Errorf("got %d bytes for a limit of %d", len(note), limit)
		}
	}
}

func TestShorteningDropsTheFoldsBeforeTheTables(t *testing.T) {
	v := rendertest.VerdictSaying("search")
	visible, _, _ := strings.Cut(Markdown(v, 1<<20), "<details>")
	if note := Markdown(v, len(visible)+200); !strings.HasPrefix(note, visible) || strings.Contains(note, "<details>") {
		t.Errorf("got:\n%s\nwant it to begin with:\n%s", note, visible)
	}
}

func TestWhatUnderminesAVerdictIsNotFolded(t *testing.T) {
	v := rendertest.VerdictOver(artifact.Unchanged, rendertest.PercentFinding("search", artifact.MetricCPU, artifact.Unchanged, 0, 1))
	v.Warnings = []string{"base and head are the same image"}
	v.Variants = []artifact.VariantInfo{{Name: artifact.Base, Source: "a build of commit 1a2b3c4d"}}
	v.Tests[0].DroppedIterations = new(int64(67))
	visible, _, _ := strings.Cut(Markdown(v, 1<<20), "<details>")
	for _, want := range []string{"base and head are the same image", "a build of commit `1a2b3c4d`", "dropped 67 iterations"} {
		if !strings.Contains(visible, want) {
			t.Errorf("no %q in:\n%s", want, visible)
		}
	}
}

func BenchmarkNoteWith20000Checks(b *testing.B) {
	v := hugeVerdict()
	for b.Loop() {
		Markdown(v, 50_000)
	}
}

func TestAnUnprovenSlowdownIsNeverCalledNoSlowdown(t *testing.T) {
	suspect := rendertest.PercentFinding("search", artifact.MetricCPU, artifact.Inconclusive, 9, 12)
	for _, v := range []*artifact.Verdict{
		rendertest.VerdictOver(artifact.Inconclusive, suspect),
		rendertest.VerdictOver(artifact.Improved, rendertest.PercentFinding("cart", artifact.MetricCPU, artifact.Improved, -20, 2), suspect),
	} {
		note := Markdown(v, 1<<20)
		if title, _, _ := strings.Cut(note, "\n"); strings.Contains(note, "no slowdown") || !strings.Contains(title, "may have slowed") {
			t.Errorf("the note hides the suspect:\n%s", note)
		}
	}
}
