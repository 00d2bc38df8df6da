package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/artifact"
)

// handle is a GitLab user, group or subgroup.
var handle = regexp.MustCompile(`^\w(?:[\w.-]*[\w-])?(?:/\w(?:[\w.-]*[\w-])?)*$`)

// Mentionable reports whether an issue may mention a name, given without the @.
// "all" is refused, as it would notify every member of the project.
func Mentionable(name string) bool {
	return handle.MatchString(name) && !strings.EqualFold(name, "all")
}

// The most characters of each name in a title, which GitLab ends at 255.
const titleNameRunes = 45

// inertText is for titles and Slack, where code spans cannot be relied on. Signs
// that could begin a mention, a reference or markup become their full-width twins.
func inertText(text string, maxRunes int) string {
	const fullWidth = '！' - '!'
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("@#!$%&~^*[]<>|:`\\", r) {
			return r + fullWidth
		}
		return r
	}, singleLine(text, maxRunes))
}

func titleName(name string) string { return inertText(name, titleNameRunes) }

// IssueTitle gives "Performance of search degraded in shop 1.3".
func IssueTitle(p Publication, d artifact.Degradation) string {
	return "Performance of " + titleName(d.Test) + " degraded in " + joinPresent(" ", titleName(p.Component), titleName(d.Since.New))
}

// IssueDescription returns the Markdown of a degradation's issue. It mentions
// the test's stakeholders, and nobody else.
func IssueDescription(p Publication, d artifact.Degradation) string {
	blocks := []string{
		fmt.Sprintf("The test %s degraded in %s: **%s** against %s, the last good version.",
			codeSpan(d.Test), codeSpan(d.Since.New), sizeIn(d.Since, d.Test, codeSpan), codeSpan(d.LastGood())),
		p.mentions(d.Test), "## Evidence", evidenceTable(d.Since, d.Test),
	}
	for _, step := range d.Worsened {
		blocks = append(blocks, worsenedText(step, d.Test))
	}
	return paragraphs(append(blocks, p.sourcesText(), "## Checklist",
		"- [ ] Owner: assign this issue to the person who will find the cause\n"+
			"- [ ] Mitigation: say what users of "+codeSpan(d.Since.New)+" can do until there is a fix\n"+
			"- [ ] Patch release: decide whether the fix needs one, and name it here",
		"cperf comments here and closes this issue once a later version is back at the level of "+codeSpan(d.LastGood())+
			". If the change is accepted, close the issue: it will not be opened again.",
	)...)
}

// WorsenedNote returns the comment for a further step down.
func WorsenedNote(p Publication, step *artifact.Pair, test string) string {
	return paragraphs(worsenedText(step, test), p.sourcesText())
}

func worsenedText(step *artifact.Pair, test string) string {
	return paragraphs(
		fmt.Sprintf("The test degraded again in %s: **%s** against %s.", codeSpan(step.New), sizeIn(step, test, codeSpan), codeSpan(step.Old)),
		evidenceTable(step, test))
}

// RecoveryNote returns the comment for a pair that shows a test back at its earlier level.
func RecoveryNote(p Publication, recovery *artifact.Pair, test string) string {
	return paragraphs(
		fmt.Sprintf("The test %s has recovered: in %s, what degraded is back at the level of %s. **Upgrade to %[2]s.**",
			codeSpan(test), codeSpan(recovery.New), codeSpan(recovery.Old)),
		evidenceTable(recovery, test), p.sourcesText())
}

func (p Publication) mentions(test string) string {
	var names []string
	for _, name := range slices.Concat(p.Publishing.Stakeholders, p.Publishing.TestStakeholders[test]) {
		if Mentionable(name) && !slices.Contains(names, "@"+name) {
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
	for _, c := range changesOf(pair.FindingsOf(test), anyChange) {
		rows = append(rows, c.cells(codeSpan)[1:])
	}
	method := "Both versions ran on one machine"
	if pair.Hardware.CPUModel != "" {
		method += " (" + codeSpan(pair.Hardware.CPUModel) + ")"
	}
	method = joinPresent(": ", method, methodFacts(testIn(pair, test))) + "."
	return paragraphs(markdownTable(versionColumns(codeSpan(pair.Old), codeSpan(pair.New)), rows),
		joinPresent(" ", method, markdownLink("Log of the measurement", pair.JobURL)))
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
func SlackMessage(p Publication, news []News) string {
	lines := []string{"*" + p.title(titleName) + "*"}
	for _, item := range news[:min(len(news), maxNews)] {
		line := "• " + slackLink(inertText(item.Title, 2*maxNameRunes), item.URL)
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
		lines = append(lines, "And "+counted(len(news)-maxNews, "other issue")+".")
	}
	if webAddress(p.SiteURL) != "" {
		lines = append(lines, slackLink("Charts and CSV files", p.SiteURL))
	}
	return strings.Join(lines, "\n")
}

func slackLink(label, address string) string {
	if address = webAddress(address); address == "" {
		return label
	}
	return "<" + strings.ReplaceAll(address, "&", "&amp;") + "|" + label + ">"
}
