// Package scaffold drafts a test folder from what a repository shows of itself.
// It starts nothing, refers to the repository's own files instead of copying
// them, marks each guess, and never replaces a file.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Flags says what the repository does not show, or overrules it.
type Flags struct {
	Dir        string   `arg:"" optional:"" default:"." help:"The repository, or one component's folder in it."`
	Compose    string   `xor:"start" placeholder:"FILE" help:"The Compose file to start the component from."`
	Dockerfile string   `xor:"start" placeholder:"FILE" help:"The Dockerfile to build it from."`
	Command    string   `xor:"start" placeholder:"LINE" help:"Start it without Docker, by a shell command that listens on $PORT."`
	URL        string   `xor:"start" name:"url" placeholder:"URL" help:"Load something that is already running."`
	Build      string   `placeholder:"LINE" help:"A shell command to run once before --command."`
	Service    string   `placeholder:"NAME" help:"The Compose service under test."`
	Port       uint16   `placeholder:"N" help:"The port that the container or the command listens on."`
	OpenAPI    string   `xor:"requests" name:"openapi" placeholder:"FILE" help:"The OpenAPI 3 or Swagger 2 document to take requests from."`
	Path       []string `xor:"requests" sep:"none" placeholder:"/PATH" help:"A path to load instead. Repeatable."`
}

// Draft is the part of a test folder that is missing. Paths are absolute.
type Draft struct {
	// Root is the repository, and Folder the test folder.
	Root, Folder string
	// Found says what the draft rests on, and Guesses what the user should check.
	Found, Guesses []string
	// Kept lists the files that made a part of the draft needless.
	Kept  []string
	Files []File

	flags Flags
	repo  repository
	// scripts are the k6 tests that the repository has.
	scripts []k6script.Script
}

// File is one file of a draft.
type File struct{ Path, Content string }

// New looks at a repository, and writes nothing.
func New(ctx context.Context, p entry.Process, f Flags) (*Draft, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	dir, err := realPath(f.Dir)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return nil, cli.Problem{File: f.Dir, Cause: "no such folder", Remedy: "give the folder of the repository or of one component"}.Err()
	}
	d := &Draft{Root: dir, flags: f}
	if top, ok := git.Toplevel(ctx, dir); ok && compose.Inside(top, dir) {
		d.Root, _ = realPath(top) // git has just found it
	}
	if d.Folder, err = config.FolderFor(dir); err != nil {
		return nil, err
	}
	d.repo = explore(filepath.Dir(d.Folder), d.Folder, foreignFolder)
	existing := &config.Folder{Root: d.Root}
	if folder, problems := config.FindFolder(ctx, p, d.Folder); folder != nil {
		existing = folder
	} else if _, err := os.Lstat(d.Folder); err == nil {
		return nil, problems.Err()
	}
	return d, d.complete(ctx, existing)
}

func (d *Draft) complete(ctx context.Context, existing *config.Folder) error {
	settings, _ := config.Read(existing) // Check reports its problems
	starts := len(existing.ComposeFiles) > 0 || settings.Has("target.command") || settings.Has("target.url")
	if f := d.flags; starts && f.Compose+f.Dockerfile+f.Command+f.URL != "" || existing.Config != "" && f.Command+f.URL != "" {
		return cli.Problem{File: d.relative(d.Folder), Cause: "is set up already, and init replaces nothing", Remedy: "edit target in its cperf.yml, or remove the folder first"}.Err()
	}
	for _, kept := range slices.Concat([]string{existing.Config}, existing.ComposeFiles, existing.Scripts) {
		if kept != "" {
			d.Kept = append(d.Kept, filepath.Join(existing.Root, kept))
		}
	}
	api, err := d.readAPI()
	if err != nil {
		return err
	}
	c := &component{
		Command: d.flags.Command, Build: d.flags.Build, URL: d.flags.URL, Port: int(d.flags.Port), Starts: starts,
		Variables: map[string]string{}, sources: d.repo.dir,
	}
	needsScript := len(existing.Scripts) == 0 && !settings.Has("scripts")
	search := needsScript && len(d.flags.Path) == 0 && d.flags.OpenAPI == ""
	if d.scripts = existing.Sources(); search {
		d.scripts = d.findScripts()
	}
	if starts || c.Command+c.URL != "" {
		d.locate(ctx, c, existing)
	} else if err := d.containerize(ctx, c, api); err != nil {
		return err
	}
	if search && existing.Config == "" {
		d.useScripts(c)
	} else if search && len(d.scripts) > 0 {
		d.guessf("to use the repository's k6 scripts, such as %s, list them under scripts in cperf.yml", d.scripts[0][0].Path)
	}
	if existing.Config == "" {
		d.add("cperf.yml", c)
	}
	if needsScript && len(c.Scripts) == 0 {
		d.addScript(c, api)
	}
	return nil
}

// Write creates the files. After an error, none of them is left.
func (d *Draft) Write() error {
	for i, file := range d.Files {
		if err := create(file); err != nil {
			for _, written := range d.Files[:i] {
				_ = os.Remove(written.Path) // the first error matters more
			}
			if errors.Is(err, fs.ErrExist) {
				return cli.Problem{File: d.relative(file.Path), Cause: "something is in its way, and init replaces nothing", Remedy: "move that aside"}.Err()
			}
			return cli.BadInputf("write the test folder: %w", err)
		}
	}
	return nil
}

func create(file File) error {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString(file.Content)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(file.Path) // half a file would be kept by the next call
	}
	return err
}

// Include returns the lines for .gitlab-ci.yml.
func (d *Draft) Include() string {
	inputs := map[string]string{}
	if folder := d.relative(d.Folder); folder != filepath.Base(folder) {
		inputs["folder"], inputs["component"] = folder, d.name()
	}
	return render("include.yml", inputs)
}

func (d *Draft) relative(path string) string { return relativeTo(d.Root, path) }

func (d *Draft) foundf(format string, args ...any) {
	d.Found = append(d.Found, fmt.Sprintf(format, args...))
}

func (d *Draft) guessf(format string, args ...any) {
	if guess := fmt.Sprintf(format, args...); !slices.Contains(d.Guesses, guess) {
		d.Guesses = append(d.Guesses, guess)
	}
}
