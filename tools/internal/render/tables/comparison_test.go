package tables

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestComparisonCSVKeepsTextAsTextAndNumbersAsNumbers(t *testing.T) {
	var out strings.Builder
	err := ComparisonCSV(&out, []ComparisonRow{
		{"=cmd()", "@x", new(-2.0), new(1e6), new(-12.346), "improved", new(-20.0), new(-0.0012), new(-0.25)},
		{Name: "a,b", Metric: "rps", New: new(5.0), ChangePct: new(math.Inf(1)), Verdict: Added},
	})
	want := "name,metric,old,new,change_pct,verdict,low_pct,high_pct,change_abs\n" +
		"'=cmd(),'@x,-2,1000000,-12.35,improved,-20.00,-0.0012,-0.25\n" +
		"\"a,b\",rps,,5,,added,,,\n"
	if err != nil || out.String() != want {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestComparisonTableColoursOnlyItsOwnVerdicts(t *testing.T) {
	var out strings.Builder
	rows := slices.Values([]ComparisonRow{{Name: "\x1b[2J", Metric: "rps", Verdict: "regressed"}})
	err := ComparisonTable(&out, rows, true)
	if got := out.String(); err != nil || strings.Contains(got, "\x1b[2J") || !strings.HasSuffix(got, "\x1b[1;31mregressed\x1b[0m\n") {
		t.Errorf("%v\n%q", err, got)
	}
}
