package k6

import (
	"bytes"
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

// readsFiles matches the calls with which a script without imports can read a file.
var readsFiles = regexp.MustCompile(`\b(open|load|loadProtoset|require)\b`)

// hashFiles asks k6 for the script's files, as a path may be computed in its init code.
func (s *inspected) hashFiles(ctx context.Context) {
	if !s.Test.Imports && !readsFiles.MatchString(s.text) {
		s.Files = map[string][sha256.Size]byte{}
		return
	}
	var log process.Tail
	files, main, err := s.archived(ctx, &log)
	if err != nil {
		s.warn(0, "k6 could not list its modules and data files, so the history will not notice a change in them: "+err.Error()+log.Quote(), "")
		return
	}
	delete(files, main)
	s.Files = map[string][sha256.Size]byte{}
	for name, content := range files {
		if address, remote := strings.CutPrefix(name, "https/"); remote {
			name = "https://" + address
		} else {
			name, _ = filepath.Rel(filepath.Dir(main), name) // both are relative
		}
		s.Files[name] = sha256.Sum256([]byte(content))
	}
}

func (s *inspected) archived(ctx context.Context, log *process.Tail) (files map[string]string, main string, err error) {
	home, err := os.MkdirTemp("", "cperf-inspect-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(home)
	var archive bytes.Buffer
	if err := s.Binary.archive(ctx, filepath.Join(s.Root, s.Test.Script), s.Variables, home, &archive, log); err != nil {
		return nil, "", err
	}
	return readArchive(&archive)
}
