package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/metric"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// Each file in testdata/released lists the names of one release, as currentNames
// gave them at its commit. A release adds a file, and none is ever edited.
func TestEveryReleasedNameStillExists(t *testing.T) {
	t.Parallel()
	current := currentNames(t)
	lists, _ := filepath.Glob("testdata/released/*.txt")
	if len(lists) == 0 {
		t.Fatal("testdata/released has no list")
	}
	for _, list := range lists {
		for name := range strings.Lines(repositoryFile(t, "tools/e2e/"+list)) {
			if _, found := slices.BinarySearch(current, strings.TrimSpace(name)); !found {
				t.Errorf("%s has %s, which is gone", list, strings.TrimSpace(name))
			}
		}
	}
	if path := os.Getenv("CPERF_WRITE_RELEASED_NAMES"); path != "" {
		if err := os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func currentNames(t *testing.T) []string {
	t.Helper()
	names := []string{fmt.Sprintf("exit codes gate=%d bad-input=%d not-measured=%d", entry.ExitGate, entry.ExitBadInput, entry.ExitNotMeasured)}
	programs, err := os.ReadDir(filepath.Join(testenv.Root(t), "cmd"))
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range programs {
		names = append(names, commandNames(t, program.Name())...)
	}
	for _, p := range modulePackages(t) {
		if underPath(p.ImportPath, "cmd") {
			names = append(names, fmt.Sprintf("main %s calls %v", p.ImportPath, p.Imports))
		}
	}
	for _, template := range templateNames(t) {
		inputs, jobs := readTemplate(t, template)
		for _, input := range inputs {
			names = append(names, fmt.Sprintf("input %s %s %s", template, input.name, input.Type))
			for _, option := range input.Options {
				names = append(names, fmt.Sprintf("input %s %s=%q", template, input.name, option))
			}
		}
		for job := range jobs {
			if !strings.HasPrefix(job, ".") {
				names = append(names, "job "+template+" "+job)
			}
		}
	}
	for file, record := range map[string]any{
		artifact.ResultsFile: artifact.Results{}, artifact.VerdictFile: artifact.Verdict{}, artifact.BaselineFile: artifact.Baseline{},
		artifact.ReleasesFile: artifact.Releases{}, artifact.HostsFile: artifact.Hosts{}, artifact.SeedFile: artifact.Seeded{},
	} {
		names = append(names, fieldNames("field "+file+" ", reflect.TypeOf(record))...)
	}
	var schema map[string]any
	if err := json.Unmarshal([]byte(repositoryFile(t, "docs/cperf.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, keyNames("key cperf.yml ", schema)...))))
}

var (
	helpFlag     = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--(?:\[no-\])?[\w-]+)`)
	helpVariable = regexp.MustCompile(`\$(CPERF_\w+)`)
)

func commandNames(t *testing.T, program string, subcommand ...string) []string {
	t.Helper()
	help, command := helpOf(t, program, subcommand...), strings.Join(append([]string{"command", program}, subcommand...), " ")
	names := []string{command}
	for _, match := range slices.Concat(helpFlag.FindAllStringSubmatch(help, -1), helpVariable.FindAllStringSubmatch(help, -1)) {
		for _, name := range match[1:] {
			names = append(names, strings.TrimSpace(command+" "+name))
		}
	}
	if _, commands, found := strings.Cut(help, "\nCommands:\n"); found && subcommand == nil {
		for _, match := range subcommandLine.FindAllStringSubmatch(commands, -1) {
			names = append(names, commandNames(t, program, strings.Fields(match[1])...)...)
		}
	}
	return names
}

func fieldNames(prefix string, of reflect.Type) (names []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice || of.Kind() == reflect.Map {
		of = of.Elem()
	}
	if of == reflect.TypeFor[artifact.Policy]() {
		for _, def := range metric.All {
			names = append(names, prefix+"margins."+artifact.MarginField(def))
		}
	}
	if of.Kind() != reflect.Struct {
		return nil
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			names = append(names, fieldNames(prefix, field.Type)...)
		case name != "" && name != "-":
			names = append(append(names, prefix+name), fieldNames(prefix+name+".", field.Type)...)
		}
	}
	return names
}

func keyNames(prefix string, schema any) (names []string) {
	switch schema := schema.(type) {
	case []any:
		for _, choice := range schema {
			names = append(names, keyNames(prefix, choice)...)
		}
	case map[string]any:
		properties, _ := schema["properties"].(map[string]any)
		for key, value := range properties {
			names = append(append(names, prefix+key), keyNames(prefix+key+".", value)...)
		}
		for _, inner := range []string{"additionalProperties", "items", "oneOf", "anyOf"} {
			names = append(names, keyNames(prefix, schema[inner])...)
		}
	}
	return names
}
