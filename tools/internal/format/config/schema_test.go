package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/cperf.schema.json")

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	path := filepath.Join(testenv.Root(t), "docs", "cperf.schema.json")
	if *update {
		if err := os.WriteFile(path, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if committed, err := os.ReadFile(path); err != nil || !bytes.Equal(committed, Schema()) {
		t.Errorf("%s is out of date (%v); run go test ./tools/internal/format/config -run Schema -update", path, err)
	}
}

// schemaChecker returns a function that checks YAML as an editor would.
func schemaChecker(t *testing.T) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("cperf.schema.json", document) != nil {
		t.Fatal("the schema is not JSON: ", err)
	}
	schema := compiler.MustCompile("cperf.schema.json")
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return schema.Validate(value)
	}
}

// schemaKeys returns the dotted path of every key in the schema. "a" stands for any name.
func schemaKeys(t *testing.T) (paths []string) {
	t.Helper()
	type node struct {
		Properties map[string]node
		Additional json.RawMessage `json:"additionalProperties"`
		AnyOf      []node
	}
	var walk func(n node, prefix string)
	walk = func(n node, prefix string) {
		var named node
		if json.Unmarshal(n.Additional, &named) == nil {
			n.Properties = map[string]node{"a": named}
		}
		for name, child := range n.Properties {
			paths = append(paths, prefix+name)
			walk(child, prefix+name+".")
		}
		for _, choice := range n.AnyOf {
			walk(choice, prefix)
		}
	}
	var root node
	if err := json.Unmarshal(Schema(), &root); err != nil {
		t.Fatal(err)
	}
	walk(root, "")
	return paths
}

// The reader's keys are taken from its source: each mapping's literal, less what it copies in.
func TestTheSchemaHasEveryKeyOfTheReader(t *testing.T) {
	siblings := map[string][]string{}
	for _, path := range schemaKeys(t) {
		i := strings.LastIndex(path, ".") + 1
		siblings[path[:i]] = append(siblings[path[:i]], path[i:])
	}
	source, err := parser.ParseFile(token.NewFileSet(), "keys.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var literals int
	for node := range ast.Preorder(source) {
		literal, ok := node.(*ast.CompositeLit)
		if !ok || fmt.Sprint(literal.Type) != "keys" {
			continue
		}
		literals++
		var names []string
		for _, element := range literal.Elts {
			names = append(names, strings.Trim(element.(*ast.KeyValueExpr).Key.(*ast.BasicLit).Value, `"`))
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(siblings)), func(known []string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
		}) {
			t.Errorf("no mapping of the schema has all of %q", names)
		}
	}
	if literals == 0 {
		t.Error("keys.go has no literal of the type keys")
	}
	top := slices.DeleteFunc(slices.Sorted(slices.Values(siblings["tests.a."])), func(name string) bool { return !slices.Contains(siblings[""], name) })
	if diff := cmp.Diff(slices.Sorted(maps.Keys(new(Settings).keys())), top); diff != "" {
		t.Errorf("the settings of a test and of the file:\n%s", diff)
	}
}

var sampleValues = []string{
	"", `""`, `" "`, "word", "A_1", "1A", "A=b", "/path", "true", "false", "no", "sometimes",
	"0", "1", "-1", "0.5", "1.5", "60", "199", "200", "599", "600", "65535", "65536",
	"0s", "0.0ms", "250us", "5ms", "90s", "1m30s", "2 m", "500m", "1.5h", "-1s", "1d",
	"256MiB", "1.5 GiB", "300mb", "64Mi", "256M", "0MB", "0%", "0.5%", "5 %", "100%", "101%", "0.5 points", "1pp", "101 points",
	"never", "test", "round", "together", "alternate", "in-turn", "http", "https", "lower", "higher",
	"med", "avg", "min", "max", "count", "rate", "value", "p90", `"p(99.9)"`, "p999",
	"[]", "[a, b]", "[a b]", "[[a]]", "{}", "{A: 1}", "{A: }", "{a b: {}}", "{x-a: 1}", `{"m{tag:x}": {}}`, "{command: x}",
}

func TestTheSchemaAndTheReaderAgreeOnEveryKey(t *testing.T) {
	check := schemaChecker(t)
	for _, path := range schemaKeys(t) {
		accepted := 0
		for _, text := range sampleValues {
			for i, name := range slices.Backward(strings.Split(path, ".")) {
				if i == 1 && strings.HasPrefix(path, "seed.") && name != "command" {
					text += ", command: x"
				}
				text = "{" + name + ": " + text + " }"
			}
			_, problems := Parse("cperf.yml", []byte(text))
			if err := check(text); (err == nil) != (len(problems) == 0) {
				t.Errorf("%s: the reader says %v, and the schema %v", text, problems, err)
			} else if err == nil {
				accepted++
			}
		}
		if accepted == 0 {
			t.Errorf("no value is accepted for %s", path)
		}
	}
	if check("budgte: 1m") == nil {
		t.Error("the schema accepts an unknown key")
	}
}

func TestTheSchemaAcceptsTheExamples(t *testing.T) {
	check := schemaChecker(t)
	files, _ := filepath.Glob(filepath.Join(testenv.Root(t), "examples", "*", "*", "cperf.yml"))
	if err := check(everyKey); err != nil || len(files) == 0 {
		t.Fatalf("%d examples; %v", len(files), err)
	}
	for _, file := range files {
		if content, err := os.ReadFile(file); err != nil {
			t.Error(err)
		} else if err := check(string(content)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
