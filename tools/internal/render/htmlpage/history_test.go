package htmlpage

import (
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/rendertest"
)

func historyText(t *testing.T, b *artifact.Baseline) string {
	t.Helper()
	var page strings.Builder
	if err := History(&page, b); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestUsersTextStaysTextOnTheHistoryPage(t *testing.T) {
	for _, s := range rendertest.HostileTexts {
		run := artifact.HistoryRun{
			Subject: artifact.Subject{Commit: s, Branch: s, Tag: s}, Hardware: artifact.Hardware{CPUModel: s},
			Tests: []artifact.HistoryTest{{Name: s, Figures: map[string]float64{s: 2}}},
		}
		b := artifact.NewBaseline(s, s, []artifact.HistoryRun{run, run, run}, &run)
		b.Trends = []artifact.Trend{rendertest.TrendSaying(s)}
		page := historyText(t, b)
		if !strings.Contains(page, "<svg") || strings.Contains(page, "<img") || strings.Contains(page, "<!--") || strings.Contains(page, "</details>") {
			t.Errorf("%q became markup, or lost its chart", s)
		}
	}
}

func TestTheHistoryPageClaimsNoMoreThanItsRunsShow(t *testing.T) {
	for want, trends := range map[string][]artifact.Trend{
		"shop has no stored runs yet":                                   nil,
		"shop has too few comparable runs to show a trend":              {{Test: "a", Metric: "rps", Runs: 2}},
		"shop shows no drift over 8 runs":                               {{Test: "a", Metric: "rps", Runs: 8}},
		"shop has drifted for the worse: a &#43;100.0% in a since va</": {rendertest.TrendSaying("a")},
	} {
		b := artifact.NewBaseline("", "shop", make([]artifact.HistoryRun, 8*len(trends)), nil)
		b.Trends = trends
		if page := historyText(t, b); !strings.Contains(page, "<h1>"+want) {
			t.Errorf("no %q in:\n%s", want, page[strings.Index(page, "<body>"):])
		}
	}
}
