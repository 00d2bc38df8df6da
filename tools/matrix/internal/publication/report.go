// Package publication writes a version comparison's site, post, wiki page, issues and Slack message.
package publication

import (
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Report is a version comparison, with all that its site and texts link to.
type Report struct {
	*artifact.Releases
	SiteURL string
	// Downloads lists the files beside the site's page, as slash-separated paths.
	Downloads []string
	// Issues lists the degradations' issues.
	Issues map[Onset][]IssueLink
}

// Onset names a degradation by its test and its first bad version.
type Onset struct{ Test, Version string }

// OnsetOf returns a degradation's name.
func OnsetOf(d artifact.Degradation) Onset { return Onset{d.Test, d.Since.New} }

// IssueLink leads to an issue.
type IssueLink struct {
	IID int
	URL string
}

// A style makes users' names and sentences safe for one format.
type style struct{ name, prose usertext.Quoter }

var (
	inMarkdown = style{markdown.CodeSpan, markdown.Prose}
	// The template escapes what goes into HTML.
	inHTML = style{usertext.Bare, usertext.Sentence}
)

// title gives "Performance of shop from 1.0 to 1.7".
func (r Report) title(quote usertext.Quoter) string {
	text := "Performance"
	if r.Component != "" {
		text += " of " + quote(r.Component)
	}
	if n := len(r.Versions); n > 1 {
		text += " from " + quote(r.Versions[0].Name) + " to " + quote(r.Versions[n-1].Name)
	}
	return text
}

// standing says in a sentence or two how the newest version did.
func (r Report) standing(quote usertext.Quoter) (string, wording.Severity) {
	if len(r.Versions) == 0 {
		return "No version was listed.", wording.Unsure
	}
	newest := r.Versions[len(r.Versions)-1]
	text, level := quote(newest.Name)+" could not start.", wording.Unsure
	if step := r.stepTo(newest.Name); step != nil && step.Measured() {
		text = quote(newest.Name) + " against " + quote(step.Old) + ": " + tally(step) + "."
		if !slices.ContainsFunc(step.Tests, func(t artifact.TestVerdict) bool { return wording.OutcomeSeverity(t.Verdict) != wording.Good }) {
			level = wording.Good
		}
	} else if newest.Failure == "" {
		text = quote(newest.Name) + " was not compared with an earlier version."
	}
	if open := slices.DeleteFunc(r.Degradations(), func(d artifact.Degradation) bool { return !d.Open() }); len(open) > 0 {
		return text + " " + wording.Counted(len(open), "degradation") + " still open.", wording.Bad
	}
	return text, level
}

// tally gives "1 test regressed, 4 unchanged".
func tally(pair *artifact.Pair) string {
	var parts []string
	for _, outcome := range []artifact.Outcome{
		artifact.Regressed, artifact.Improved, artifact.Unchanged, artifact.Inconclusive, artifact.NoBaseline, artifact.NotMeasured,
	} {
		n := len(slices.DeleteFunc(slices.Clone(pair.Tests), func(t artifact.TestVerdict) bool { return t.Verdict != outcome }))
		words := strings.Replace(wording.OutcomeWords(outcome), "no baseline", "new", 1)
		if n > 0 && parts == nil {
			parts = append(parts, wording.Counted(n, "test")+" "+words)
		} else if n > 0 {
			parts = append(parts, wording.WholeNumber(int64(n))+" "+words)
		}
	}
	return strings.Join(parts, ", ")
}

// stepTo returns the pair of the chain that leads to a version, or nil.
func (r Report) stepTo(version string) *artifact.Pair {
	started := r.Started()
	if i := slices.Index(started, version); i > 0 {
		return r.Pair(started[i-1], version)
	}
	return nil
}

func (r Report) testNames() []string {
	var names []string
	for _, version := range r.Versions {
		for _, test := range version.Tests {
			names = append(names, test.Name)
		}
	}
	for _, pair := range r.Pairs {
		for _, test := range pair.Tests {
			names = append(names, test.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// leadingFinding returns the finding that stands for a test's verdict in a pair.
func leadingFinding(pair *artifact.Pair, test string) (wording.JudgedChange, bool) {
	findings := slices.DeleteFunc(slices.Concat(pair.Findings, pair.RequestFindings), func(f artifact.Finding) bool { return f.Test != test })
	if c, found := wording.Leading(testIn(pair, test).Verdict, findings); found || len(findings) == 0 {
		return c, found
	}
	return wording.ChangeOf(findings[0]), true
}

// testIn returns the zero value for a test that the pair did not run.
func testIn(pair *artifact.Pair, name string) artifact.TestVerdict {
	if i := slices.IndexFunc(pair.Tests, func(t artifact.TestVerdict) bool { return t.Name == name }); i >= 0 {
		return pair.Tests[i]
	}
	return artifact.TestVerdict{}
}

// sizeIn is sizeOf a test's leading finding in a pair.
func sizeIn(pair *artifact.Pair, test string, quote usertext.Quoter) string {
	c, _ := leadingFinding(pair, test)
	return sizeOf(c, quote)
}

// sizeOf gives "25% more CPU per request (+21.0% to +29.1%)".
func sizeOf(c wording.JudgedChange, quote usertext.Quoter) string {
	if c.Interval() == wording.NoFigure {
		return c.Phrase(quote) + c.Where(quote, false)
	}
	return c.Phrase(quote) + c.Where(quote, false) + " (" + c.Interval() + ")"
}

const chainSummary = "Each version is compared with the one before it in paired rounds on one machine. " +
	"Changes across several versions multiply those ratios, and where small ones add up the two ends are compared directly. " +
	"Levels from different machines are never compared."
