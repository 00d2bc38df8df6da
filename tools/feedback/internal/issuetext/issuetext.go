// Package issuetext turns a Slack message into the text of an issue or a comment.
package issuetext

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

const (
	feedbackTitleRunes = 100
	// Slack ends a message at 40,000 characters, and GitLab a comment at a million.
	maxFeedbackRunes = 100_000
	// A code block does not wrap, and a paragraph in Slack is one line.
	feedbackColumns = 100
)

// Message is a message from Slack, as plain text.
type Message struct {
	Author, Text, URL string
	Sent              time.Time
}

// Title is made of the message's first line.
func Title(f Message) string {
	first, _, _ := strings.Cut(strings.TrimSpace(f.Text), "\n")
	return "Feedback: " + cmp.Or(usertext.InertText(first, feedbackTitleRunes), "a message without text")
}

// Description returns the Markdown of a message's issue. It mentions the
// teams, and nobody else. unplanned says that no milestone was found for it.
func Description(f Message, teams []string, unplanned bool) string {
	owners := []string{"Owner:"}
	for _, team := range teams {
		if markdown.Mentionable(team) {
			owners = append(owners, "@"+team)
		}
	}
	blocks := []string{f.quoted("wrote"), strings.Join(owners, " ")}
	if unplanned {
		blocks = append(blocks, "There was no next milestone for this issue to join.")
	}
	return markdown.Paragraphs(append(blocks, "Later replies in the thread are copied here. Nothing is copied back to Slack.")...)
}

// Note returns the comment for a reply.
func Note(f Message) string { return f.quoted("replied") }

func (f Message) quoted(verb string) string {
	source := cmp.Or(markdown.Link("Slack", f.URL), "Slack")
	return markdown.Paragraphs("On "+f.Sent.UTC().Format("2006-01-02 at 15:04")+" UTC, "+markdown.CodeSpan(f.Author)+" "+verb+" in "+source+":", wholeBlock(f.Text))
}

// wholeBlock is codeBlock for a text of which no line is left out. As there,
// the indent keeps a quick action or a marker off the first column.
func wholeBlock(text string) string {
	if strings.TrimSpace(text) == "" {
		return "It has no text."
	}
	if runes := []rune(text); len(runes) > maxFeedbackRunes {
		text = string(runes[:maxFeedbackRunes]) + "\n… the rest is in Slack"
	}
	fence := " " + strings.Repeat("`", max(3, markdown.LongestTickRun(text)+1))
	block := []string{fence}
	for line := range strings.Lines(text) {
		for _, part := range wrappedAtSpaces(usertext.VisibleText(line, maxFeedbackRunes+1), feedbackColumns) {
			block = append(block, " "+part)
		}
	}
	return strings.Join(append(block, fence), "\n")
}

// wrappedAtSpaces never parts a word, so that an address can be copied.
func wrappedAtSpaces(line string, columns int) []string {
	var lines []string
	start, end, width := 0, 0, 0
	for word := range strings.SplitAfterSeq(line, " ") {
		runes := utf8.RuneCountInString(word)
		if width > 0 && width+runes > columns {
			lines, start, width = append(lines, strings.TrimRight(line[start:end], " ")), end, 0
		}
		end, width = end+len(word), width+runes
	}
	return append(lines, line[start:])
}
