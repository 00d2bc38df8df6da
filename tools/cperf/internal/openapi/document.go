// Package openapi finds the requests that an OpenAPI 3 or Swagger 2 document lets
// a load test send with no further knowledge. It reads only what that takes, so a
// fault elsewhere in the document does no harm, and it never follows a reference
// to the network or out of the repository.
package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// maxHops ends a chain of references, or of nested schemas, that leads back to itself.
const maxHops = 16

// library holds the files that references have led to. One that cannot be read is nil.
type library struct {
	root  string
	files map[string]any
}

// node is a value of a document, or nothing. Its methods follow references.
type node struct {
	*library
	file  string
	value any
}

// parse keeps each scalar as it was written, so that 1.10 stays 1.10.
func parse(path, shown string) (value any, problems cli.Problems) {
	content, err := yamlfile.Read(path)
	if err != nil {
		return nil, cli.Problems{{File: shown, Cause: "cannot be read: " + err.Error()}}
	}
	// Not all JSON is YAML to yaml.v3: it refuses surrogate pairs.
	if json.Valid(content) {
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.UseNumber()
		err = decoder.Decode(&value)
	} else {
		var document yaml.Node
		if err = yaml.Unmarshal(content, &document); err == nil {
			keepText(&document)
			err = document.Decode(&value)
		}
	}
	if err != nil {
		return nil, yamlfile.Problems(shown, content, err)
	}
	return value, nil
}

func keepText(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Tag != "!!merge" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepText(child)
	}
}

func (n node) with(value any) node { return node{n.library, n.file, value} }

func (n node) mapping() map[string]any {
	mapping, _ := n.value.(map[string]any)
	return mapping
}

func (n node) get(keys ...string) node {
	for _, key := range keys {
		n = n.with(n.mapping()[key]).resolved()
	}
	return n
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	items := make([]node, len(list))
	for i, item := range list {
		items[i] = n.with(item).resolved()
	}
	return items
}

// text returns a scalar, or "" for anything else.
func (n node) text() string {
	switch n.value.(type) {
	case string, bool, json.Number:
		return fmt.Sprint(n.value)
	}
	return ""
}

func (n node) isTrue() bool { return strings.EqualFold(n.text(), "true") }

func (n node) resolved() node {
	for range maxHops {
		reference, ok := n.mapping()["$ref"].(string)
		if !ok {
			return n
		}
		n = n.follow(reference)
	}
	return n.with(nil)
}

func (n node) follow(reference string) node {
	address, err := url.Parse(reference)
	if err != nil || address.Scheme != "" || address.Host != "" {
		return n.with(nil)
	}
	if address.Path != "" {
		n.file = filepath.Join(filepath.Dir(n.file), address.Path)
	}
	value, read := n.files[n.file]
	if !read && compose.Inside(n.root, n.file) {
		value, _ = parse(n.file, "") // what needs it is left out, and listed
		n.files[n.file] = value
	}
	for _, step := range strings.Split(address.Fragment, "/")[1:] {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			value = n.with(value).mapping()[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return n.with(value)
}
