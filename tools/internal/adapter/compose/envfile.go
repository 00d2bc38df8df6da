package compose

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// withDotEnv adds the variables of a folder's .env, if it has one.
func (l *loading) withDotEnv(variables map[string]string, dir string) map[string]string {
	file := filepath.Join(dir, ".env")
	if info, err := os.Stat(file); err != nil || info.IsDir() || !l.confine(position{file: file}, "the file", file) {
		return variables
	}
	return l.withEnvFiles(variables, file)
}

// withEnvFiles adds the files' variables to those given, which win.
func (l *loading) withEnvFiles(variables map[string]string, files ...string) map[string]string {
	all := map[string]string{}
	lookup := func(name string) (string, bool) {
		if value, ok := variables[name]; ok {
			return value, true
		}
		value, ok := all[name]
		return value, ok
	}
	for _, file := range files {
		content, err := yamlfile.Text(file)
		if err != nil {
			l.report(position{file: file}, "cannot be read: "+err.Error(), "")
		} else if err := parseEnvFile(bytes.NewReader(content), file, all, lookup); err != nil {
			l.explain(err)
		}
	}
	maps.Copy(all, variables)
	return all
}

// envFileError keeps the file's name on its way through compose-go.
type envFileError struct {
	file string
	err  error
	// ofSyntax says that err is the parser's, and not a limit's.
	ofSyntax bool
}

func (e *envFileError) Error() string { return fmt.Sprintf("read %s: %v", e.file, e.err) }

func readEnvFile(r io.Reader) (string, error) {
	content, err := io.ReadAll(bounded.Reader(textfile.Decode(unlessLocked(r)), maxEnvFileBytes))
	return string(content), err
}

func parseEnvFile(r io.Reader, file string, variables map[string]string, lookup func(string) (string, bool)) error {
	known := func(name string) (string, bool) {
		if value, ok := lookup(name); ok {
			return value, true
		}
		value, ok := variables[name]
		return value, ok
	}
	text, err := readEnvFile(r)
	if err == nil {
		err = checkEnvGrowth(text, known)
	}
	if err != nil {
		return &envFileError{file: file, err: err}
	}
	// Without a final newline, the parser takes a last bare NAME for a value.
	parsed, err := dotenv.ParseWithLookup(strings.NewReader(text+"\n"), known)
	if err != nil {
		return &envFileError{file: file, err: err, ofSyntax: true}
	}
	maps.Copy(variables, parsed)
	return nil
}

// parseRawEnvFile reads "format: raw", which Compose adds to compose-go.
func parseRawEnvFile(r io.Reader, file string, variables map[string]string, lookup func(string) (string, bool)) error {
	content, err := readEnvFile(r)
	if err != nil {
		return &envFileError{file: file, err: err}
	}
	for line := range strings.Lines(content) {
		name, value, assigned := strings.Cut(strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t"), "=")
		if !assigned {
			value, assigned = lookup(name)
		}
		if assigned && name != "" && !strings.HasPrefix(name, "#") {
			variables[name] = value
		}
	}
	return nil
}
