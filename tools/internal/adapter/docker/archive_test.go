package docker

import (
	"bytes"
	"os"
	"testing"
	"testing/fstest"
)

func TestAMountedRepositoryLeavesItsGitFolderBehind(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{".git/config": {Data: []byte("job-token")}, "app.js": {Data: []byte("the code")}}); err != nil {
		t.Fatal(err)
	}
	var archive bytes.Buffer
	err := Archive(&archive, root, []string{"."}, false)
	if text := archive.Bytes(); err != nil || bytes.Contains(text, []byte("job-token")) || !bytes.Contains(text, []byte("the code")) {
		t.Errorf("got %q, %v", bytes.ReplaceAll(text, []byte{0}, nil), err)
	}
}
