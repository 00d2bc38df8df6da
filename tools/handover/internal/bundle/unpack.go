package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// maxPathBytes is for an entry's name, and for the target of a link.
const maxPathBytes = 4096

// Limits bounds what an archive may unpack to.
type Limits struct {
	Bytes int64
	// Files counts folders and links too, also the folders that a name implies.
	Files int
}

// ErrLimit marks an archive that is beyond its Limits.
var ErrLimit = errors.New("the archive is too large")

// Unpack extracts a zip into dir, which it creates. After an error, dir is gone.
func Unpack(file, dir string, limits Limits) (err error) {
	archive, err := zip.OpenReader(file)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return cli.BadInputf("the archive is not a readable zip: %w", err)
	}
	defer archive.Close()
	if err := inspect(archive.File, limits); err != nil {
		return cli.BadInputf("%w", err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := extract(archive.File, dir); err != nil {
		return errors.Join(cli.BadInputf("the archive cannot be unpacked: %w", err), os.RemoveAll(dir))
	}
	return nil
}

// inspect goes by the declared sizes, as archive/zip fails an entry that exceeds its own.
func inspect(entries []*zip.File, limits Limits) error {
	left, names := uint64(limits.Bytes), map[string]bool{}
	for _, entry := range entries {
		name, kind := path.Clean(entry.Name), entry.Mode().Type()
		switch {
		case len(entry.Name) > maxPathBytes:
			return fmt.Errorf("the name of the archive's entry %.200q is %w", entry.Name, bounded.Error(maxPathBytes))
		case !filepath.IsLocal(entry.Name):
			return fmt.Errorf("the archive's entry %.200q is outside its folder", entry.Name)
		case slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git"):
			// git would run what its configuration says.
			return fmt.Errorf("the archive's entry %.200q is in a .git folder; leave that out of the artifact", entry.Name)
		case kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink:
			return fmt.Errorf("the archive's entry %.200q is not a file, a folder or a link", entry.Name)
		case entry.UncompressedSize64 > left:
			return fmt.Errorf("%w: it unpacks to more than %d MB", ErrLimit, limits.Bytes>>20)
		}
		left -= entry.UncompressedSize64
		for ; name != "." && !names[name]; name = path.Dir(name) {
			names[name] = true
		}
		if max(len(names), len(entries)) > limits.Files {
			return fmt.Errorf("%w: it holds more than %d files", ErrLimit, limits.Files)
		}
	}
	return nil
}

// extract makes the links last, so that no file is written through one, and
// checks them once all are there, since two can lead out where neither does alone.
func extract(entries []*zip.File, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var links []*zip.File
	for _, entry := range entries {
		name := path.Clean(entry.Name)
		switch err = root.MkdirAll(path.Dir(name), 0o755); {
		case err != nil:
		case entry.Mode().IsDir():
			err = root.MkdirAll(name, 0o755)
		case entry.Mode().IsRegular():
			err = extractFile(root, name, entry)
		default:
			links = append(links, entry)
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", entry.Name, err)
		}
	}
	for _, link := range links {
		if err := extractLink(root, link); err != nil {
			return fmt.Errorf("%.200q: %w", link.Name, err)
		}
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	for _, link := range links {
		if !compose.Inside(dir, filepath.Join(dir, link.Name)) {
			return fmt.Errorf("%.200q: %w", link.Name, errEscapingLink)
		}
	}
	return nil
}

var errEscapingLink = errors.New("the link leads outside its folder; replace it with a copy")

func extractFile(root *os.Root, name string, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	// As in git, the one permission that travels is whether a file is executable.
	mode := fs.FileMode(0o644)
	if entry.Mode()&0o100 != 0 {
		mode = 0o755
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func extractLink(root *os.Root, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	target, err := io.ReadAll(bounded.Reader(content, maxPathBytes))
	if err != nil {
		return err
	}
	if path.IsAbs(string(target)) {
		return errEscapingLink
	}
	return root.Symlink(string(target), path.Clean(entry.Name))
}
