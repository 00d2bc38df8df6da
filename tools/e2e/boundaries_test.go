package e2e_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const modulePrefix = "gitlab.com/cperf/cperf/"

// A goPackage is one of this module's packages, without its tests. Import paths
// within the module have lost modulePrefix.
type goPackage struct {
	ImportPath, Name, Dir string
	GoFiles, Imports      []string
}

func modulePackages(t *testing.T) []goPackage {
	t.Helper()
	list := exec.Command("go", "list", "-json=ImportPath,Name,Dir,GoFiles,Imports", "./...")
	list.Dir, list.Stderr = testenv.Root(t), t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(out, []byte(`"`+modulePrefix), []byte(`"`)))); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	if !slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == "tools/cperf" }) {
		t.Fatalf("go list did not find tools/cperf:\n%s", out)
	}
	return packages
}

func underPath(path, parent string) bool { return strings.HasPrefix(path+"/", parent+"/") }

// stepOf returns the step that a package is or belongs to, or "".
func stepOf(path string) string {
	rest, ok := strings.CutPrefix(path, "tools/")
	name, _, _ := strings.Cut(rest, "/")
	if !ok || slices.Contains([]string{"entry", "internal", "e2e", "bench", "calibrate", "multicall"}, name) {
		return ""
	}
	return name
}

func TestOnlyCperfAndMainsImportSteps(t *testing.T) {
	t.Parallel()
	for _, p := range modulePackages(t) {
		if underPath(p.ImportPath, "cmd") || p.ImportPath == "tools/multicall" || stepOf(p.ImportPath) == "cperf" {
			continue
		}
		for _, imported := range p.Imports {
			if step := stepOf(imported); step != "" && step != stepOf(p.ImportPath) {
				t.Errorf("%s imports the step %s; move what they share to tools/internal", p.ImportPath, imported)
			}
		}
	}
}

func TestMainsImportOnlyEntryAndOneStep(t *testing.T) {
	t.Parallel()
	for _, p := range modulePackages(t) {
		others := slices.DeleteFunc(slices.Clone(p.Imports), func(path string) bool { return path == "tools/entry" })
		if underPath(p.ImportPath, "cmd") && (len(others) != 1 || stepOf(others[0]) == "") {
			t.Errorf("%s imports %v", p.ImportPath, p.Imports)
		}
	}
}

func TestStepsExportOnlyMain(t *testing.T) {
	t.Parallel()
	for _, p := range modulePackages(t) {
		if p.ImportPath != "tools/"+stepOf(p.ImportPath) {
			continue
		}
		var exported []string
		for _, name := range p.GoFiles {
			exported = append(exported, exportedNames(t, filepath.Join(p.Dir, name))...)
		}
		if !slices.Equal(exported, []string{"Main"}) {
			t.Errorf("%s exports %v, want only Main", p.ImportPath, exported)
		}
	}
}

func exportedNames(t *testing.T, path string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name.Name)
			}
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		}
		return false
	})
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

func TestEachSDKEntersThroughItsAdapter(t *testing.T) {
	t.Parallel()
	packages := modulePackages(t)
	for sdk, adapter := range map[string]string{
		"github.com/xanzy/go-gitlab":         "tools/internal/adapter/gitlab",
		"github.com/compose-spec/compose-go": "tools/internal/adapter/compose",
		"cloud.google.com/go":                "tools/internal/adapter/gce",
		"github.com/influxdata":              "tools/internal/adapter/influx",
		"github.com/moby/moby":               "tools/internal/adapter/docker",
		"github.com/slack-go/slack":          "tools/internal/adapter/slack",
	} {
		used := false
		for _, p := range packages {
			if !slices.ContainsFunc(p.Imports, func(path string) bool { return underPath(path, sdk) }) {
				continue
			}
			used = true
			if !underPath(p.ImportPath, adapter) {
				t.Errorf("%s imports %s; go through %s", p.ImportPath, sdk, adapter)
			}
		}
		if !used {
			t.Errorf("nothing imports %s, so this rule holds nothing", sdk)
		}
	}
}

func TestOnlyTheProvisionerLinksTheComputeSDK(t *testing.T) {
	t.Parallel()
	for _, p := range modulePackages(t) {
		for _, imported := range p.Imports {
			adapter := underPath(imported, "tools/internal/adapter/gce") && p.ImportPath != "tools/provisioner"
			if step := imported == "tools/provisioner" && p.ImportPath != "cmd/gcp-provisioner"; adapter || step {
				t.Errorf("%s imports %s, and with it the Compute SDK", p.ImportPath, imported)
			}
		}
	}
}

func TestCompareDoesNoIO(t *testing.T) {
	t.Parallel()
	// Of artifact it uses the record types; the list is what it may import.
	pure := []string{
		"cmp", "errors", "fmt", "iter", "maps", "math", "slices", "sort", "strconv", "strings", "time",
		"gonum.org/v1/gonum", "tools/internal/format/artifact", "tools/internal/measure/metric",
	}
	packages := modulePackages(t)
	i := slices.IndexFunc(packages, func(p goPackage) bool { return p.ImportPath == "tools/internal/measure/compare" })
	if i < 0 {
		t.Fatal("there is no package tools/internal/measure/compare")
	}
	for _, imported := range packages[i].Imports {
		if !slices.ContainsFunc(pure, func(allowed string) bool { return underPath(imported, allowed) }) {
			t.Errorf("compare imports %s, which is not known to be free of I/O", imported)
		}
	}
}

func TestEveryBinaryAnswersHelpAndVersion(t *testing.T) {
	t.Parallel()
	commands, err := os.ReadDir(filepath.Join(testenv.Root(t), "cmd"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range commands {
		name := command.Name()
		binary := filepath.Join(binDir(t), name)
		help, err := exec.Command(binary, "--help").Output()
		if _, example, _ := strings.Cut(string(help), "Example:"); err != nil || !strings.Contains(example, name+" ") {
			t.Errorf("%s --help: error %v, want an example that calls it in:\n%s", name, err, help)
		}
		version, err := exec.Command(binary, "--version").Output()
		if words := strings.Fields(string(version)); err != nil || len(words) != 2 || words[0] != name {
			t.Errorf("%s --version: error %v and %q, want its name and version", name, err, version)
		}
	}
}
