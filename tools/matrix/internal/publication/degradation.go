package publication

import (
	"cmp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/htmlpage"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// degradations puts the open ones first, and among equals the newest.
func (r Report) degradations() []artifact.Degradation {
	all := r.Degradations()
	slices.Reverse(all)
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(all, func(a, b artifact.Degradation) int { return cmp.Compare(rank[a.Open()], rank[b.Open()]) })
	return all
}

// gradual reports whether a pair spans several steps.
func (r Report) gradual(pair *artifact.Pair) bool { return r.stepTo(pair.New) != pair }

// when gives "in 1.3", or "gradually from 1.0 to 1.8".
func (r Report) when(pair *artifact.Pair, quote usertext.Quoter) string {
	if r.gradual(pair) {
		return "gradually from " + quote(pair.Old) + " to " + quote(pair.New)
	}
	return "in " + quote(pair.New)
}

func (r Report) status(d artifact.Degradation, quote usertext.Quoter) string {
	status := "open"
	if !d.Open() {
		status = "recovered in " + quote(d.Recovery.New)
	}
	for _, step := range d.Worsened {
		status += ", worse again " + r.when(step, quote)
	}
	return status
}

// advice tells users whom a degradation affects, and what to do about it.
func (r Report) advice(d artifact.Degradation, s style) []htmlpage.Fact {
	var advisory artifact.Advisory
	for _, a := range r.Publishing.Advisories {
		if r.Advises(a, d) {
			advisory.Affects, advisory.Workaround = wording.JoinPresent(" ", advisory.Affects, a.Affects), wording.JoinPresent(" ", advisory.Workaround, a.Workaround)
			advisory.FixedIn = cmp.Or(a.FixedIn, advisory.FixedIn)
		}
	}
	facts := []htmlpage.Fact{
		{Name: "Affects", Value: wording.JoinPresent(" ", r.affected(d, s.name), s.prose(advisory.Affects))},
		{Name: "Fix", Value: r.fix(d, advisory.FixedIn, s.name)},
		{Name: "Workaround", Value: s.prose(advisory.Workaround)},
		{Name: "Test", Value: s.prose(r.Publishing.TestDescriptions[d.Test])},
	}
	if differences := r.settingsBetween(d.Since.Old, d.Since.New, s.name); differences != "" {
		facts = append(facts, htmlpage.Fact{Name: "Settings", Value: "These changed too, and may be the cause: " + differences + "."})
	}
	return present(facts)
}

func present(facts []htmlpage.Fact) []htmlpage.Fact {
	return slices.DeleteFunc(facts, func(fact htmlpage.Fact) bool { return fact.Value == "" })
}

const maxRequests = 5

// affected gives "Users of 1.2 to 1.4, in GET /books."
func (r Report) affected(d artifact.Degradation, quote usertext.Quoter) string {
	versions := r.Affected(d)
	text := "Users of " + quote(versions[0].Name)
	if len(versions) > 1 {
		text += " to " + quote(versions[len(versions)-1].Name)
	}
	if r.gradual(d.Since) {
		text += " (in full from " + quote(d.Since.New) + ")"
	}
	var requests []string
	for _, pair := range append([]*artifact.Pair{d.Since}, d.Worsened...) {
		for _, f := range pair.FindingsOf(d.Test) {
			if f.Request != "" && f.Verdict == artifact.Regressed && !slices.Contains(requests, quote(f.Request)) {
				requests = append(requests, quote(f.Request))
			}
		}
	}
	if more := len(requests) - maxRequests; more > 0 {
		requests = append(requests[:maxRequests], "and "+wording.Counted(more, "other request"))
	}
	if len(requests) > 0 {
		text += ", in " + strings.Join(requests, ", ")
	}
	return text + "."
}

// fix keeps what was measured apart from what the maintainers have announced.
func (r Report) fix(d artifact.Degradation, announced string, quote usertext.Quoter) string {
	good, unlisted := quote(d.LastGood()), announced != "" && r.Index(announced) < 0
	var claim string
	if unlisted {
		claim = "The maintainers name " + quote(announced) + " as the fix; it has not been measured."
	}
	switch {
	case !d.Open():
		return wording.JoinPresent(" ", "Upgrade to "+quote(d.Recovery.New)+", which is back at the level of "+good+".", claim)
	case unlisted:
		return claim
	case announced != "":
		claim = quote(announced) + " was to fix it, but was not shown to be back at the earlier level."
	}
	return cmp.Or(claim, "None yet.") + " If this matters to you, stay on " + good + "."
}

// issuesOf returns the links that are safe to follow.
func (r Report) issuesOf(d artifact.Degradation) []IssueLink {
	var links []IssueLink
	for _, link := range r.Issues[OnsetOf(d)] {
		if link.URL = usertext.WebAddress(link.URL); link.URL != "" {
			links = append(links, link)
		}
	}
	return links
}
