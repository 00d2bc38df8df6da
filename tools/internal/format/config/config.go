// Package config reads what a user says about a test: the flags, the layout of
// the test folder and cperf.yml. The file is strict. An unknown key or a value
// that could mean two things is a problem with a line, and all are found at once.
package config

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"time"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

const (
	defaultBudget       = time.Minute
	defaultReadyTimeout = time.Minute
	defaultSeedTimeout  = 5 * time.Minute
)

// File is cperf.yml with its defaults filled in.
type File struct {
	Component string
	// Target is as written: Kind and ComposeFile are unset, and Dir is relative to the test folder.
	Target artifact.Target
	// Scripts holds files, folders and patterns as written: relative to the test folder.
	Scripts []string
	// SeedOutputs holds values that stand in for the seed's outputs during validation.
	SeedOutputs   map[string]string
	Variables     map[string]string
	PassVariables []string
	Secrets       []string
	AcceptLabel   string
	// Settings holds for every test that Tests does not name.
	Settings Settings
	Tests    map[string]Settings
	// Unreadable is set when the file is not YAML, so that nothing is known of its keys.
	Unreadable bool

	path  string
	lines map[string]int
}

// Settings is what can be said for all tests or for one.
type Settings struct {
	Pacing artifact.Pacing
	Policy artifact.Policy
	// NoContract frees a test from the limits of a performance contract.
	NoContract bool
}

// Has reports whether the file gives a dotted key, valid or not.
func (f *File) Has(key string) bool { return f.lines[key] > 0 }

// Problem returns a problem on the line of a dotted key, such as "target.port".
// An item of a list of names is a key too: "secrets.API_TOKEN".
func (f *File) Problem(key, cause, remedy string) cli.Problem {
	return cli.Problem{File: f.path, Line: f.lines[key], Cause: cause, Remedy: remedy}
}

// Read returns a folder's cperf.yml, or the defaults if it has none. Beside
// problems it returns all that it could make out, so that other checks can go on.
func Read(folder *Folder) (*File, cli.Problems) {
	if folder.Config == "" {
		return Parse("", nil)
	}
	content, problems := folder.readSettings(folder.Config)
	if len(problems) > 0 {
		file, _ := Parse(folder.Config, nil)
		file.Unreadable = true
		return file, problems
	}
	file, problems := Parse(folder.Config, content)
	_, unfound := file.listedScripts(folder)
	return file, append(problems, unfound...)
}

// readSettings reads a YAML file whose settings go into the plan.
func (f *Folder) readSettings(name string) ([]byte, cli.Problems) {
	path := filepath.Join(f.Root, name)
	if !compose.Inside(f.Root, path) {
		return nil, cli.Problems{{File: name, Cause: "is a link that leads outside the repository", Remedy: "commit the file itself"}}
	}
	if gitcrypt.IsLocked(path) {
		return nil, cli.Problems{{File: name, Cause: gitcrypt.Cause + ", but its settings go into plan.json", Remedy: "commit it unencrypted, with the secrets in other files"}}
	}
	content, err := yamlfile.Read(path)
	if err != nil {
		return nil, cli.Problems{{File: name, Cause: "cannot be read: " + err.Error()}}
	}
	return content, nil
}

// Parse is Read for a file's text. The path is for messages.
func Parse(path string, content []byte) (*File, cli.Problems) {
	file := &File{
		Target:      artifact.Target{Ready: artifact.Ready{Path: "/", Timeout: defaultReadyTimeout}},
		AcceptLabel: artifact.DefaultAcceptLabel,
		Settings:    Settings{Pacing: artifact.Pacing{Reset: artifact.ResetNever, Budget: defaultBudget}},
		Tests:       map[string]Settings{},
		path:        path,
		lines:       map[string]int{},
	}
	return file, file.parse(content, file.decode)
}

// parse hands the root of a file's one YAML document to decode.
func (f *File) parse(content []byte, decode func(root value)) cli.Problems {
	d := &decoder{file: f}
	parser := yaml.NewDecoder(bytes.NewReader(content))
	for read := false; ; read = true {
		var document yaml.Node
		err := parser.Decode(&document)
		if errors.Is(err, io.EOF) {
			return d.sorted()
		}
		if err == nil {
			// Only decoding finds repeated keys and anchors that contain themselves.
			err = document.Decode(new(any))
		}
		if err != nil {
			f.Unreadable = true
			d.problems = append(d.problems, yamlfile.Problems(f.path, content, err)...)
			return d.sorted()
		}
		root := value{decoder: d, node: yamlfile.Target(document.Content[0]), line: document.Content[0].Line}
		if !read {
			decode(root)
		} else if !root.null() {
			root.fail("has a second YAML document", `remove the "---" above`)
		}
	}
}
