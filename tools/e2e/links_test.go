package e2e_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/internal/format/ciconfig"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	// namedPage is a page that a message or a comment names by its path from the root.
	namedPage     = regexp.MustCompile(`[^/\w](docs/[\w-]+\.md(?:#[\w-]+)?)`)
	headingLine   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
	fencedBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
)

// filesMatching returns the repository's files that match a pattern, by their paths from its root.
func filesMatching(t *testing.T, patterns ...string) (files []string) {
	t.Helper()
	root := testenv.Root(t)
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(matches) == 0 {
			t.Fatalf("nothing matches %s (%v)", pattern, err)
		}
		for _, match := range matches {
			files = append(files, strings.TrimPrefix(match, root+"/"))
		}
	}
	return files
}

func proseOf(t *testing.T, page string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(repositoryFile(t, page), "")
}

// checkTarget takes a path from the root, which may end in a heading's anchor.
func checkTarget(t *testing.T, from, target string) {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := os.Stat(filepath.Join(testenv.Root(t), file)); err != nil {
		t.Errorf("%s names %s, which does not exist", from, file)
	} else if hasAnchor && !slices.ContainsFunc(headingLine.FindAllStringSubmatch(proseOf(t, file), -1), func(heading []string) bool {
		return anchor == strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
	}) {
		t.Errorf("%s names %s, which is no heading there", from, target)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range filesMatching(t, "*.md", "docs/*.md", "examples/*/README.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			target := path.Join(path.Dir(page), link[1])
			if strings.HasPrefix(link[1], "#") {
				target = page + link[1]
			}
			checkTarget(t, page, target)
		}
	}
}

func TestTheManualsPagesThatTheCodeNamesExist(t *testing.T) {
	t.Parallel()
	files := filesMatching(t, ".ci/*", ".gitlab-ci.yml", "Dockerfile", "Makefile", "templates/*")
	for _, p := range modulePackages(t) {
		for _, name := range p.GoFiles {
			files = append(files, path.Join(p.ImportPath, name))
		}
	}
	for _, file := range files {
		for _, match := range namedPage.FindAllStringSubmatch(repositoryFile(t, file), -1) {
			checkTarget(t, file, match[1])
		}
	}
}

func TestTheManualsPagesAreAllInTheReadme(t *testing.T) {
	t.Parallel()
	readme := repositoryFile(t, "README.md")
	for _, page := range filesMatching(t, "docs/*.md") {
		if !strings.Contains(readme, "]("+page+")") {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}

func TestTheManualsWorkflowIsTheOneThatInitPrints(t *testing.T) {
	t.Parallel()
	if !strings.Contains(repositoryFile(t, "docs/ci.md"), ciconfig.Workflow) {
		t.Errorf("docs/ci.md does not show\n%s", ciconfig.Workflow)
	}
}
