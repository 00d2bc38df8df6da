package scaffold

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// The search stays quick in a repository of any size.
const (
	maxDepth     = 8
	maxFiles     = 20000
	maxFilesRead = 1000
	maxReadBytes = 256 << 10
)

// foreignFolder holds other people's code, output or samples.
var foreignFolder = regexp.MustCompile(`^(\..*|node_modules|vendor|third[_-]party|venv|site-packages|target|dist|cperf-out|examples?|samples?|testdata|fixtures|tests?|__tests__|performance[_-]tests?)$`)

// repository lists a component's regular files, those nearest to the top first.
type repository struct {
	dir   string
	files []string
}

func explore(dir, testFolder string, skipped *regexp.Regexp) repository {
	r := repository{dir: dir}
	for level, depth := []string{dir}, 0; len(level) > 0 && depth < maxDepth; depth++ {
		var next []string
		for _, folder := range level {
			entries, _ := os.ReadDir(folder) // what cannot be read gives no hint
			for _, entry := range entries {
				switch name, path := entry.Name(), filepath.Join(folder, entry.Name()); {
				case len(r.files) == maxFiles:
					return r
				case entry.Type().IsRegular():
					r.files = append(r.files, path)
				case entry.IsDir() && path != testFolder && (name == ".docker" || !skipped.MatchString(name)):
					next = append(next, path)
				}
			}
		}
		level = next
	}
	return r
}

func (r repository) depth(file string) int { return strings.Count(relativeTo(r.dir, file), "/") }

// find returns the files down to a depth whose names match a pattern: the nearest
// first, and among those in the order of the patterns.
func (r repository) find(depth int, patterns ...*regexp.Regexp) []string {
	rank := func(file string) int {
		return slices.IndexFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(filepath.Base(file)) })
	}
	found := slices.DeleteFunc(slices.Clone(r.files), func(file string) bool { return rank(file) < 0 || r.depth(file) > depth })
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Or(r.depth(a)-r.depth(b), rank(a)-rank(b)) })
	return found
}

// beginning returns as much of a file's text as a hint is looked for in.
func beginning(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(textfile.Decode(file), maxReadBytes)) // a part is as good
	return string(text)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func relativeTo(dir, path string) string {
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

func within(dir, path string) bool { return filepath.IsLocal(relativeTo(dir, path)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// name is the component's folder, in a form that suits a service and a job.
func (d *Draft) name() string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(filepath.Base(d.repo.dir)), "-"), "-"), "app")
}
