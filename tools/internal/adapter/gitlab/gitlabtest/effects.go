package gitlabtest

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	// Any word counts as a command, as GitLab's list of them keeps growing.
	quickAction = regexp.MustCompile(`^/[A-Za-z_]+(\s|$)`)
	fenceLine   = regexp.MustCompile("^ {0,3}(`{3,}[^`]*|~{3,}.*)$")
	unscanned   = regexp.MustCompile(`<!--.*?-->|<code>.*?</code>|\[[^\]]*\]\([^)\s]*\)`)
	reference   = regexp.MustCompile(`(?:^|\W)(@\w[\w.-]*|[#!]\d+\b)`)
)

// Effects returns all that the texts sent so far have set off, in order: quick
// actions ("/merge"), mentions ("@all") and cross-references ("#1", "!2").
func (s *Server) Effects() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.effects)
}

// interpret records a text's effects and returns what GitLab would store of it.
func (s *Server) interpret(text string) string {
	var kept []string
	var fence string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			if fenceLine.MatchString(line) && strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case fenceLine.MatchString(line):
			fence = trimmed[:leadingRun(trimmed)]
		case quickAction.MatchString(line):
			s.effects = append(s.effects, strings.ToLower(strings.Fields(line)[0]))
			continue
		default:
			s.effects = append(s.effects, references(line)...)
		}
		kept = append(kept, line)
	}
	return strings.TrimRight(strings.Join(kept, "\n"), " \t\n")
}

func references(line string) []string {
	// A table is cut into cells before code spans are looked for.
	cells := []string{line}
	if strings.HasPrefix(line, "|") {
		cells = strings.Split(strings.ReplaceAll(line, `\|`, " "), "|")
	}
	var found []string
	for _, cell := range cells {
		// References are sought in the rendered text, so an entity hides none.
		text := html.UnescapeString(unscanned.ReplaceAllString(withoutCode(cell), " "))
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	return found
}

// withoutCode blanks code spans and characters escaped by a backslash.
func withoutCode(text string) string {
	var plain strings.Builder
	for text != "" {
		switch {
		case text[0] == '\\' && len(text) > 1:
			plain.WriteByte(' ')
			text = text[2:]
		case text[0] == '`':
			plain.WriteByte(' ')
			text = afterCodeSpan(text)
		default:
			plain.WriteByte(text[0])
			text = text[1:]
		}
	}
	return plain.String()
}

// afterCodeSpan skips the span that text begins with, or only its opening
// backticks if no run of the same length closes it.
func afterCodeSpan(text string) string {
	opening := leadingRun(text)
	for rest := text[opening:]; rest != ""; {
		run := leadingRun(rest)
		if rest[0] == '`' && run == opening {
			return rest[run:]
		}
		rest = rest[run:]
	}
	return text[opening:]
}

// leadingRun counts how often a text's first byte repeats at its start.
func leadingRun(text string) int {
	n := 1
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}
