package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"gitlab.com/cperf/cperf/tools/entry"
)

// Completions returns what the last of a command line's words could become. The
// words follow the program's name, and the last may be empty. No answer means
// that the shell should offer files.
func (c Command) Completions(flags any, words []string) ([]string, error) {
	parser, err := c.parser(entry.Process{Stdout: io.Discard, Stderr: io.Discard}, flags, func(int) {})
	if err != nil || len(words) == 0 {
		return nil, err
	}
	node, last := parser.Model.Node, words[len(words)-1]
	var awaiting *kong.Flag
	positionals := 0
	for _, word := range words[:len(words)-1] {
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=": // bash splits --flag=value in three
		case awaiting != nil:
			awaiting = nil
		case strings.HasPrefix(word, "-"):
			awaiting = flagTakingValue(node, word)
		case child >= 0:
			node = node.Children[child]
		default:
			positionals++
		}
	}
	candidates := offers(node, awaiting, positionals, last)
	return slices.DeleteFunc(candidates, func(s string) bool { return s == "" || !strings.HasPrefix(s, last) }), nil
}

func offers(node *kong.Node, awaiting *kong.Flag, positionals int, last string) (candidates []string) {
	switch {
	case awaiting != nil:
		return choices(awaiting.Value)
	case strings.HasPrefix(last, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			candidates = append(candidates, "--"+flag.Name)
		}
	case positionals < len(node.Positional):
		return choices(node.Positional[positionals])
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				candidates = append(candidates, child.Name)
			}
		}
	}
	return candidates
}

func flagTakingValue(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(false)...) {
		if word == "--"+flag.Name && !flag.IsBool() {
			return flag
		}
	}
	return nil
}

// choices come from a value's enum, or from a placeholder such as full|short.
func choices(value *kong.Value) []string {
	if strings.Contains(value.Tag.PlaceHolder, "|") {
		return strings.Split(value.Tag.PlaceHolder, "|")
	}
	return value.EnumSlice()
}
