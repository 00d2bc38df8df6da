package compose

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// The survey follows include and extends ahead of compose-go, which offers no
// way to check a path before it is read and keeps no line numbers.

const maxFiles = 500

// scope is what a file's paths and variables are resolved against.
type scope struct {
	dir       string
	variables map[string]string
	// included is set below an include, and extended in a file that is only extended.
	included, extended bool
}

// document is one YAML document of a file, interpolated.
type document struct {
	file string
	root *yaml.Node
	// data is the document as plain values, with anchors and merges applied.
	data map[string]any
}

func (l *loading) surveyFile(file string, in scope) []byte {
	// The same file can lead elsewhere under another folder or other variables.
	key := fmt.Sprintf("%q %#v", file, in)
	if l.visited[key] {
		return nil
	}
	l.visited[key] = true
	if len(l.visited) > maxFiles {
		l.report(position{file: l.File}, fmt.Sprintf("include and extends lead to too many files: the limit is %d", maxFiles), "look for a cycle")
		return nil
	}
	content, err := yamlfile.Read(file)
	if err != nil {
		l.report(position{file: file}, "cannot be read: "+err.Error(), "")
		return nil
	}
	if file != l.File && !parsesAsSaved(file, content) {
		l.report(position{file: file}, "Compose cannot include or extend a file in this encoding", "save it as UTF-8")
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return content
		} else if err != nil {
			l.problems = append(l.problems, yamlfile.Problems(l.relative(file), content, err)...)
			return nil
		}
		l.surveyDocument(document{file: file, root: root.Content[0]}, in, content)
	}
}

// parsesAsSaved reports whether compose-go, which opens every file but the main
// one itself, will see the same text: it knows UTF-8, and UTF-16 with its mark.
func parsesAsSaved(file string, content []byte) bool {
	saved, _ := os.ReadFile(file) // just read
	return bytes.HasSuffix(saved, content) || bytes.HasPrefix(saved, []byte("\xff\xfe")) || bytes.HasPrefix(saved, []byte("\xfe\xff"))
}

func (l *loading) surveyDocument(doc document, in scope, content []byte) {
	if doc.root.Kind != yaml.MappingNode {
		l.report(position{doc.file, doc.root.Line}, "this is not a Compose file", `begin it with "services:"`)
		return
	}
	if !l.checkGrowth(doc.file, doc.root, in.variables, &l.growth) {
		return
	}
	l.interpolate(doc.file, doc.root, in.variables)
	if err := yamlfile.Check(doc.root); err != nil {
		l.report(position{doc.file, err.Line}, "with its variables, "+err.Cause, err.Remedy)
		return
	}
	if err := doc.root.Decode(&doc.data); err != nil {
		l.problems = append(l.problems, yamlfile.Problems(l.relative(doc.file), content, err)...)
		return
	}
	l.documents = append(l.documents, doc)
	if entries, ok := doc.data["include"].([]any); ok && !in.extended {
		for _, entry := range entries {
			l.surveyInclude(doc, entry, in)
		}
	}
	for _, section := range []string{"services", "jobs"} {
		for name, service := range mappingOf(doc.data[section]) {
			for _, path := range stringsOf(mappingOf(mappingOf(service)["extends"])["file"]) {
				at, _ := doc.locate(section, name, "extends", "file")
				if file, ok := l.admit(at, "the extended file", in.dir, path); ok {
					l.surveyFile(file, scope{dir: filepath.Dir(file), variables: in.variables, extended: true})
				}
			}
		}
	}
}

func (l *loading) surveyInclude(doc document, entry any, in scope) {
	paths, settings := stringsOf(entry), mappingOf(entry)
	if settings != nil {
		paths = stringsOf(settings["path"])
	}
	if len(paths) == 0 {
		return
	}
	at, _ := doc.locate("include", paths[0])
	dirs, envFiles := stringsOf(settings["project_directory"]), stringsOf(settings["env_file"])
	if in.included && len(dirs)+len(envFiles) > 0 {
		l.report(at, "Compose resolves env_file and project_directory of a nested include against the current folder", "move this include to the main file")
		return
	}
	inner := scope{dir: filepath.Dir(absolute(in.dir, paths[0])), variables: in.variables, included: true}
	for _, dir := range dirs {
		inner.dir = absolute(in.dir, dir)
		if !l.confine(at, "project_directory", inner.dir) {
			return
		}
	}
	var files, admitted []string
	for _, path := range paths {
		file, ok := l.admit(at, "the included file", in.dir, path)
		if !ok {
			return
		}
		files = append(files, file)
	}
	for _, path := range envFiles {
		if path == os.DevNull {
			continue
		}
		if file, ok := l.admit(at, "env_file", in.dir, path); ok {
			admitted = append(admitted, file)
		}
	}
	if inner.variables = l.withEnvFiles(in.variables, admitted...); len(envFiles) == 0 {
		inner.variables = l.withDotEnv(in.variables, inner.dir)
	}
	for _, file := range files {
		l.surveyFile(file, inner)
	}
}

// admit returns the path of a file that the project may read.
func (l *loading) admit(at position, what, dir, path string) (string, bool) {
	if strings.Contains(path, "://") || strings.HasPrefix(path, "git@") || strings.HasPrefix(path, "~") {
		l.report(at, what+" is outside the repository", "commit a copy and refer to that")
		return "", false
	}
	file := absolute(dir, path)
	return file, l.confine(at, what, file) && l.mustExist(at, what, file)
}

// interpolate replaces the variables in a tree's values, and notes their use.
func (l *loading) interpolate(file string, node *yaml.Node, variables map[string]string) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			l.interpolate(file, child, variables)
		}
	}
	if node.Kind != yaml.ScalarNode {
		return
	}
	at := position{file, node.Line}
	if node.Tag == "!!binary" {
		// Its text is not what compose-go would interpolate.
		l.report(at, "!!binary values are not supported", "write the value as text")
	}
	for _, name := range References(node.Value) {
		l.mentioned[name] = true
		if secret.Reserved(name) {
			l.warnUnset(at, name)
		}
	}
	value, unset, err := substitute(node.Value, variables)
	if err != nil {
		if !slices.Contains(l.uninterpolated, at) {
			l.report(at, err.Error(), giveVariable+"; write $$ for a plain $")
			l.uninterpolated = append(l.uninterpolated, at)
		}
		return
	}
	for _, name := range unset {
		l.warnUnset(at, name)
	}
	node.Value = value
}

func mappingOf(value any) map[string]any {
	switch value := value.(type) {
	case map[string]any:
		return value
	case map[any]any:
		named := map[string]any{}
		for key, item := range value {
			named[fmt.Sprint(key)] = item
		}
		return named
	}
	return nil
}

// stringsOf reads a value that may be one string or a list of them.
func stringsOf(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		var all []string
		for _, item := range value {
			all = append(all, stringsOf(item)...)
		}
		return all
	}
	return nil
}
