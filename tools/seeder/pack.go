package seeder

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// readTokenVariable holds the token of the pack, whose scripts never get cperf's own.
const readTokenVariable = "GITLAB_READ_TOKEN"

//go:embed pack
var pack embed.FS

var webTests = []string{"web_job.js", "web_pipelines.js"}

type packFlags struct {
	Folder string `arg:"" help:"The test folder to write. It must be new or empty."`
	Seed   string `default:"seed.json" placeholder:"FILE" help:"What ci-seeder seed wrote. Default: seed.json."`
}

func writePack(p entry.Process, f packFlags) error {
	var record artifact.Seeded
	if err := artifact.Read(f.Seed, &record); err != nil {
		return err
	}
	jobless := slices.ContainsFunc(record.Pipelines, func(pipeline artifact.SeededPipeline) bool { return len(pipeline.Jobs) == 0 })
	if !record.Complete || len(record.Pipelines) == 0 || jobless {
		return cli.Problem{File: f.Seed, Cause: "the seeding has not finished", Remedy: "run the same ci-seeder seed again"}.Err()
	}
	if entries, err := os.ReadDir(f.Folder); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cli.Problem{File: f.Folder, Cause: "this is not an empty folder", Remedy: "name a new one"}.Err()
	}
	if err := copyPack(f.Folder, &record); err != nil {
		return fmt.Errorf("write the pack: %w", err)
	}
	if !record.Public {
		cli.NewProgress(p).Warnf("the two tests of web pages are left out, as no token opens a private project's pages; seed with --public to have them")
	}
	fmt.Fprintf(p.Stdout, "Wrote %s. Put a token of read_api scope in %s, and run:\n  cperf run --secret %[2]s %[1]s\n", f.Folder, readTokenVariable)
	return nil
}

func copyPack(folder string, record *artifact.Seeded) error {
	files, err := fs.Sub(pack, "pack")
	if err != nil {
		return err
	}
	if err := os.CopyFS(folder, files); err != nil {
		return err
	}
	for _, name := range webTests {
		if !record.Public {
			err = errors.Join(err, os.Remove(filepath.Join(folder, "k6-test", name)))
		}
	}
	return errors.Join(err,
		artifact.Write(filepath.Join(folder, artifact.SeedFile), record),
		artifact.WriteFile(filepath.Join(folder, "cperf.yml"), func(w io.Writer) error {
			_, err := fmt.Fprintf(w, settings, strings.ReplaceAll(record.URL, "$", "$$"))
			return err
		}))
}

const settings = `component: ci-api
target:
  url: %q
ready: {path: /api/v4/version}
variables:
  RATE: 10 # requests a second
  DURATION: 30s # of each test
`
