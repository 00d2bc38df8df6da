package k6

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
)

var moduleExtensions = []string{"", ".js", ".mjs", ".cjs", ".ts"}

// Vendor fetches a script's remote imports once. It copies the script and its
// files below dir, with those imports pointed at their copies, and returns the
// script's path there. Without remote imports it returns "".
//
// Running k6's archive itself would fetch nothing either, but it would fix the
// options, which differ between the sides and between their starts.
func (b Binary) Vendor(ctx context.Context, script string, variables map[string]string, dir string) (string, error) {
	var archive bytes.Buffer
	var log process.Tail
	if err := b.archive(ctx, script, variables, dir, &archive, &log); err != nil {
		return "", fmt.Errorf("gather the script's imports: %w%s", err, log.Quote())
	}
	files, main, err := readArchive(&archive)
	if err != nil {
		return "", fmt.Errorf("read k6's archive of the script: %w", err)
	}
	var moves []string
	for name := range files {
		if address, remote := strings.CutPrefix(name, "https/"); remote {
			copied := url.URL{Scheme: "file", Path: filepath.Join(dir, name)}
			for _, quote := range []string{`"`, "'", "`"} {
				moves = append(moves, quote+"https://"+address+quote, `"`+copied.String()+`"`)
			}
		}
	}
	if len(moves) == 0 {
		return "", nil
	}
	move := strings.NewReplacer(moves...)
	for name, content := range files {
		if strings.HasPrefix(name, "https/") || slices.Contains(moduleExtensions, filepath.Ext(name)) {
			content = move.Replace(content)
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return "", fmt.Errorf("keep the script's imports: %w", err)
		}
	}
	return filepath.Join(dir, main), nil
}

// archive has k6 pack a module, its imports and the files that it opens.
func (b Binary) archive(ctx context.Context, module string, variables map[string]string, home string, archive, log io.Writer) error {
	return process.Run(ctx, process.Spec{
		Args: []string{string(b), "archive", "--quiet", "--no-color", "--include-system-env-vars", "--exclude-env-vars", "--archive-out", "-", module},
		Env:  Environment(variables, home), Dir: home, Stdout: archive, Stderr: log,
	})
}

// readArchive returns the files below "file/" and "https/", and the name of the main script.
func readArchive(r io.Reader) (files map[string]string, main string, err error) {
	files = map[string]string{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, "", err
		}
		if header.Typeflag == tar.TypeReg && filepath.IsLocal(header.Name) {
			content, err := io.ReadAll(archive)
			if err != nil {
				return nil, "", err
			}
			files[header.Name] = string(content)
		}
	}
	var metadata struct{ Filename string }
	if err := json.Unmarshal([]byte(files["metadata.json"]), &metadata); err != nil {
		return nil, "", err
	}
	script, err := url.Parse(metadata.Filename)
	if err != nil {
		return nil, "", err
	}
	main = filepath.Join("file", filepath.Join("/", script.Path))
	files[main] = files["data"]
	delete(files, "data")
	delete(files, "metadata.json") // it holds the options, and they may hold secrets
	return files, main, nil
}
