package lock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
)

func TestAFolderHasOneHolderUnderAnyName(t *testing.T) {
	dir, link := filepath.Join(t.TempDir(), "new", "out"), filepath.Join(t.TempDir(), "link")
	release, err := Folder(dir)
	if err == nil {
		err = os.Symlink(dir, link)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Folder(link); entry.ExitCode(err) != entry.ExitBadInput || !strings.Contains(err.Error(), "in use by another run") {
		t.Errorf("the second holder got %v", err)
	}
	release()
	if release, err = Folder(link); err != nil {
		t.Fatalf("after the release: %v", err)
	}
	release()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
