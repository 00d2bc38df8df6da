package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
)

// Selection is the part of a repository that travels. Its methods take absolute
// paths, and pass over one that does not exist: the validator explains that better.
type Selection struct {
	// Warnings names the links that stay behind.
	Warnings []string

	root     string
	excluded []string
	paths    map[string]bool
	// visited holds the folders that were taken whole, and the scripts that were read.
	visited map[string]bool
}

// Select begins a selection from root, which is absolute and free of links.
// Nothing from an excluded folder enters it, and nothing from .git.
func Select(root string, excluded ...string) *Selection {
	return &Selection{root: root, excluded: excluded, paths: map[string]bool{}, visited: map[string]bool{}}
}

// Paths returns the files, folders and links, relative to the root and sorted.
func (s *Selection) Paths() []string { return slices.Sorted(maps.Keys(s.paths)) }

// Add takes a file or a whole folder, and what its links lead to.
func (s *Selection) Add(path string) error {
	resolved, ok := s.addPathTo(path)
	if !ok || s.visited[resolved+"/"] {
		return nil
	}
	s.visited[resolved+"/"] = true
	return s.walk(resolved, nil)
}

// addPathTo takes every folder and link on the way to a path, and returns where that ends.
func (s *Selection) addPathTo(path string) (string, bool) {
	rel, err := filepath.Rel(s.root, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	at := s.root
	for name := range strings.SplitSeq(rel, "/") {
		at = filepath.Join(at, name)
		info, err := os.Lstat(at)
		if err != nil || !s.take(at, info.Mode()) {
			return "", false
		}
		if target, err := os.Readlink(at); err == nil {
			// take has followed this chain to its end, so it is no loop.
			var ok bool
			if at, ok = s.addPathTo(filepath.Join(filepath.Dir(at), target)); !ok {
				return "", false
			}
		}
	}
	return at, true
}

func (s *Selection) take(path string, mode fs.FileMode) bool {
	rel, _ := filepath.Rel(s.root, path) // both are absolute
	if strings.EqualFold(filepath.Base(path), ".git") || slices.Contains(s.excluded, path) || mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return false
	}
	if target, err := os.Readlink(path); err == nil {
		if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(rel), target)) || !compose.Inside(s.root, path) {
			if warning := rel + " is left out: it is a link that is absolute or leads outside the repository"; !slices.Contains(s.Warnings, warning) {
				s.Warnings = append(s.Warnings, warning)
			}
			return false
		}
	}
	if rel != "." {
		s.paths[rel] = true
	}
	return true
}

func (s *Selection) walk(top string, ignored *patternmatcher.PatternMatcher) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skip := false
		if rel, _ := filepath.Rel(top, path); ignored != nil && rel != "." {
			if skip, err = ignored.MatchesOrParentMatches(rel); err != nil || skip && ignored.Exclusions() {
				return err // a later pattern may bring back a file beneath it
			}
		}
		switch skip = skip || !s.take(path, entry.Type()); {
		case skip && entry.IsDir():
			return fs.SkipDir
		case !skip && entry.Type() == fs.ModeSymlink && ignored == nil:
			return s.Add(path)
		}
		return nil
	})
}

// AddProject takes all that a Compose project uses. Of a build context, it
// leaves out what .dockerignore does.
func (s *Selection) AddProject(ctx context.Context, source compose.Source) error {
	uses := compose.Uses(ctx, source)
	// A Dockerfile's own ignore file replaces its context's.
	ownIgnoreFile := slices.ContainsFunc(uses, func(use compose.Use) bool {
		_, err := os.Stat(use.Path + ".dockerignore")
		return err == nil
	})
	var failures error
	for _, use := range uses {
		if use.BuildContext && !ownIgnoreFile {
			failures = errors.Join(failures, s.addContext(use.Path))
		} else {
			failures = errors.Join(failures, s.Add(use.Path), s.Add(use.Path+".dockerignore"))
		}
	}
	return failures
}

func (s *Selection) addContext(path string) error {
	dir, ok := s.addPathTo(path)
	if !ok {
		return nil
	}
	rules, ok := s.addPathTo(filepath.Join(dir, ".dockerignore"))
	if !ok {
		return s.Add(dir)
	}
	file, err := os.Open(rules)
	if err != nil {
		return err
	}
	defer file.Close()
	var ignored *patternmatcher.PatternMatcher
	patterns, err := ignorefile.ReadAll(bounded.Reader(file, maxIgnoreBytes))
	if err == nil {
		ignored, err = patternmatcher.New(patterns)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", strings.TrimPrefix(rules, s.root+"/"), err)
	}
	return s.walk(dir, ignored)
}

// pathLiteral finds a string that begins like a relative path, or is given to
// open(). The third group is not empty if an expression completes the string.
var pathLiteral = regexp.MustCompile(`(?:\bopen\(\s*["'\x60]([^"'\x60\n$]*)|["'\x60](\.\.?/[^"'\x60\n$]*))(\$\{|["'\x60]\s*\+)?`)

// AddScript takes a k6 script with the modules and data that it names. Where a
// path is computed, it takes the folder that the fixed beginning names.
func (s *Selection) AddScript(path string) error {
	resolved, ok := s.addPathTo(path)
	if !ok || s.visited[resolved] || !k6script.HasExtension(path) {
		return nil
	}
	s.visited[resolved] = true
	text, err := bounded.ReadFile(resolved, bounded.MaxScriptBytes)
	if errors.Is(err, bounded.Error(bounded.MaxScriptBytes)) {
		return err
	} else if err != nil {
		return nil // a folder with a script's name, or a file that Write will report
	}
	for _, match := range pathLiteral.FindAllStringSubmatch(string(text), -1) {
		name := match[1] + match[2]
		if match[3] != "" {
			dir, _ := filepath.Split(name)
			err = s.Add(filepath.Join(filepath.Dir(path), dir))
		} else {
			err = s.AddScript(filepath.Join(filepath.Dir(path), name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
