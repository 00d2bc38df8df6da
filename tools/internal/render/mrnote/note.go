// Package mrnote writes the merge-request note.
package mrnote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// Markdown returns the merge-request note in GitLab's Markdown, at most maxBytes
// long. To fit, it shortens and then drops its least important parts; the
// verdict and the links go last. No line starts with a slash, and all users'
// text that Markdown or GitLab could act on is code.
func Markdown(v *artifact.Verdict, maxBytes int) string {
	title := "#### " + severityIcons[wording.SeverityOf(v)] + " " + wording.QuotedHeadline(v, markdown.CodeSpan, markdown.Prose)
	links := noteLinks(v)
	parts := noteParts(v)
	note := assemble(title, parts, links)
	for len(note) > maxBytes && shorten(parts) {
		note = assemble(title, parts, "Shortened to fit; the report has the rest.", links)
	}
	word := wording.OutcomeWords(v.Verdict)
	if !v.Passed {
		word += ", failed"
	}
	for _, candidate := range []string{note, assemble(title, nil, links), assemble(word, nil, links)} {
		if len(candidate) <= maxBytes {
			return candidate
		}
	}
	return word[:max(0, min(len(word), maxBytes))]
}

// The icons are characters, not emoji codes, so that they also show in a job log.
var severityIcons = map[wording.Severity]string{wording.Bad: "🔴", wording.Unsure: "🟡", wording.Good: "🟢"}

// importance orders the parts of a note; the lowest is shortened first.
type importance int

const (
	background importance = iota
	detail
	resultsTable
	caveat
	cause
)

// notePart is a table, a list or a paragraph that can lose lines from its end.
type notePart struct {
	importance importance
	// summary, if set, folds the part under that text.
	summary       string
	before, after string
	lines         []string
	shown         int
}

// The most lines that a part shows, however much room there is.
const (
	maxOpenLines   = 10
	maxFoldedLines = 100
)

func openPart(rank importance, before string, lines []string) notePart {
	return notePart{importance: rank, before: before, lines: lines, shown: min(len(lines), maxOpenLines)}
}

func foldedPart(rank importance, summary, before string, lines []string) notePart {
	return notePart{importance: rank, summary: summary, before: before, lines: lines, shown: min(len(lines), maxFoldedLines)}
}

func (p notePart) markdown() string {
	if p.shown == 0 {
		return ""
	}
	text := p.before + strings.Join(p.lines[:p.shown], "\n") + p.after
	if rest := len(p.lines) - p.shown; rest > 0 {
		text += fmt.Sprintf("\n\n… and %d more in the report.", rest)
	}
	if p.summary != "" {
		text = "<details><summary>" + p.summary + "</summary>\n\n" + text + "\n\n</details>"
	}
	return text
}

// shorten halves the longest of the least important parts, if any is left.
func shorten(parts []notePart) bool {
	var victim *notePart
	for i := range parts {
		p := &parts[i]
		if p.shown > 0 && (victim == nil || cmp.Or(cmp.Compare(p.importance, victim.importance), victim.shown-p.shown) <= 0) {
			victim = p
		}
	}
	if victim != nil {
		victim.shown /= 2
	}
	return victim != nil
}

func assemble(title string, parts []notePart, closing ...string) string {
	blocks := []string{title}
	for _, part := range parts {
		blocks = append(blocks, part.markdown())
	}
	blocks = slices.DeleteFunc(append(blocks, closing...), func(block string) bool { return block == "" })
	return strings.Join(blocks, "\n\n") + "\n"
}

func noteLinks(v *artifact.Verdict) string {
	var links []string
	if address := usertext.WebAddress(v.ReportURL); address != "" {
		links = append(links, "[Performance report]("+address+")")
	}
	if address := usertext.WebAddress(v.DashboardURL); address != "" {
		links = append(links, "[Dashboard]("+address+")")
	}
	if address := usertext.WebAddress(v.JobURL); address != "" {
		links = append(links, "[Job log]("+address+")")
	}
	if v.Commit != "" {
		links = append(links, "Commit "+markdown.CodeSpan(fmt.Sprintf("%.8s", v.Commit)))
	}
	return strings.Join(links, " · ")
}
