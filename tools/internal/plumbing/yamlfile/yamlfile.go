// Package yamlfile reads users' YAML files however they were saved, and turns
// the parser's errors into problems with a line and a remedy.
package yamlfile

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// Read is Text for a file that is to be parsed, which it holds to the limits on
// nesting and on what aliases expand to.
func Read(path string) ([]byte, error) {
	content, err := Text(path)
	if err != nil {
		return nil, err
	}
	if err := checkText(content); err != nil {
		return nil, err
	}
	return content, nil
}

// Text returns a file's text as UTF-8. Text that is not Unicode is taken for
// Windows-1252, since the parser refuses a stray byte even in a comment.
func Text(path string) ([]byte, error) {
	content, err := textfile.Read(path, maxBytes)
	return textfile.OrWindows1252(content), err
}

var (
	located = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// yaml.v3 counts lines from 0 in the errors of its parser, and from 1 in its scanner's.
	countedFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	unknownAnchor   = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// Problems describes an error from parsing or decoding content.
func Problems(file string, content []byte, err error) cli.Problems {
	messages := []string{err.Error()}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = several.Errors
	}
	var problems cli.Problems
	for _, message := range messages {
		match := located.FindStringSubmatch(message)
		line, _ := strconv.Atoi(match[1]) // 0 where the parser gives none
		problem := cli.Problem{File: file, Line: line, Cause: "not valid YAML: " + match[2], Remedy: "check the indentation, quotes and brackets from this line on"}
		switch anchor := unknownAnchor.FindStringSubmatch(match[2]); {
		case anchor != nil:
			before, _, _ := bytes.Cut(content, []byte("*"+anchor[1]))
			problem.Line, problem.Remedy = 1+bytes.Count(before, []byte("\n")), "define the anchor first, or quote the value"
		case countedFromZero.MatchString(match[2]):
			problem.Line++
		case strings.Contains(match[2], "excessive aliasing"):
			problem.Cause, problem.Remedy = "more than the limit of 99% of its values come from aliases", "repeat less through aliases"
		case strings.Contains(match[2], "already defined"):
			problem.Remedy = "keep one of the two"
		case strings.Contains(match[2], "tab character"), strings.Contains(match[2], "cannot start any token"):
			problem.Line = max(line, 1) // the parser omits the first line's number
			problem.Remedy = "indent with spaces, not tabs, and quote a value that begins with @, % or `"
		}
		problems = append(problems, problem)
	}
	return problems
}

// Entry is one key of a mapping, with its value.
type Entry struct{ Key, Value *yaml.Node }

// Entries returns a mapping's own entries and then those that it merges in with
// "<<" and does not override. Aliases are followed. Decode the document first:
// that refuses an anchor that contains itself.
func Entries(node *yaml.Node) []Entry {
	if node = Target(node); node.Kind != yaml.MappingNode {
		return nil
	}
	var entries, merged []Entry
	seen := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], Target(node.Content[i+1])
		switch {
		case key.Tag != "!!merge":
			entries, seen[key.Value] = append(entries, Entry{key, value}), true
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, Entries(item)...)
			}
		default:
			merged = append(merged, Entries(value)...)
		}
	}
	for _, entry := range merged {
		if !seen[entry.Key.Value] {
			entries, seen[entry.Key.Value] = append(entries, entry), true
		}
	}
	return entries
}

// Target returns the node that an alias stands for, or the node itself.
func Target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
