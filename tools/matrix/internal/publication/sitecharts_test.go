package publication

import (
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/rendertest"
)

// ratioPair has levels that agree with no other pair's, as on another machine.
func ratioPair(older, newer string, percent float64, bounds ...float64) artifact.Pair {
	f := artifact.Finding{Test: "search", Metric: artifact.MetricCPU, Base: 7, Head: 900, ChangePct: &percent, Verdict: artifact.Unchanged}
	if len(bounds) > 0 {
		f.LowPct, f.HighPct = &bounds[0], &bounds[1]
	}
	return artifact.Pair{Old: older, New: newer, Tests: []artifact.TestVerdict{{Name: "search"}}, Findings: []artifact.Finding{f}}
}

func TestChartsChainRatiosAndCrossAGapOnlyByABridge(t *testing.T) {
	const begins, gap = ": the line begins here", "c could not start"
	for _, c := range []struct {
		name    string
		pairs   []artifact.Pair
		want    []string
		bridges int
	}{
		{
			// The bounds are factors of 2^0.3 and 2^0.4, which make one of 2^0.5.
			"bridged",
			[]artifact.Pair{ratioPair("a", "b", 100, 62.45, 146.229), ratioPair("b", "d", -50, -62.107, -34.025), ratioPair("d", "e", 10)},
			[]string{"a" + begins, "b against a: +100.0% (+62.5% to +146.2%)", gap, "d against a: 0.0% (-29.3% to +41.4%)", "e against a: +10.0%"},
			1,
		},
		{
			"the bridge was not measured",
			[]artifact.Pair{ratioPair("a", "b", 100), {Old: "b", New: "d"}, ratioPair("d", "e", 10), ratioPair("a", "e", 5)},
			[]string{"a" + begins, "b against a: +100.0%", gap, "d" + begins, "e against d: +10.0%"},
			0,
		},
		{
			"a fall to zero has no ratio",
			[]artifact.Pair{ratioPair("a", "b", -100), ratioPair("b", "d", 20, -100, 1e300)},
			[]string{"", "b" + begins, gap, "d against b: +20.0%", ""},
			1,
		},
	} {
		versions := []artifact.Release{{Name: "a"}, {Name: "b"}, {Name: "c", Failure: "exited"}, {Name: "d"}, {Name: "e"}}
		links := Report{Releases: &artifact.Releases{Versions: versions, Pairs: c.pairs}}.chainOf("search", artifact.MetricCPU)
		var got []string
		for _, link := range links {
			got = append(got, link.Description)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		svg := string(chainChart{Points: links}.SVG())
		if strings.Count(svg, "bridge") != c.bridges || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Errorf("%s: want %d bridges, and numbers throughout:\n%s", c.name, c.bridges, svg)
		}
	}
}

func TestUsersTextStaysTextInWhatIsPublished(t *testing.T) {
	for _, s := range rendertest.HostileTexts {
		step := artifact.Pair{
			Old: s, New: s + "2", Added: []string{s}, Hardware: artifact.Hardware{CPUModel: s},
			Tests: []artifact.TestVerdict{{Name: s, Verdict: artifact.Regressed}}, Findings: []artifact.Finding{rendertest.PercentFinding(s, s, artifact.Regressed, 12, 2)},
		}
		r := Report{Releases: &artifact.Releases{
			Subject: artifact.Subject{Component: s}, Pairs: []artifact.Pair{step},
			Versions: []artifact.Release{
				{Name: s}, {Name: s + "2", VersionDetails: artifact.VersionDetails{Value: s, Ref: s, Note: s, Link: s, Variables: map[string]string{"A": s}}},
				{Name: s + "3", Failure: s},
			},
			Variable: "TAG", Folder: s, Suite: artifact.SuiteChanges{Added: []string{s}},
			Publishing: artifact.Publishing{
				TestDescriptions: map[string]string{s: s}, Advisories: []artifact.Advisory{{Test: s, Since: s + "2", Affects: s, Workaround: s, FixedIn: s + "4"}},
			},
		}}
		var site strings.Builder
		if err := Site(&site, r); err != nil || strings.Contains(site.String(), "<img") {
			t.Errorf("%q gives the error %v, or became markup", s, err)
		}
		for _, text := range []string{Post(r), WikiPage(r), IssueDescription(r, r.Degradations()[0]), WorsenedNote(r, &step, s), RecoveryNote(r, &step, s)} {
			if _, live := rendertest.ParseMarkdown(text); rendertest.ActsInGitLab.MatchString(live) || rendertest.QuickAction.MatchString(text) {
				t.Errorf("%q left %q outside code, or a quick action:\n%s", s, rendertest.ActsInGitLab.FindString(live), text)
			}
		}
	}
}

func TestTheMaintainersTextLoadsAndRunsNothing(t *testing.T) {
	html, err := textHTML("# Plans\n\nSee **this** ![a chart](https://example.com/a.png) [b](javascript:alert(1)).\n\n<script>alert(1)</script>")
	want := "<h3>Plans</h3>\n" + `<p>See <strong>this</strong> <a href="https://example.com/a.png">a chart</a> <a href="">b</a>.</p>` + "\n<!-- raw HTML omitted -->\n"
	if err != nil || string(html) != want {
		t.Errorf("got %q and %v", html, err)
	}
}
