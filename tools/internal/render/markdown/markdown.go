// Package markdown writes GitLab's Markdown so that users' text cannot mention, link or run a quick action.
package markdown

import (
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
)

// GitLab finds mentions, references and emoji after it has parsed the Markdown,
// in everything but code. Backslashes and entities do not stop that, so users'
// text goes into code spans. It finds quick actions before parsing, by a slash
// at the start of a line, so users' text never starts one.

// CodeSpan is the quoter for Markdown.
func CodeSpan(name string) string { return span(usertext.Bare(name)) }

func span(line string) string {
	if line == "" {
		return "` `"
	}
	if !strings.Contains(line, "`") {
		return "`" + line + "`"
	}
	ticks := strings.Repeat("`", LongestTickRun(line)+1)
	return ticks + " " + line + " " + ticks
}

func LongestTickRun(text string) int {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

var (
	// inertWord is a word, a figure or a comparison sign, with a sentence's punctuation.
	inertWord = regexp.MustCompile(`^\(?(?:\pL+\d{0,3}(?:['-]\pL+)*|[+-]?\d+(?:\.\d+)?(?:%|/s|[a-z]{1,2})?|[<>]=?|-)\)?[.,;:]?$`)
	// commitLike is what GitLab would link to a commit.
	commitLike = regexp.MustCompile(`[[:xdigit:]]{7}`)
)

// Prose renders a sentence that may hold users' text. Words that mean nothing
// to Markdown or GitLab stay as they are; runs of all others become code. The
// result must not start a line or a list item, where "1." or ">" opens a block.
func Prose(text string) string {
	var out, active []string
	flush := func() {
		if len(active) > 0 {
			out, active = append(out, span(strings.Join(active, " "))), nil
		}
	}
	for _, word := range strings.Fields(usertext.SingleLine(text, usertext.MaxSentenceRunes)) {
		if !inertWord.MatchString(word) || commitLike.MatchString(word) {
			active = append(active, word)
			continue
		}
		flush()
		out = append(out, word)
	}
	flush()
	return strings.Join(out, " ")
}

// Parsers disagree on whether `\\|` ends a cell, so a word joiner parts the two.
var cellEscaper = strings.NewReplacer(`\|`, "\\\u2060\\|", "|", `\|`)

// Row joins cells that are already Markdown.
func Row(cells ...string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + cellEscaper.Replace(cell) + " ")
	}
	return row.String() + "|"
}

func Header(columns ...string) string {
	return Row(columns...) + "\n" + strings.Repeat("|---", len(columns)) + "|\n"
}

// CodeBlock returns a fence that no line can close, and the lines. All are
// indented by one space, which keeps a slash off the first column and which
// Markdown takes away again.
func CodeBlock(reason string) (fence string, lines []string) {
	lines = usertext.ReasonLines(reason)
	ticks := 3
	for i, line := range lines {
		ticks = max(ticks, LongestTickRun(line)+1)
		lines[i] = " " + line
	}
	return " " + strings.Repeat("`", ticks), lines
}

// Paragraphs joins the blocks that are not empty.
func Paragraphs(blocks ...string) string {
	var out strings.Builder
	for _, block := range blocks {
		if block != "" {
			out.WriteString("\n" + strings.TrimRight(block, "\n") + "\n")
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}

// Table is empty without rows.
func Table(columns []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(Header(columns...))
	for _, row := range rows {
		out.WriteString(Row(row...) + "\n")
	}
	return out.String()
}

// Link is empty for anything but a web address. The label must be cperf's own text.
func Link(label, address string) string {
	if address = usertext.WebAddress(address); address == "" {
		return ""
	}
	return "[" + label + "](" + address + ")"
}
