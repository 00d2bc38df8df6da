package yamlfile

import (
	"bytes"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	maxBytes     = 4 << 20
	maxDocuments = 100
	maxDepth     = 100
	// The decoder compares each key with every other, and words an error for each equal pair.
	maxKeys    = 5000
	maxRepeats = 100
	// These two count an alias as a copy of its anchor.
	maxValues        = 500_000
	maxExpandedBytes = 16 << 20
)

// LimitError says where a file passes a limit, and what to do about it.
type LimitError struct {
	// Line is 0 where the parser gives none.
	Line          int
	Cause, Remedy string
}

func (e *LimitError) Error() string {
	if e.Line == 0 {
		return e.Cause + "; " + e.Remedy
	}
	return fmt.Sprintf("at line %d, %s; %s", e.Line, e.Cause, e.Remedy)
}

func beyond(line int, cause string, limit int, remedy string) *LimitError {
	return &LimitError{line, fmt.Sprintf(cause, limit), remedy}
}

func tooDeep(line int) *LimitError {
	return beyond(line, "it is nested deeper than the limit of %d levels", maxDepth, "flatten it")
}

// checkText leaves faults of syntax to whoever decodes the text.
func checkText(content []byte) *LimitError {
	var all tally
	parser := yaml.NewDecoder(bytes.NewReader(content))
	for count := 1; ; count++ {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return tooDeep(Problems("", content, err)[0].Line)
		case err != nil:
			return nil
		case count > maxDocuments:
			return beyond(document.Line, "it has more than the limit of %d documents", maxDocuments, "join them")
		}
		if err := all.add(&document, 0, 0); err != nil {
			return err
		}
	}
}

// Check holds a tree to the limits again, after its values have been replaced.
func Check(root *yaml.Node) *LimitError { return new(tally).add(root, 1, 0) }

// tally is what a file has expanded to so far. The limits end the walk, so it
// never takes longer than they allow.
type tally struct {
	values, bytes, repeats int
	// following holds the anchors whose aliases are being expanded.
	following map[*yaml.Node]bool
}

// add counts a node. Within an anchor, aliasLine is where its alias stands.
func (t *tally) add(node *yaml.Node, depth, aliasLine int) *LimitError {
	line := node.Line
	if aliasLine != 0 {
		line = aliasLine
	}
	const shorten = "shorten it, or repeat less through aliases"
	switch t.values, t.bytes = t.values+1, t.bytes+len(node.Value); {
	case t.values > maxValues:
		return beyond(line, "it expands to more than the limit of %d values", maxValues, shorten)
	case t.bytes > maxExpandedBytes:
		return beyond(line, "it expands to more than the limit of %d MiB", maxExpandedBytes>>20, shorten)
	case depth > maxDepth && len(node.Content) > 0:
		return tooDeep(line)
	case node.Kind == yaml.AliasNode:
		return t.follow(node.Alias, depth, line)
	case node.Kind == yaml.MappingNode:
		if err := t.addKeys(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := t.add(child, depth+1, aliasLine); err != nil {
			return err
		}
	}
	return nil
}

// follow passes over an anchor that contains itself, which the decoder refuses by name.
func (t *tally) follow(anchor *yaml.Node, depth, line int) *LimitError {
	if t.following[anchor] {
		return nil
	} else if t.following == nil {
		t.following = map[*yaml.Node]bool{}
	}
	t.following[anchor] = true
	defer delete(t.following, anchor)
	return t.add(anchor, depth, line)
}

func (t *tally) addKeys(mapping *yaml.Node) *LimitError {
	if len(mapping.Content) > 2*maxKeys {
		return beyond(mapping.Line, "a mapping has more than the limit of %d keys", maxKeys, "split it")
	}
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if seen[key.Value] {
			if t.repeats++; t.repeats > maxRepeats {
				return beyond(key.Line, "more than the limit of %d keys are repeated", maxRepeats, "give each key of a mapping once")
			}
		}
		seen[key.Value] = true
	}
	return nil
}
