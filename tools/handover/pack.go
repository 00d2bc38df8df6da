package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/handover/internal/bundle"
	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// What pack leaves, and the dotenv-vars job keeps.
const (
	packDir    = "cperf-handover"
	bundleFile = "bundle.zip"
	dotenvFile = "variables.env"
)

type packFlags struct {
	Folder        string `arg:"" optional:"" default:"." help:"The test folder, or the repository that holds it."`
	Component     string `from:"CPERF_COMPONENT" placeholder:"NAME" help:"The component's name, if it is not the repository's."`
	Variables     string `from:"CPERF_VARIABLES" placeholder:"LINES" help:"Variables for the Compose file and the scripts, one NAME=value on each line."`
	BaseVariables string `from:"CPERF_BASE_VARIABLES" placeholder:"LINES" help:"Those that differ for base."`
	Secrets       string `from:"CPERF_SECRETS" placeholder:"NAMES" help:"Variables of the central project to pass on and mask."`
	GitCryptKey   string `from:"CPERF_GIT_CRYPT_KEY_VARIABLE" placeholder:"NAME" help:"The central project's variable that holds the git-crypt key."`
	BaseRef       string `from:"CPERF_BASE_REF" placeholder:"REF" help:"The commit to compare with, or 'none'. In a merge request, the merge base by default."`
	Budget        string `from:"CPERF_BUDGET" placeholder:"60s" help:"The wall time for each test's comparison."`
	ImageVariable string `from:"CPERF_IMAGE_VARIABLE" placeholder:"NAME" help:"The variable that carries a commit's SHA into an image tag."`
	ImageTag      string `from:"CPERF_IMAGE_TAG" placeholder:"full|short" help:"The form of that SHA."`
	JudgingJobs   int    `from:"CPERF_JUDGING_JOBS" default:"1" placeholder:"N" help:"How many jobs judge this merge request."`
	Paths         string `from:"CPERF_PATHS" placeholder:"LINES" help:"More files and folders to pack, one on each line, from the root of the repository."`
	Blocking      bool   `from:"CPERF_BLOCKING" help:"Ask the central pipeline to fail when the gate does."`
}

// packing is one call of pack.
type packing struct {
	entry.Process
	flags    packFlags
	progress *cli.Progress
	subject  artifact.Subject
	manifest bundle.Manifest
	folder   *config.Folder
	file     *config.File
	// out and scratch are absolute.
	out, scratch string
}

// pack leaves a bundle even for a faulty test: the central project puts its reason in the note.
func pack(ctx context.Context, p entry.Process, f packFlags) (err error) {
	k := &packing{Process: p, flags: f, progress: cli.NewProgress(p)}
	k.subject = config.Subject(ctx, p, config.Flags{Folder: f.Folder, Component: f.Component})
	here, err := filepath.Abs(".")
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if err == nil {
		k.scratch, err = newScratch()
	}
	if k.out = filepath.Join(here, packDir); err != nil {
		return err
	}
	defer os.RemoveAll(k.scratch)
	if err = k.pack(ctx); err != nil {
		failed := bundle.Manifest{Component: k.subject.Component, Failure: err.Error()}
		err = errors.Join(err, bundle.Write(filepath.Join(k.out, bundleFile), failed, nil))
	}
	return errors.Join(err, artifact.WriteText(filepath.Join(k.out, dotenvFile), k.dotenv()))
}

func (k *packing) pack(ctx context.Context) error {
	var problems cli.Problems
	if k.folder, problems = config.FindFolder(ctx, k.Process, k.flags.Folder); k.folder == nil {
		return problems.Err()
	}
	k.file, _ = config.Read(k.folder) // the validator reports its faults
	if err := k.describe(); err != nil {
		return err
	}
	head, err := k.selectHead(ctx)
	if err != nil {
		return err
	}
	sides := map[string]*bundle.Selection{bundle.Head: head}
	if base, err := k.selectBase(ctx); err != nil {
		return err
	} else if base != nil {
		sides[bundle.Base] = base
	}
	for _, warning := range head.Warnings {
		k.progress.Warnf("%s", warning)
	}
	file := filepath.Join(k.out, bundleFile)
	if err := bundle.Write(file, k.manifest, sides); err != nil {
		return err
	}
	k.progress.Infof("Packed %d files and folders in %s.", len(head.Paths()), filepath.Join(packDir, bundleFile))
	return k.rehearse(ctx, file)
}

// describe fills in the manifest, but for the base.
func (k *packing) describe() error {
	f := k.flags
	given := config.Flags{Variables: f.Variables, BaseVariables: f.BaseVariables, Secret: []string{f.Secrets}}
	set, problems := given.HeadVariables()
	overrides, more := given.BaseOverrides()
	problems = append(problems, more...)
	for _, name := range k.file.PassVariables {
		value, isSet := k.LookupEnv(name)
		if _, wins := set[name]; isSet && !wins {
			set[name] = value
		}
	}
	secrets, _ := secret.Check(append(given.Secrets(), k.file.Secrets...), k.LookupEnv) // most are set only downstream
	for _, variables := range []map[string]string{set, overrides} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if secrets.Mask(variables[name]) != variables[name] {
				problems = append(problems, cli.Problem{
					Cause: "the value of " + name + " holds a secret or a GitLab token, and the artifact would show it", Remedy: "keep it in the central project, and name it under secrets",
				})
			}
		}
	}
	k.manifest = bundle.Manifest{
		Component: k.subject.Component, Folder: k.folder.Dir, Variables: set, BaseVariables: overrides, Secrets: given.Secrets(),
		GitCryptKey: f.GitCryptKey, ImageVariable: f.ImageVariable, ImageTag: f.ImageTag, NoBase: f.BaseRef == config.NoBase,
		Budget: f.Budget, JudgingJobs: f.JudgingJobs, Blocking: f.Blocking, URLTarget: k.file.Has("target.url"),
	}
	return problems.Err()
}

func (k *packing) selectHead(ctx context.Context) (*bundle.Selection, error) {
	root := k.folder.Root
	s := bundle.Select(root, k.out)
	err := errors.Join(k.selectSetup(ctx, s, root, k.folder, k.subject.Commit, nil), k.selectSetup(ctx, s, root, k.folder, k.subject.Commit, k.manifest.BaseVariables))
	for _, script := range k.folder.Scripts {
		err = errors.Join(err, s.AddScript(filepath.Join(root, script)))
	}
	for _, contract := range k.folder.Contracts() {
		err = errors.Join(err, s.Add(filepath.Join(root, contract)))
	}
	for line := range strings.Lines(k.flags.Paths) {
		path := strings.TrimSpace(line)
		if path == "" {
			continue
		}
		if _, missing := os.Stat(filepath.Join(root, path)); missing != nil || !filepath.IsLocal(path) {
			return nil, cli.BadInputf("paths: the repository has no %s; give a file or folder from its root", path)
		}
		err = errors.Join(err, s.Add(filepath.Join(root, path)))
	}
	return s, err
}

// selectSetup takes the test folder, and what starts the component as one variant.
func (k *packing) selectSetup(ctx context.Context, s *bundle.Selection, root string, folder *config.Folder, commit string, overrides map[string]string) error {
	if err := s.Add(filepath.Join(root, folder.Dir)); err != nil || len(folder.ComposeFiles) == 0 {
		return err
	}
	tag := artifact.Variant{Variables: map[string]string{cmp.Or(k.flags.ImageVariable, shortSHAVariable): commit}}
	return s.AddProject(ctx, compose.Source{
		Root: root, File: filepath.Join(root, folder.ComposeFiles[0]), Allow: optIns,
		Variables: tag.With(k.file.Variables, k.manifest.Variables, overrides),
	})
}

// selectBase chooses the base commit as the validator would in a clone.
func (k *packing) selectBase(ctx context.Context) (*bundle.Selection, error) {
	ref := k.flags.BaseRef
	if ref == "" && len(k.manifest.BaseVariables) == 0 && !k.manifest.URLTarget {
		ref = config.MergeBase(k.Process)
	}
	if ref == "" || k.manifest.NoBase {
		return nil, nil
	}
	root := filepath.Join(k.scratch, "export")
	sha, err := git.Fetch(ctx, k.folder.Root, ref)
	if err == nil {
		err = git.Export(ctx, k.folder.Root, sha, root)
	}
	if err != nil && k.flags.BaseRef != "" {
		return nil, cli.BadInputf("base_ref: %w; give a branch, tag or commit of this repository", err)
	} else if err != nil && !k.imageHoldsCommit() {
		return nil, fmt.Errorf("the merge base cannot be handed over, so nothing could be compared: %w", err)
	} else if err != nil {
		k.progress.Warnf("the merge base's files stay behind, so it starts from its image and head's files: %v", err)
		return nil, nil
	}
	// A commit from before the tests were added borrows head's test folder.
	folder := config.FolderIn(ctx, root, k.folder.Dir)
	if folder == nil || len(folder.ComposeFiles) == 0 {
		if folder = k.folder; len(folder.ComposeFiles) > 0 {
			if err := git.CopyFolderInto(folder.Root, folder.Dir, root); err != nil {
				return nil, fmt.Errorf("copy the test folder to commit %.8s: %w", sha, err)
			}
		}
	}
	k.manifest.Base = sha
	s := bundle.Select(root)
	return s, k.selectSetup(ctx, s, root, folder, sha, k.manifest.BaseVariables)
}

// imageHoldsCommit reports whether a variable picks the image, so that base can start without its files.
func (k *packing) imageHoldsCommit() bool {
	files := k.folder.ComposeFiles
	return len(files) > 0 && (k.flags.ImageVariable != "" ||
		compose.Mentions(compose.Source{Root: k.folder.Root, File: filepath.Join(k.folder.Root, files[0]), Variables: k.manifest.Variables}, shortSHAVariable))
}

// rehearse validates the bundle rather than the clone, which also shows that
// nothing was left behind. Secrets and opt-ins are for the central project to refuse.
func (k *packing) rehearse(ctx context.Context, file string) error {
	w, err := openBundle(file, filepath.Join(k.scratch, "bundle"), bundle.Limits{Bytes: math.MaxInt64, Files: math.MaxInt})
	if err == nil {
		err = w.standIn(ctx, []git.Stub{{SHA: w.Base}})
	}
	if err != nil {
		return err
	}
	env := record{Subject: k.subject}.environment()
	for _, name := range slices.Concat(w.Secrets, k.file.Secrets) {
		if cause, _ := config.NameFault(name); cause == "" {
			env[name] = cmp.Or(k.Getenv(name), "value-from-the-central-project")
		}
	}
	args := w.validatorArgs(k.subject.Component, filepath.Join(k.scratch, artifact.PlanFile), optIns)
	if w.GitCryptKey != "" {
		args = append(args, "--git-crypt-later")
	}
	return step{binary: "validator", args: args, env: env, dir: k.scratch}.run(ctx, k.Process)
}

// survivesDotenv matches what GitLab neither expands nor trims.
var survivesDotenv = regexp.MustCompile(`^[\pL\pN_./:+-]([\pL\pN_./:+ -]{0,253}[\pL\pN_./:+-])?$`)

// dotenv holds only CPT's names. Every later job of the pipeline gets them, so
// a name as common as PROJECT_ID is left to the trigger job.
func (k *packing) dotenv() string {
	all := map[string]string{
		"JOB_WITH_ARTIFACTS": k.Getenv("CI_JOB_NAME"), jobVariable: k.Getenv("CI_JOB_ID"),
		componentVariable: k.subject.Component, shortSHAVariable: artifact.ImageTag{Short: true}.Of(k.subject.Commit),
	}
	if k.folder != nil && len(k.folder.Scripts) > 0 && len(k.folder.ComposeFiles) > 0 {
		all[scriptVariable], all[composeFileVariable] = k.folder.Scripts[0], k.folder.ComposeFiles[0]
	}
	maps.DeleteFunc(all, func(_, value string) bool { return !survivesDotenv.MatchString(value) })
	return strings.Join(append(assignments(all), ""), "\n")
}
