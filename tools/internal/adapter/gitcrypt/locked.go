package gitcrypt

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Header begins every encrypted file.
const Header = "\x00GITCRYPT\x00"

// Cause and Remedy end the message for a file that is needed and still encrypted.
const (
	Cause  = "is encrypted with git-crypt"
	Remedy = "name the variable that holds its key with --git-crypt-key or CPERF_GIT_CRYPT_KEY_VARIABLE"
)

// IsLocked reports whether a path leads to an encrypted file.
func IsLocked(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(Header))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == Header
}

// Locked lists the encrypted files below a folder, relative to it. It follows no link.
func Locked(dir string) []string {
	var names []string
	eachFile(dir, func(name string) {
		if IsLocked(filepath.Join(dir, name)) {
			names = append(names, name)
		}
	})
	return names
}

// eachFile passes over what cannot be read, as nothing can use that either.
func eachFile(dir string, visit func(name string)) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case entry.Type().IsRegular():
			name, _ := filepath.Rel(dir, path) // it is below dir
			visit(name)
		}
		return nil
	})
}
