package compose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

const giveVariable = "give it with --set or --secret, or under variables, pass_variables or secrets in cperf.yml"

// position is a line of a file; line 0 is the file as a whole.
type position struct {
	file string
	line int
}

// locate returns the place in the project's files that is nearest to a path of
// keys. In a list, a step is an index or a part of the wanted item's text.
func (l *loading) locate(path ...string) position {
	best, deepest := position{file: l.File}, 0
	for _, doc := range l.documents {
		if at, depth := doc.locate(path...); depth > deepest {
			best, deepest = at, depth
		}
	}
	return best
}

func (d document) locate(path ...string) (at position, depth int) {
	at, node := position{file: d.file}, d.root
	for _, step := range path {
		line, next := descend(node, step)
		if next == nil {
			break
		}
		at.line, node = line, next
		depth++
	}
	return at, depth
}

func descend(node *yaml.Node, step string) (line int, next *yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		for _, entry := range yamlfile.Entries(node) {
			if entry.Key.Value == step {
				return entry.Key.Line, entry.Value
			}
		}
		return 0, nil
	}
	index, err := strconv.Atoi(step)
	if err != nil {
		index = slices.IndexFunc(node.Content, func(item *yaml.Node) bool { return hasText(item, step, holdsField) })
	}
	if index < 0 {
		index = slices.IndexFunc(node.Content, func(item *yaml.Node) bool { return hasText(item, step, strings.Contains) })
	}
	if index < 0 || index >= len(node.Content) {
		return 0, nil
	}
	return node.Content[index].Line, yamlfile.Target(node.Content[index])
}

// holdsField tells "./a:/data" from "./b:/data/more" when looking for /data.
func holdsField(value, text string) bool { return slices.Contains(strings.Split(value, ":"), text) }

func hasText(node *yaml.Node, text string, matches func(value, text string) bool) bool {
	node = yamlfile.Target(node)
	return matches(node.Value, text) ||
		slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return hasText(child, text, matches) })
}

func (l *loading) report(at position, cause, remedy string) {
	if name, ok := l.blanks[at]; ok && !secret.Reserved(name) {
		remedy = name + " is not set: " + giveVariable
	}
	problem := cli.Problem{File: l.relative(at.file), Line: at.line, Cause: cause, Remedy: remedy}
	if !slices.Contains(l.problems, problem) {
		l.problems = append(l.problems, problem)
	}
}

func (l *loading) warn(at position, cause, remedy string) {
	warning := cli.Problem{File: l.relative(at.file), Line: at.line, Cause: cause, Remedy: remedy}.String()
	if !slices.Contains(l.warnings, warning) {
		l.warnings = append(l.warnings, warning)
	}
}

func (l *loading) warnUnset(at position, name string) {
	l.blanks[at] = name
	if secret.Reserved(name) {
		l.warn(at, fmt.Sprintf("%s is a token of cperf or GitLab, which a Compose file never gets", name), "pass a token of its own with --secret")
	} else {
		l.warn(at, fmt.Sprintf("the variable %s is not set", name), giveVariable)
	}
}

func (l *loading) sortedProblems() cli.Problems {
	slices.SortFunc(l.problems, func(a, b cli.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cause, b.Cause))
	})
	return l.problems
}

// relative names a path from the root, where it is below it.
func (l *loading) relative(path string) string {
	if rel, err := filepath.Rel(l.Root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
