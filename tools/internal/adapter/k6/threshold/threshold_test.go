package threshold

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSelectors(t *testing.T) {
	for text, want := range map[string]Selector{
		"checks":                         {Metric: "checks"},
		`m{ name : "log in" , 'k':'v' }`: {"m", []Tag{{"name", "log in"}, {"k", "v"}}},
		"m{group:::a::b c}":              {"m", []Tag{{"group", "::a::b c"}}},
		"m{name:http://h:80/users/${}}":  {"m", []Tag{{"name", "http://h:80/users/${}"}}},
	} {
		if diff := cmp.Diff(want, ParseSelector(text)); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestOperators(t *testing.T) {
	for text, want := range map[string][3]bool{
		"avg<2":         {true, false, false},
		"p(99.90) <= 2": {true, true, false},
		" rate > 2e0 ":  {false, false, true},
		"count>=2":      {false, true, true},
		"value==2":      {false, true, false},
		"med===2.0":     {false, true, false},
		"max\t!=\t2":    {true, false, true},
		"min>-1":        {true, true, true},
	} {
		e, err := ParseExpression(text)
		if got := [3]bool{e.Holds(1), e.Holds(2), e.Holds(3)}; err != nil || got != want {
			t.Errorf("%q holds for 1, 2 and 3: %v, %v", text, got, err)
		}
	}
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for _, text := range []string{"", "p95<1", "p(101)<1", "avg<", "avg=1", "avg<NaN", "avg<1 && max<2", "avg<200ms"} {
		if e, err := ParseExpression(text); err == nil {
			t.Errorf("%q read as %+v", text, e)
		}
	}
}

func FuzzExpressionRoundTrip(f *testing.F) {
	f.Add("p( 99.90 ) <= 1e3")
	f.Fuzz(func(t *testing.T, text string) {
		e, err := ParseExpression(text)
		if err != nil {
			return
		}
		if again, err := ParseExpression(fmt.Sprintf("%s%s%v", e.Stat, e.Operator, e.Limit)); err != nil || again != e {
			t.Errorf("%+v became %+v, %v", e, again, err)
		}
	})
}
