package render

import (
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/cireport"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/rendertest"
	"gitlab.com/cperf/cperf/tools/internal/render/terminal"
)

func TestUsersTextStaysTextInTheOtherFormats(t *testing.T) {
	sample := regexp.MustCompile(`^cperf_rps\{component="[^"'#\s\\]*",test="[^"'#\s\\]*"\} 2\n$`)
	for _, s := range rendertest.HostileTexts {
		v := rendertest.VerdictSaying(s)
		head := artifact.Test{Name: s, Variant: artifact.Head, RPS: new(2.0), Services: []artifact.ServiceUsage{{Name: s}}, Names: []artifact.RequestName{{Name: s}}}
		var log, junit, page strings.Builder
		for _, err := range []error{terminal.Verdict(&log, v, false), cireport.JUnit(&junit, v), htmlpage.Report(&page, &artifact.Results{Tests: []artifact.Test{head}}, v, nil)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if strings.ContainsFunc(log.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%q steers the log: %q", s, &log)
		}
		var suites struct {
			Cases []struct{} `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte(junit.String()), &suites); err != nil || len(suites.Cases) != len(v.Tests) {
			t.Errorf("%q breaks the JUnit report (%v):\n%s", s, err, &junit)
		}
		if html := page.String(); strings.Contains(html, "<img") || strings.Contains(html, "<!--") || strings.Contains(html, "</details>") {
			t.Errorf("%q became markup in the report", s)
		}
		if line := cireport.OpenMetrics(s, []*artifact.Test{&head}); !sample.MatchString(line) {
			t.Errorf("%q breaks the metrics report: %q", s, line)
		}
	}
	if cireport.LabelValue("a b") == cireport.LabelValue("a#b") {
		t.Error("two names share a label")
	}
}
