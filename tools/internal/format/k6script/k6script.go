// Package k6script tells what it can of a k6 script from its text, without k6:
// whether it is a test, what it imports and which addresses it names. It matches
// patterns and parses no JavaScript, so what it says is a guess. It reads nothing
// outside the repository.
package k6script

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

var (
	extensions = []string{".js", ".ts", ".mjs", ".cjs"}
	lookalikes = []string{".js", ".ts", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".tsx", ".es6", ".k6"}

	comment       = regexp.MustCompile(`(?m)^\s*(//.*|/\*(?s:.*?)\*/)|[;{,)]\s+//.*`)
	importOf      = regexp.MustCompile(`\b(?:from|import|require\s*\()\s*["']([^"'\n]+)["']`)
	defaultExport = regexp.MustCompile(`\bexport\s+default\s+[^\s{\[]|\bas\s+default\b|\bexport\s*\{\s*default\s*[,}]|\bexports\.default\s*=|\bmodule\.exports\s*=\s*(async\s+)?function`)
	optionsExport = regexp.MustCompile(`\bexport\s+((const|let|var)\s+options\b|\{[^}]*\boptions\b)|\bexports\.options\s*=`)
	mayRun        = regexp.MustCompile(`default|options|export\s*\*|exports|\x00`) // an encrypted or UTF-16 file has a zero
	namedFunction = regexp.MustCompile(`\bexec["']?\s*:`)
)

// HasExtension reports whether a file is named as a module that k6 runs.
func HasExtension(path string) bool {
	return slices.Contains(extensions, filepath.Ext(path)) && !isDeclarations(path)
}

// Resembles reports whether a file is named like a script, whether or not k6 runs it.
func Resembles(path string) bool {
	return slices.Contains(lookalikes, strings.ToLower(filepath.Ext(path))) && !isDeclarations(path)
}

func isDeclarations(path string) bool { return strings.HasSuffix(path, ".d.ts") }

// Module is one file. Its path is relative to the repository.
type Module struct {
	Path string
	// text has no comments.
	text string
}

// Read returns a module, which is empty if it cannot be read.
func Read(root, path string) Module {
	m := Module{Path: path}
	if info, err := os.Stat(filepath.Join(root, path)); err != nil || !info.Mode().IsRegular() {
		return m
	}
	if file, err := os.OpenInRoot(root, path); err == nil {
		defer file.Close()
		content, _ := io.ReadAll(io.LimitReader(file, bounded.MaxScriptBytes)) // a part is as good
		m.text = comment.ReplaceAllStringFunc(string(content), func(match string) string {
			return match[:strings.IndexByte(match, '/')]
		})
	}
	return m
}

// Imports returns what the module imports, as it is written.
func (m Module) Imports() []string {
	var names []string
	for _, match := range importOf.FindAllStringSubmatch(m.text, -1) {
		names = append(names, match[1])
	}
	return names
}

// UsesK6 reports whether the module imports one of k6's own.
func (m Module) UsesK6() bool {
	return slices.ContainsFunc(m.Imports(), func(name string) bool { return name == "k6" || strings.HasPrefix(name, "k6/") })
}

// Runs reports whether the module has something for k6 to run: a default function, or scenarios that name others.
func (m Module) Runs() bool {
	return defaultExport.MatchString(m.text) || m.HasOptions() && namedFunction.MatchString(m.text) && strings.Count(m.text, "export") > 1
}

// CannotRun reports whether the module was read, and surely exports neither a default function nor options.
func (m Module) CannotRun() bool { return m.text != "" && !mayRun.MatchString(m.text) }

// HasOptions reports whether the module exports options.
func (m Module) HasOptions() bool { return optionsExport.MatchString(m.text) }

// Script is a module, followed by all of the repository's that it imports, directly or not.
type Script []Module

// maxModules bounds the work for one script.
const maxModules = 500

// Load reads a script with its modules.
func Load(root, path string) Script {
	script := Script{Read(root, path)}
	for i := 0; i < len(script); i++ {
		for _, name := range script[i].Imports() {
			if module := resolve(root, script[i].Path, name); module != "" && module != path && !script.Imports(module) && len(script) < maxModules {
				script = append(script, Read(root, module))
			}
		}
	}
	return script
}

// resolve returns the file that an import means, or "". An import of types may lack its extension.
func resolve(root, from, name string) string {
	if !strings.HasPrefix(name, ".") {
		return ""
	}
	for _, extension := range append([]string{""}, extensions...) {
		path := filepath.Join(filepath.Dir(from), name+extension)
		if info, err := os.Stat(filepath.Join(root, path)); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// Imports reports whether the script imports a file.
func (s Script) Imports(path string) bool {
	return slices.ContainsFunc(s[1:], func(m Module) bool { return m.Path == path })
}
