package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/handover/internal/bundle"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// CPT's names. Its users forward them, and pack reports them.
const (
	componentVariable   = "COMPONENT_SERVICE_NAME"
	shortSHAVariable    = "COMPONENT_MR_CI_COMMIT_SHA"
	scriptVariable      = "TEST_FILE_LOCATION"
	composeFileVariable = "DOCKER_COMPOSE_FILE_LOCATION"
)

// workspace is an unpacked test, outside the job's checkout.
type workspace struct {
	bundle.Manifest
	// root stands for the repository. baseFiles holds the files of Base.
	root, baseFiles string
}

func openBundle(file, dir string, limits bundle.Limits) (*workspace, error) {
	manifest, err := bundle.Open(file, dir, limits)
	if err != nil {
		return nil, err
	}
	w := &workspace{Manifest: manifest, root: filepath.Join(dir, bundle.Head), baseFiles: filepath.Join(dir, bundle.Base)}
	for _, side := range []string{w.root, w.baseFiles} {
		if err := os.MkdirAll(side, 0o755); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// unpack opens the fetched artifact: a bundle, or a test folder as CPT keeps it.
func (j *job) unpack() (*workspace, error) {
	dir := filepath.Join(j.scratch, "artifact")
	w := &workspace{root: dir}
	err := bundle.Unpack(j.path(fetchJob, archiveFile), dir, j.policy.limits())
	if _, missing := os.Stat(filepath.Join(dir, packDir, bundleFile)); err == nil && missing == nil {
		w, err = openBundle(filepath.Join(dir, packDir, bundleFile), filepath.Join(j.scratch, "bundle"), j.policy.limits())
	} else if err == nil {
		w.Folder = plainFolder(dir, j.Getenv(composeFileVariable), j.Getenv(scriptVariable))
	}
	if errors.Is(err, bundle.ErrLimit) {
		err = fmt.Errorf("%w; leave files out with .dockerignore, or raise max_unpacked_mb or max_files in %s", err, j.policy.file)
	}
	return w, err
}

// plainFolder returns the folder above CPT's setup or k6_test folder. Without
// either, the validator looks at the top under the usual names.
func plainFolder(root string, locations ...string) string {
	for _, location := range locations {
		for dir := filepath.Clean(location); filepath.IsLocal(dir) && dir != "."; dir = filepath.Dir(dir) {
			name := filepath.Base(dir)
			if info, err := os.Stat(filepath.Join(root, dir)); err == nil && info.IsDir() && (name == "setup" || strings.HasPrefix(name, "k6")) {
				return filepath.Dir(dir)
			}
		}
	}
	return "."
}

// read returns the test folder and its cperf.yml, whose faults are left to the validator.
func (w *workspace) read(ctx context.Context) (*config.Folder, *config.File, error) {
	inRoot := entry.Process{LookupEnv: func(name string) (string, bool) { return w.root, name == "CI_PROJECT_DIR" }}
	folder, problems := config.FindFolder(ctx, inRoot, filepath.Join(w.root, w.Folder))
	if folder == nil {
		for i := range problems {
			problems[i].File = cmp.Or(strings.TrimPrefix(strings.TrimPrefix(problems[i].File, w.root), "/"), "the artifact")
		}
		return nil, nil, problems.Err()
	}
	if folder.Root != w.root {
		return nil, nil, cli.BadInputf("the test folder %s is outside the artifact", w.Folder)
	}
	file, _ := config.Read(folder)
	return folder, file, nil
}

// secrets names every variable that the test asks for.
func (w *workspace) secrets(file *config.File) []string {
	names := slices.Concat(w.Secrets, file.Secrets, []string{w.GitCryptKey})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// adoptMergeBase compares with a commit whose files did not travel. That is
// sound only where a variable picks the image, and head's files then serve both.
func (w *workspace) adoptMergeBase(folder *config.Folder, file *config.File, mergeBase string) {
	if w.Base != "" || w.NoBase || len(w.BaseVariables) > 0 || len(folder.ComposeFiles) == 0 || file.Has("target.url") {
		return
	}
	source := compose.Source{Root: w.root, File: filepath.Join(w.root, folder.ComposeFiles[0]), Variables: w.Variables}
	if w.ImageVariable != "" || compose.Mentions(source, shortSHAVariable) {
		w.Base, w.baseFiles = mergeBase, w.root
	}
}

// standIn lets the steps check Base out, though there is no clone. The line begins with Base.
func (w *workspace) standIn(ctx context.Context, line []git.Stub) error {
	if w.Base == "" {
		return git.StandIn(ctx, w.root, nil, "")
	}
	return git.StandIn(ctx, w.root, line, w.baseFiles)
}

// validatorArgs spells each value with its flag, so that none can pass for another flag.
func (w *workspace) validatorArgs(component, plan string, allow []string) []string {
	flags := config.Flags{
		Folder: filepath.Join(w.root, w.Folder), Component: component, Secret: w.Secrets, Allow: allow,
		Set: assignments(w.Variables), BaseSet: assignments(w.BaseVariables), BaseRef: w.Base,
		ImageVariable: w.ImageVariable, ImageTag: w.ImageTag, JudgingJobs: max(w.JudgingJobs, 1), GitCryptKey: w.GitCryptKey,
	}
	if w.NoBase {
		flags.BaseRef = config.NoBase
	}
	args := append(flags.Args(), "--out="+plan)
	if w.Budget != "" {
		args = append(args, "--budget="+w.Budget)
	}
	return args
}

func assignments(all map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, name+"="+all[name])
	}
	return list
}
