package scaffold

import (
	"context"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

func (f Flags) check() error {
	var problems cli.Problems
	refuse := func(wrong bool, cause, remedy string) {
		if wrong {
			problems = append(problems, cli.Problem{Cause: cause, Remedy: remedy})
		}
	}
	address, err := url.Parse(f.URL)
	web := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
	refuse(f.URL != "" && !web, "--url is not an HTTP address", "write it in full, as in http://localhost:8080")
	refuse(web && address.User != nil, "--url holds credentials, which would be committed", "leave them out, and pass them to the script as a secret")
	refuse(f.URL != "" && f.Port != 0, "--port does not apply to --url", "put the port in the address")
	refuse(f.Build != "" && f.Command == "", "--build goes with --command", "give both")
	refuse(f.Service != "" && f.Dockerfile+f.Command+f.URL != "", "--service applies only to a Compose file", "leave it out")
	for _, path := range f.Path {
		refuse(!strings.HasPrefix(path, "/"), "--path "+path+" does not begin with /", "give a path such as /search?q=shoes")
	}
	return problems.Err()
}

// given returns the absolute path of a flag's file, which may be relative to the
// current folder or to the component's.
func (d *Draft) given(path string) (string, error) {
	for _, candidate := range []string{path, filepath.Join(d.repo.dir, path)} {
		file, _ := realPath(candidate) // Stat fails too
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && compose.Inside(d.Root, file) {
			return file, nil
		}
	}
	return "", cli.Problem{File: path, Cause: "no such file in the repository", Remedy: "correct the path"}.Err()
}

// Check returns what keeps the written folder from starting its component, and what is doubtful.
// Of a Compose file that was there already, it adds the main service to Found.
func (d *Draft) Check(ctx context.Context, p entry.Process) (problems cli.Problems, warnings []string) {
	folder, problems := config.FindFolder(ctx, p, d.Folder)
	if folder == nil {
		return problems, nil
	}
	settings, problems := config.Read(folder)
	switch {
	case len(problems) > 0, settings.Has("target.command"), settings.Has("target.url"):
		return problems, nil
	case len(folder.ComposeFiles) == 0:
		return cli.Problems{settings.Problem("", "nothing says how the component starts", "fill in target.command or target.url")}, nil
	}
	variables := map[string]string{}
	for _, name := range append(settings.Secrets, settings.PassVariables...) {
		variables[name] = p.Getenv(name)
	}
	maps.Copy(variables, settings.Variables)
	project, problems := compose.Load(ctx, compose.Source{
		Root: folder.Root, File: filepath.Join(folder.Root, folder.ComposeFiles[0]), Variables: variables,
		Keep: settings.Target.NamedServices(), Clues: folder.Clues(),
	})
	if project == nil {
		return problems, nil
	}
	main, err := project.MainService(settings.Target.Service)
	var entry compose.Service
	if err == nil {
		entry, err = project.Open(main)
	}
	if err != nil {
		problems = cli.Problems{{File: folder.ComposeFiles[0], Cause: err.Error()}}
	} else if !slices.ContainsFunc(d.Files, func(file File) bool { return filepath.Base(file.Path) == filepath.Base(folder.ComposeFiles[0]) }) {
		d.foundf("The main service is %s.", compose.DescribeMain(main, entry.Name))
	}
	return problems, project.Warnings()
}
