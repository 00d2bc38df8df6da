package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// The spellings that are found, the preferred one first.
var (
	scriptDirs  = []string{"k6-test", "k6-tests", "k6_test", "k6_tests"}
	loneScripts = []string{"k6-test.js", "k6_test.js", "k6-test.ts", "k6_test.ts"}
)

// filesIn returns the files of a folder whose names pass a test.
func filesIn(dir string, wanted func(name string) bool) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // the validator reports a folder without scripts
	for _, entry := range entries {
		// Hidden files are editors' locks and macOS's resource forks.
		if name := entry.Name(); wanted(name) && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func scriptsIn(dir string) []string {
	scripts := existing(dir, loneScripts)
	for _, scriptDir := range existing(dir, scriptDirs) {
		scripts = append(scripts, filesIn(scriptDir, k6script.HasExtension)...)
	}
	return scripts
}

// listedScripts returns the files that the key scripts stands for, relative to the root.
func (f *File) listedScripts(folder *Folder) (scripts []string, problems cli.Problems) {
	for _, entry := range f.Scripts {
		fail := func(cause, remedy string) {
			problems = append(problems, f.Problem("scripts."+entry, "scripts: "+entry+" "+cause, remedy))
		}
		const remedy = "give a path from the test folder, such as ../loadtest/browse.js"
		pattern := filepath.Join(folder.Dir, entry)
		if filepath.IsAbs(entry) || !filepath.IsLocal(pattern) || !compose.Inside(folder.Root, filepath.Join(folder.Root, pattern)) {
			fail("is outside the repository", remedy)
			continue
		}
		found := scriptsAt(folder.Root, pattern)
		if _, err := os.Stat(filepath.Join(folder.Root, pattern)); len(found) == 0 && err == nil {
			fail("is no k6 script, and holds none", "name a .js or .ts file, or the folder that has them")
		} else if len(found) == 0 {
			fail("matches no script", remedy)
		}
		scripts = append(scripts, found...)
	}
	return scripts, problems
}

// scriptsAt returns the script at a path, those in a folder, or those that match a pattern.
func scriptsAt(root, pattern string) []string {
	paths := []string{filepath.Join(root, pattern)}
	if info, err := os.Stat(paths[0]); err != nil {
		paths, _ = filepath.Glob(filepath.Join(globEscaper.Replace(root), pattern)) // a faulty pattern matches nothing
		paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
	} else if info.IsDir() {
		paths = filesIn(paths[0], k6script.HasExtension)
	}
	return relativeTo(root, slices.DeleteFunc(paths, func(path string) bool { return !k6script.HasExtension(path) }))
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func relativeTo(root string, paths []string) []string {
	for i, path := range paths {
		paths[i], _ = filepath.Rel(root, path) // both are absolute
	}
	return paths
}

// maxStrayDepth is how far below a folder of scripts Strays looks.
const maxStrayDepth = 3

// Strays returns the files in and below the folders of scripts, and in the test
// folder itself, that are named like scripts and are not among Scripts.
func (f *Folder) Strays() []string {
	dir := filepath.Join(f.Root, f.Dir)
	paths := filesIn(dir, k6script.Resembles)
	level := existing(dir, scriptDirs)
	for range maxStrayDepth {
		var next []string
		for _, folder := range level {
			paths = append(paths, filesIn(folder, k6script.Resembles)...)
			entries, _ := os.ReadDir(folder) // what cannot be read holds no test
			for _, entry := range entries {
				if name := entry.Name(); entry.IsDir() && name != "node_modules" && !strings.HasPrefix(name, ".") {
					next = append(next, filepath.Join(folder, name))
				}
			}
		}
		level = next
	}
	return slices.DeleteFunc(relativeTo(f.Root, paths), func(path string) bool { return slices.Contains(f.Scripts, path) })
}

// Sources reads each of Scripts with its modules.
func (f *Folder) Sources() []k6script.Script {
	var sources []k6script.Script
	for _, script := range f.Scripts {
		sources = append(sources, k6script.Load(f.Root, script))
	}
	return sources
}

// Clues returns what the folder says of the main service.
func (f *Folder) Clues() compose.Clues {
	return compose.Clues{Folder: filepath.Base(filepath.Dir(filepath.Join(f.Root, f.Dir))), Addresses: k6script.HostPorts(f.Sources())}
}
