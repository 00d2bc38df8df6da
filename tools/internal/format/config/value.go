package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// decoder collects a file's problems, where yaml.v3's own would lack remedies.
type decoder struct {
	file     *File
	problems cli.Problems
}

func (d *decoder) sorted() cli.Problems {
	slices.SortStableFunc(d.problems, func(a, b cli.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return d.problems
}

// value is one node of the file. A method that cannot read it as the wanted
// type reports a problem and returns the zero value.
type value struct {
	*decoder
	node *yaml.Node
	// name is the node's own key, and key the dotted path to it.
	name, key string
	line      int
}

// keys holds the reader of each key of a mapping.
type keys map[string]func(value)

func (v value) report(cause, remedy string) {
	v.problems = append(v.problems, cli.Problem{File: v.file.path, Line: v.line, Cause: cause, Remedy: remedy})
}

func (v value) fail(predicate, remedy string) {
	v.report(cmp.Or(v.key, "the file")+" "+predicate, remedy)
}

func (v value) null() bool      { return v.node.Tag == "!!null" }
func (v value) isMapping() bool { return v.node.Kind == yaml.MappingNode }

func (v value) entries() []value {
	if !v.isMapping() && !v.null() {
		v.fail("is not a mapping", `write "key: value" lines, with a space after the colon`)
	}
	var entries []value
	for _, entry := range yamlfile.Entries(v.node) {
		name := yamlfile.Target(entry.Key).Value
		key := strings.TrimPrefix(v.key+"."+name, ".")
		v.file.lines[key] = entry.Key.Line
		entries = append(entries, value{v.decoder, entry.Value, name, key, entry.Key.Line})
	}
	return entries
}

func (v value) fields(known keys) {
	for _, entry := range v.entries() {
		if read, ok := known[entry.name]; ok {
			read(entry)
		} else if v.key != "" || !strings.HasPrefix(entry.name, "x-") { // x- keys hold anchors
			entry.report(fmt.Sprintf("unknown key %q", entry.key), spelling.Remedy(entry.name, slices.Collect(maps.Keys(known))))
		}
	}
}

// items reads a list, or one value as a list of one.
func (v value) items() []value {
	nodes := v.node.Content
	if v.node.Kind != yaml.SequenceNode && !v.null() {
		nodes = []*yaml.Node{v.node}
	}
	var items []value
	for _, node := range nodes {
		item := value{v.decoder, yamlfile.Target(node), v.name, v.key, node.Line}
		v.file.lines[v.key+"."+item.node.Value] = item.line
		items = append(items, item)
	}
	return items
}

// literal returns a scalar as it was written, so that 1.10 stays 1.10.
func (v value) literal() (string, bool) {
	if v.node.Kind != yaml.ScalarNode {
		v.fail("is a list or a mapping where one value belongs", `put quotes around a text that holds ": " or begins with [ or {`)
		return "", false
	}
	if strings.ContainsRune(v.node.Value, 0) {
		v.fail("holds a NUL character", "remove it")
		return "", false
	}
	for _, name := range compose.References(v.node.Value) {
		if secret.Reserved(name) {
			v.fail("uses "+name+", a token of cperf or GitLab that tests never get", "give the tests a token of their own, under secrets")
			return "", false
		}
	}
	return v.node.Value, true
}

func (v value) text() string {
	text, ok := v.literal()
	if ok && (v.null() || strings.TrimSpace(text) == "") {
		v.fail("is empty", "give it a value, or remove it")
		return ""
	}
	return text
}

func texts(items []value) []string {
	var all []string
	for _, item := range items {
		if text := item.text(); text != "" {
			all = append(all, text)
		}
	}
	return all
}

// parsed reads a value with a parser whose error says what to write instead.
func parsed[T any](v value, parse func(string) (T, error)) (result T) {
	text := strings.TrimSpace(v.text())
	if text == "" {
		return result
	}
	result, err := parse(text)
	if err != nil {
		v.fail(fmt.Sprintf("cannot be %q", text), err.Error())
	}
	return result
}

func (v value) oneOf(choices ...string) string {
	return parsed(v, func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", errors.New(spelling.Remedy(text, choices))
		}
		return text, nil
	})
}

func (v value) urlPath(example string) string {
	path := v.text()
	if path != "" && !strings.HasPrefix(path, "/") {
		v.fail("does not begin with /", "give a path such as "+example)
	}
	return path
}

func (v value) boolean() bool {
	return parsed(v, func(string) (yes bool, err error) {
		if v.node.Decode(&yes) != nil {
			return false, errors.New("write true or false")
		}
		return yes, nil
	})
}

func (v value) integer(low, high int) int {
	return parsed(v, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("write a whole number from %d to %d", low, high)
		}
		return n, nil
	})
}

func (v value) duration() time.Duration { return parsed(v, parsePositiveDuration) }

// command reads a list of arguments, or a line for the shell. In the latter $
// is doubled, so that the shell expands variables and their values stay data.
func (v value) command() []string {
	if v.node.Kind != yaml.SequenceNode {
		return []string{"sh", "-c", strings.ReplaceAll(v.text(), "$", "$$")}
	}
	var args []string
	for _, item := range v.items() {
		arg, _ := item.literal()
		args = append(args, arg)
	}
	if len(args) == 0 || v.node.Content[0].Kind == yaml.ScalarNode && v.node.Content[0].Value == "" {
		v.fail("names no program", "list the program and then its arguments")
	}
	return args
}

func (v value) variables() map[string]string {
	variables := map[string]string{}
	for _, entry := range v.entries() {
		if cause, remedy := NameFault(entry.name); cause != "" {
			entry.report(cause, remedy)
		} else if entry.null() {
			entry.fail("has no value", `write "" for an empty one; to read it from the job, list it under pass_variables`)
		} else if text, ok := entry.literal(); ok {
			variables[entry.name] = text
		}
	}
	return variables
}

func (v value) variableNames() []string {
	var names []string
	for _, item := range v.items() {
		name := item.text()
		if cause, remedy := NameFault(name); cause == "" {
			names = append(names, name)
		} else if name != "" {
			item.report(cause, remedy)
		}
	}
	return names
}
