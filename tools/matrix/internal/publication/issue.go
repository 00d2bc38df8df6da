package publication

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// The most characters of each name in a title, which GitLab ends at 255.
const titleNameRunes = 45

func titleName(name string) string { return usertext.InertText(name, titleNameRunes) }

// IssueTitle gives "Performance of search degraded in shop 1.3".
func IssueTitle(r Report, d artifact.Degradation) string {
	if r.gradual(d.Since) {
		return "Performance of " + wording.JoinPresent(" in ", titleName(d.Test), titleName(r.Component)) + " degraded " + r.when(d.Since, titleName)
	}
	return "Performance of " + titleName(d.Test) + " degraded in " + wording.JoinPresent(" ", titleName(r.Component), titleName(d.Since.New))
}

// IssueDescription returns the Markdown of a degradation's issue. It mentions
// the test's stakeholders, and nobody else.
func IssueDescription(r Report, d artifact.Degradation) string {
	blocks := []string{
		fmt.Sprintf("The test %s degraded %s: **%s** against %s, the last good version.",
			markdown.CodeSpan(d.Test), r.when(d.Since, markdown.CodeSpan), sizeIn(d.Since, d.Test, markdown.CodeSpan), markdown.CodeSpan(d.LastGood())),
		factList(r.advice(d, inMarkdown)), r.mentions(d.Test), "## Evidence", evidenceTable(d.Since, d.Test),
	}
	for _, step := range d.Worsened {
		blocks = append(blocks, r.worsenedText(step, d.Test))
	}
	return markdown.Paragraphs(append(blocks, r.sourcesText(), "## Cause", r.bisectText(d.Since, d.Test), "## Checklist",
		"- [ ] Owner: assign this issue to the person who will find the cause\n"+
			"- [ ] Mitigation: say what users of "+markdown.CodeSpan(d.Since.New)+" can do until there is a fix\n"+
			"- [ ] Patch release: decide whether the fix needs one, and name it here\n"+
			"- [ ] Advice: under `degradations` in the list of versions, give `affects`, `workaround` and `fixed_in` for the site and the post",
		"cperf comments here and closes this issue once a later version is back at the level of "+markdown.CodeSpan(d.LastGood())+
			". If the change is accepted, close the issue: it will not be opened again.",
	)...)
}

// WorsenedNote returns the comment for a further step down.
func WorsenedNote(r Report, step *artifact.Pair, test string) string {
	return markdown.Paragraphs(r.worsenedText(step, test), r.bisectText(step, test), r.sourcesText())
}

func (r Report) worsenedText(step *artifact.Pair, test string) string {
	return markdown.Paragraphs(
		fmt.Sprintf("The test degraded again %s: **%s** against %s.", r.when(step, markdown.CodeSpan), sizeIn(step, test, markdown.CodeSpan), markdown.CodeSpan(step.Old)),
		evidenceTable(step, test))
}

// RecoveryNote returns the comment for a pair that shows a test back at its earlier level.
func RecoveryNote(r Report, recovery *artifact.Pair, test string) string {
	return markdown.Paragraphs(
		fmt.Sprintf("The test %s has recovered: in %s, what degraded is back at the level of %s. **Upgrade to %[2]s.**",
			markdown.CodeSpan(test), markdown.CodeSpan(recovery.New), markdown.CodeSpan(recovery.Old)),
		evidenceTable(recovery, test), r.sourcesText())
}

func (r Report) mentions(test string) string {
	var names []string
	for _, name := range slices.Concat(r.Publishing.Stakeholders, r.Publishing.TestStakeholders[test]) {
		if markdown.Mentionable(name) && !slices.Contains(names, "@"+name) {
			names = append(names, "@"+name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Stakeholders: " + strings.Join(names, " ")
}

func evidenceTable(pair *artifact.Pair, test string) string {
	var rows [][]string
	for _, c := range wording.ChangesOf(pair.FindingsOf(test), wording.AnyChange) {
		rows = append(rows, c.Cells(markdown.CodeSpan)[1:])
	}
	method := "Both versions ran on one machine"
	if machine := wording.Machine(pair.Hardware, markdown.CodeSpan); machine != "" {
		method += " (" + machine + ")"
	}
	method = wording.JoinPresent(": ", method, wording.MethodFacts(testIn(pair, test))) + "."
	return markdown.Paragraphs(markdown.Table(versionColumns(markdown.CodeSpan(pair.Old), markdown.CodeSpan(pair.New)), rows),
		wording.JoinPresent(" ", method, markdown.Link("Log of the measurement", pair.JobURL)))
}

// News is an issue that was opened, or whose test recovered.
type News struct {
	Title, URL string
	Test       string
	Recovered  bool
	// Evidence is the pair that shows it. It is nil if this run has none.
	Evidence *artifact.Pair
}

// Slack cuts a long message off.
const maxNews = 20

// SlackMessage returns the news in Slack's markup. It notifies nobody.
func SlackMessage(r Report, news []News) string {
	lines := []string{"*" + r.title(titleName) + "*"}
	for _, item := range news[:min(len(news), maxNews)] {
		line := "• " + slackLink(usertext.InertText(item.Title, 2*usertext.MaxNameRunes), item.URL)
		switch {
		case item.Recovered && item.Evidence != nil:
			line += ": recovered, upgrade to " + titleName(item.Evidence.New)
		case item.Recovered:
			line += ": recovered"
		case item.Evidence != nil:
			line += ": " + sizeIn(item.Evidence, item.Test, titleName) + " against " + titleName(item.Evidence.Old)
		}
		lines = append(lines, line)
	}
	if len(news) > maxNews {
		lines = append(lines, "And "+wording.Counted(len(news)-maxNews, "other issue")+".")
	}
	if usertext.WebAddress(r.SiteURL) != "" {
		lines = append(lines, slackLink("Charts and CSV files", r.SiteURL))
	}
	return strings.Join(lines, "\n")
}

func slackLink(label, address string) string {
	if address = usertext.WebAddress(address); address == "" {
		return label
	}
	return "<" + strings.ReplaceAll(address, "&", "&amp;") + "|" + label + ">"
}
