// Package bisecttext words the answer of a bisection, for a terminal, an issue and a merge request.
package bisecttext

import (
	"fmt"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/render/markdown"
	"gitlab.com/cperf/cperf/tools/internal/render/usertext"
	"gitlab.com/cperf/cperf/tools/internal/render/wording"
)

// style quotes users' names, and sentences that may hold some.
type style struct{ name, sentence usertext.Quoter }

var (
	plain      = style{usertext.Bare, usertext.Sentence}
	inMarkdown = style{markdown.CodeSpan, markdown.Prose}
)

// Plain returns the lines for a terminal.
func Plain(b *artifact.Bisection) []string {
	lines := []string{plain.headline(b)}
	for _, step := range b.Steps {
		lines = append(lines, "  "+strings.Join(plain.step(step), "\n    "))
	}
	return append(lines, plain.remarks(b)...)
}

// IssueNote returns the comment for an issue. mergeRequests holds their addresses, by commit.
func IssueNote(b *artifact.Bisection, mergeRequests map[string]string, jobURL string) string {
	blocks := []string{"**" + inMarkdown.headline(b) + "**"}
	for _, step := range b.Steps {
		lines := inMarkdown.step(step)
		if link := markdown.Link("this merge request", mergeRequests[step.To]); link != "" {
			lines = append(lines, "It came in with "+link+".")
		}
		blocks = append(blocks, withList(lines))
	}
	return markdown.Paragraphs(slices.Concat(blocks, inMarkdown.remarks(b), []string{footer("To have it bisected again, delete this comment.", jobURL)})...)
}

// MergeRequestNote returns the note for the merge request that brought a confirmed step in.
func MergeRequestNote(b *artifact.Bisection, step artifact.BisectStep, issueURL string) string {
	return markdown.Paragraphs(
		"**A bisection traced a slowdown of "+markdown.CodeSpan(b.Component)+" to this merge request.**", withList(inMarkdown.step(step)),
		markdown.Link("The issue", issueURL)+" has the rest. If the change is accepted, close that.")
}

// FailureNote returns the comment for an issue that could not be bisected. final is false if the next job tries again.
func FailureNote(cause error, final bool, jobURL string) string {
	next := "The next job tries again."
	if final {
		next = "To have it tried again, delete this comment."
	}
	fence, lines := markdown.CodeBlock(cause.Error())
	return markdown.Paragraphs("**This could not be bisected.**", strings.Join(slices.Concat([]string{fence}, lines, []string{fence}), "\n"), footer(next, jobURL))
}

func footer(text, jobURL string) string {
	return wording.JoinPresent(" ", text, markdown.Link("Log of the bisection", jobURL))
}

func withList(lines []string) string { return strings.Join(lines, "\n- ") }

func (s style) headline(b *artifact.Bisection) string {
	if b.Ends == nil {
		return fmt.Sprintf("The ends do not differ: %.8s was not shown to be slower than %.8s.", b.Bad, b.Good)
	}
	change := wording.ChangeOf(*b.Ends)
	what := "The " + change.Phrase(s.name) + change.Where(s.name, true)
	switch b.Outcome {
	case artifact.BisectCulprit:
		return fmt.Sprintf("%s was traced to %.8s.", what, b.Culprit)
	case artifact.BisectSeveral:
		return fmt.Sprintf("%s came in %d separate parts.", what, len(b.Steps))
	case artifact.BisectGradual:
		return what + " came gradually, so no single commit is the cause."
	}
	return what + " could not be traced to one commit."
}

// step returns a sentence, and then the details.
func (s style) step(step artifact.BisectStep) []string {
	change := wording.ChangeOf(step.Finding)
	size := change.Phrase(s.name) + change.Where(s.name, true)
	if interval := change.Interval(); interval != wording.NoFigure {
		size += " (" + interval + ")"
	}
	lines := []string{fmt.Sprintf("The %s in %.8s..%.8s: %s.", wording.Counted(step.Commits, "commit"), step.From, step.To, size)}
	switch {
	case step.Confirmed:
		lines = []string{fmt.Sprintf("Commit %.8s, %s by %s, against its parent: %s.", step.To, s.name(step.Subject), s.name(step.Author), size)}
	case step.Diverged:
		lines = []string{
			fmt.Sprintf("Commit %.8s against %.8s, which is on another branch: %s.", step.To, step.From, size),
			"That branch may hold a gain that was never merged.",
		}
	case step.Gradual:
		lines = append(lines, "Each part of the range holds some of it, and no step stands out.")
	case len(step.Skipped) == 0:
		lines = append(lines, "No step in it could be confirmed. A larger budget or a quieter machine may show one.")
	}
	if n := len(step.Skipped); n > 0 {
		lines = append(lines, wording.Counted(n, "commit")+" in between could not be measured; "+s.name(artifact.BisectFile)+" says why.")
	}
	found := &artifact.Verdict{Causes: step.Causes, Notices: step.Notices}
	lines = append(lines, wording.Explanation(found, artifact.TestVerdict{Name: step.Finding.Test}, s.name)...)
	if step.Merge {
		lines = append(lines, "It is a merge. To look inside: "+s.name(fmt.Sprintf("cperf bisect --good %.8s --bad %.8s^2", step.From, step.To)))
	}
	return lines
}

func (s style) remarks(b *artifact.Bisection) (lines []string) {
	if b.Outcome == artifact.BisectNoDifference {
		lines = append(lines, "Their comparison: "+wording.FullStop(s.sentence(b.Reason)),
			"If a slowdown is real, look outside these commits: at a base image, a dependency, the data or the machine.")
	}
	for _, f := range b.Untraced {
		change := wording.ChangeOf(f)
		lines = append(lines, "Not traced: "+change.Phrase(s.name)+change.Where(s.name, true)+". "+s.name("--test")+" selects a test.")
	}
	for _, warning := range b.Warnings {
		lines = append(lines, "Warning: "+wording.FullStop(s.sentence(warning)))
	}
	return lines
}
