package e2e_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

type templateInput struct {
	name        string
	Type        string
	Description string
	Default     yaml.Node
	Options     []string
}

// readTemplate returns a template's inputs, in order, and its jobs.
func readTemplate(t *testing.T, name string) (inputs []templateInput, jobs map[string]any) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "templates", name+".yml"))
	if err != nil {
		t.Fatal(err)
	}
	var header struct{ Spec struct{ Inputs yaml.Node } }
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for _, document := range []any{&header, &jobs} {
		if err := decoder.Decode(document); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	if err := decoder.Decode(new(any)); !errors.Is(err, io.EOF) {
		t.Fatalf("%s has more than a header and jobs", name)
	}
	pairs := header.Spec.Inputs.Content
	for i := 0; i < len(pairs); i += 2 {
		input := templateInput{name: pairs[i].Value}
		if err := pairs[i+1].Decode(&input); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, jobs
}

func templateNames(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Root(t), "templates", "*.yml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no templates: %v", err)
	}
	for i, file := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(file), ".yml")
	}
	return paths
}

func TestTemplateInputsAreTypedDescribedAndUsed(t *testing.T) {
	t.Parallel()
	for _, name := range templateNames(t) {
		inputs, jobs := readTemplate(t, name)
		if len(inputs) > 20 {
			t.Errorf("%s has %d inputs; GitLab takes 20", name, len(inputs))
		}
		for _, input := range inputs {
			if input.Type == "" || input.Description == "" || !strings.Contains(fmt.Sprint(jobs), "$[[ inputs."+input.name+" ") {
				t.Errorf("%s: the input %s needs a type, a description and a use", name, input.name)
			}
		}
	}
}

func TestTemplateInputsAreNeverPastedIntoAShell(t *testing.T) {
	t.Parallel()
	for _, name := range templateNames(t) {
		_, jobs := readTemplate(t, name)
		for jobName, job := range jobs {
			keys, _ := job.(map[string]any)
			if shell := fmt.Sprint(keys["before_script"], keys["script"], keys["after_script"]); strings.Contains(shell, "$[[") {
				t.Errorf("%s: %s must pass its inputs through variables: %s", name, jobName, shell)
			}
		}
	}
}

// GitLab refuses an unknown input, which gitlab-ci-local lets pass.
func TestTheExamplesGiveOnlyInputsThatExist(t *testing.T) {
	t.Parallel()
	pipelines, err := filepath.Glob(filepath.Join(testenv.Root(t), "examples", "*", ".gitlab-ci.yml"))
	if err != nil || len(pipelines) == 0 {
		t.Fatalf("no example has a pipeline: %v", err)
	}
	for _, file := range pipelines {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var pipeline struct {
			Include []struct {
				Component string
				Inputs    map[string]any
			}
		}
		if err := yaml.Unmarshal(text, &pipeline); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, include := range pipeline.Include {
			address, _, _ := strings.Cut(include.Component, "@")
			inputs, _ := readTemplate(t, path.Base(address))
			for name := range include.Inputs {
				if !slices.ContainsFunc(inputs, func(input templateInput) bool { return input.name == name }) {
					t.Errorf("%s: %s has no input %s", file, path.Base(address), name)
				}
			}
		}
	}
}
