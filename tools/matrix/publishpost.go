package matrix

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/matrix/internal/publication"
)

// checksumLine ends a draft, and tells an untouched one from one that was edited.
func checksumLine(draft string) string {
	return fmt.Sprintf("\n<!-- cperf:draft %.8x -->\n", sha256.Sum256([]byte(draft)))
}

var anyChecksumLine = regexp.MustCompile(`\n<!-- cperf:draft \w+ -->\n`)

// writePost never loses an edit. An edited post stays while the draft that it
// began as is still the current one; after that it is moved aside.
func (pub *publisher) writePost(outDir string) error {
	path, draft := filepath.Join(outDir, postDraft), publication.Post(pub.report)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	earlier := string(content)
	body := anyChecksumLine.ReplaceAllString(earlier, "")
	switch {
	case earlier == "", earlier == body+checksumLine(body):
	case strings.Contains(earlier, strings.TrimSpace(checksumLine(draft))):
		pub.progress.Infof("Kept your edits in %s, as the draft has not changed.", path)
		return nil
	default:
		kept, err := moveAside(path)
		if err != nil {
			return fmt.Errorf("%s was edited and cannot be moved aside, so it has no new draft: %w", path, err)
		}
		pub.progress.Warnf("%s was edited and there is a new draft, so yours is now %s; "+
			`words for every draft go in a file that "text" names in versions.yml`, path, kept)
	}
	return artifact.WriteText(path, draft+checksumLine(draft))
}

// moveAside renames post.md to the first of post.edited-1.md, post.edited-2.md and so on that is free.
func moveAside(path string) (string, error) {
	for n := 1; ; n++ {
		kept := fmt.Sprintf("%s.edited-%d.md", strings.TrimSuffix(path, ".md"), n)
		if _, err := os.Lstat(kept); errors.Is(err, fs.ErrNotExist) {
			return kept, os.Rename(path, kept)
		} else if err != nil {
			return "", err
		}
	}
}
