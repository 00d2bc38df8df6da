// Package bundle carries a test folder, and all that it refers to, to a project
// that has no clone. A bundle is a zip of a manifest, head's files and, where
// there is one, the base commit's.
//
// Whoever wrote the merge request wrote the bundle. Unpacking is therefore
// bounded in bytes and files, and neither writes nor links outside its folder.
package bundle

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// The entries at the top of a bundle. Base is absent where no commit travels.
const (
	manifestFile = "manifest.json"
	Head         = "head"
	Base         = "base"
)

const (
	maxManifestBytes = 1 << 20
	maxIgnoreBytes   = 1 << 20
)

// Manifest is what the component's pipeline asks for. It says nothing of who is asking.
type Manifest struct {
	artifact.Header
	Component string `json:"component,omitempty"`
	// Failure says why there is nothing to test.
	Failure string `json:"failure,omitempty"`

	Folder        string            `json:"folder,omitempty"`
	Variables     map[string]string `json:"variables,omitempty"`
	BaseVariables map[string]string `json:"base_variables,omitempty"`
	Secrets       []string          `json:"secrets,omitempty"`
	GitCryptKey   string            `json:"git_crypt_key,omitempty"`
	ImageVariable string            `json:"image_variable,omitempty"`
	ImageTag      string            `json:"image_tag,omitempty"`
	// Base is the commit whose files travel. NoBase turns the comparison off.
	Base        string `json:"base,omitempty"`
	NoBase      bool   `json:"no_base,omitempty"`
	Budget      string `json:"budget,omitempty"`
	JudgingJobs int    `json:"judging_jobs,omitempty"`
	Blocking    bool   `json:"blocking,omitempty"`
	// URLTarget says that the component needs no machine.
	URLTarget bool `json:"url_target,omitempty"`
}

// Write stores a bundle. The selections are keyed by Head and Base.
func Write(path string, manifest Manifest, sides map[string]*Selection) error {
	manifest.SchemaVersion = artifact.SchemaVersion
	return artifact.WriteFile(path, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		entry, err := archive.Create(manifestFile)
		if err == nil {
			err = json.NewEncoder(entry).Encode(manifest)
		}
		for _, side := range slices.Sorted(maps.Keys(sides)) {
			for _, name := range sides[side].Paths() {
				if err == nil {
					err = add(archive, filepath.Join(sides[side].root, name), side+"/"+name)
				}
			}
		}
		return errors.Join(err, archive.Close())
	})
}

func add(archive *zip.Writer, path, name string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	if header.SetMode(info.Mode()); info.IsDir() {
		header.Name += "/"
	}
	entry, err := archive.CreateHeader(header)
	if err != nil || info.IsDir() {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		if err == nil {
			_, err = io.WriteString(entry, target)
		}
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(entry, file)
	return err
}

// Open unpacks a bundle into a new folder and returns its manifest.
func Open(path, dir string, limits Limits) (manifest Manifest, err error) {
	if err := Unpack(path, dir, limits); err != nil {
		return manifest, err
	}
	data, err := textfile.Read(filepath.Join(dir, manifestFile), maxManifestBytes)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	switch {
	case manifest.SchemaVersion > artifact.SchemaVersion:
		err = fmt.Errorf("schema_version %d is newer than the %d that cperf %s reads", manifest.SchemaVersion, artifact.SchemaVersion, cli.Version())
	case err == nil && manifest.Failure == "" && !filepath.IsLocal(manifest.Folder):
		err = fmt.Errorf("the test folder %q is outside the repository", manifest.Folder)
	}
	if err != nil {
		return Manifest{}, cli.BadInputf("the bundle's manifest cannot be used: %w; include the same release of cperf in both projects", err)
	}
	return manifest, nil
}
