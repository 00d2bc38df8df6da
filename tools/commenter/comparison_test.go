package commenter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
)

const comparisonHeader = "name,metric,old,new,change_pct,verdict,low_pct,high_pct,change_abs\n"

func saveComparison(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "comparison.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAComparisonKeepsOneNoteBesideTheVerdicts(t *testing.T) {
	server := gitlabtest.New(t)
	post(t, server, verdict(1, "first"))
	rows := comparisonHeader
	for i := range 5000 {
		rows += fmt.Sprintf("page %d,rps,200,200,0.00,unchanged,,,0\n", i)
	}
	path := saveComparison(t, rows+"'@all,ttfb_p90_ms,400,900,125.00,regressed,,,500\n")
	for range 2 {
		if result := call(t, server, nil, "--component", "shop", path); result.Code != 0 {
			t.Fatalf("exit %d: %s", result.Code, result.Stderr)
		}
	}
	notes := server.MergeRequest.NotesBy(server.Bot)
	if len(notes) != 2 || !strings.Contains(notes[0].Body, "first") || notes[1].Edits != 0 {
		t.Fatalf("want the verdict's note and one more, got %+v", notes)
	}
	for _, want := range []string{
		"🔴 `shop`: 1 regressed, 5000 unchanged\n", "---|\n| `@all` | `ttfb_p90_ms` | 400 | 900 | +125.00% | **regressed** |\n", "4901 more",
	} {
		if !strings.Contains(notes[1].Body, want) {
			t.Errorf("no %q in\n%.600s", want, notes[1].Body)
		}
	}
}

func TestAComparisonIsGreenOnlyIfSomethingWasJudged(t *testing.T) {
	for rows, want := range map[string]string{
		"":                            "🟡 `shop`: nothing was judged",
		"a,widgets,1,2,100.00,,,,1\n": "🟡 `shop`: nothing was judged",
		"a,rps,1,1,0.00,unchanged,,,0\rb,rps,2,1,-50.00,regressed,,,-1\r": "🔴 `shop`: 1 regressed, 1 unchanged",
		"a,rps,1,,,not_measured,,,\n":                                     "🔴 `shop`: 1 not measured",
		"a,rps,1,2,100.00,improved,,,1\r\n":                               "🟢 `shop`: 1 improved",
	} {
		server := gitlabtest.New(t)
		call(t, server, nil, "--component", "shop", saveComparison(t, "\ufeff"+comparisonHeader+rows))
		onlyNote(t, server, want)
	}
}

func TestADamagedComparisonIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"name,rps\na,1\n": "comparison.csv:1: the header",
		comparisonHeader + "a,rps,1,2,100.00,@all,,,1\n":       `comparison.csv:2: "@all" is not a verdict`,
		comparisonHeader + "a,rps,1,two,100.00,improved,,,1\n": `comparison.csv:2: "two" is not a number`,
		comparisonHeader + "a,rps,1\n":                         "comparison.csv:2: wrong number of fields",
	} {
		server := gitlabtest.New(t)
		result := call(t, server, nil, saveComparison(t, text))
		if result.Code != 2 || !strings.Contains(result.Stderr, want) || len(server.MergeRequest.NotesBy(server.Bot)) > 0 {
			t.Errorf("want %q, got exit %d: %s", want, result.Code, result.Stderr)
		}
	}
}
