package compose

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
)

// loadedName is the project's name until a run gives it a unique one.
const loadedName = "cperf"

// compose-go has only global switches for its log and its env-file parsers.
func init() {
	logrus.SetOutput(io.Discard)
	dotenv.RegisterFormat(dotenv.DotEnv, parseEnvFile)
	dotenv.RegisterFormat("raw", parseRawEnvFile)
}

// loading is the state of one call of Load.
type loading struct {
	Source
	// environment is what the main file is interpolated from.
	environment map[string]string
	// documents holds the main file first, then those it includes or extends.
	documents []document
	visited   map[string]bool
	mentioned map[string]bool
	growth    growth
	// blanks names the unset variable on a line, the likely cause of a fault there.
	blanks map[position]string
	// uninterpolated lists the lines whose interpolation failed. Each has one problem.
	uninterpolated []position
	problems       cli.Problems
	warnings       []string
	// locked has a problem for each encrypted file that the project needs.
	locked cli.Problems
	// uses lists the paths that were found to be inside the repository.
	uses []Use
	// loadTools lists the services that were left out as such.
	loadTools []string
}

// Load reads a Compose project and checks it. It returns the project, or every
// problem that it can find, with paths relative to the root.
func Load(ctx context.Context, source Source) (*Project, cli.Problems) {
	l, content := survey(source)
	unread := l.locked
	project, problems := l.load(ctx, content)
	if project == nil && len(unread) > 0 {
		// Whatever else seems wrong may be for want of these files.
		return nil, unread
	}
	return project, problems
}

func (l *loading) load(ctx context.Context, content []byte) (*Project, cli.Problems) {
	if len(l.problems) > len(l.uninterpolated) {
		// compose-go must not follow a path that the survey refused.
		return nil, l.sortedProblems()
	}
	model, err := l.build(ctx, content, true)
	if err != nil {
		l.diagnose(ctx, err)
	} else {
		l.leaveOut(model)
		l.checkModel(model)
	}
	if len(l.problems) == 0 {
		model = l.resolveEnvironment(model)
	}
	if len(l.problems) > 0 {
		return nil, l.sortedProblems()
	}
	return &Project{model: model, root: l.Root, warnings: l.warnings, loadTools: l.loadTools, clues: l.Clues}, nil
}

// diagnose looks for the faults behind the one that compose-go stopped at, by
// loading what is left of the main file without its faulty keys.
func (l *loading) diagnose(ctx context.Context, first error) {
	l.checkSchema()
	if len(l.documents) > 0 {
		rest, _ := yaml.Marshal(l.documents[0].data) // it came from YAML
		if model, err := l.build(ctx, bytes.ReplaceAll(rest, []byte("$"), []byte("$$")), false); err == nil {
			l.leaveOut(model)
			l.checkModel(model)
		}
	}
	if len(l.uninterpolated) == 0 {
		l.explain(first)
	}
}

// Mentions reports whether a Compose file, or one that it includes or extends,
// interpolates a variable. It works on files that do not load without it.
func Mentions(source Source, variable string) bool {
	l, _ := survey(source)
	return l.mentioned[variable]
}

// survey reads every file of the project, and returns the main file's text.
func survey(source Source) (*loading, []byte) {
	l := &loading{Source: source, visited: map[string]bool{}, mentioned: map[string]bool{}, blanks: map[position]string{}}
	given := map[string]string{consts.ComposeProjectName: loadedName}
	maps.Copy(given, source.Variables)
	maps.DeleteFunc(given, func(name, _ string) bool { return secret.Reserved(name) })
	dir := filepath.Dir(source.File)
	l.environment = l.withDotEnv(given, dir)
	if !l.confine(position{file: source.File}, "the file", source.File) {
		return l, nil
	}
	return l, l.surveyFile(source.File, scope{dir: dir, variables: l.environment})
}

// build runs compose-go. Without strict it overlooks what it can, so that the
// checks of the model can run beside a fault in the schema.
func (l *loading) build(ctx context.Context, content []byte, strict bool) (*types.Project, error) {
	return l.buildFiles(ctx, []types.ConfigFile{{Filename: l.File, Content: content}}, func(o *loader.Options) {
		o.SkipValidation, o.SkipConsistencyCheck = !strict, !strict
	})
}

func (l *loading) buildFiles(ctx context.Context, files []types.ConfigFile, skip func(*loader.Options)) (model *types.Project, err error) {
	// compose-go asserts types that only its schema guarantees, some before it has checked them.
	defer func() {
		if cause := recover(); cause != nil {
			model, err = nil, fmt.Errorf("a value has the wrong type (%v)", cause)
		}
	}()
	details := types.ConfigDetails{
		WorkingDir:  filepath.Dir(l.File),
		ConfigFiles: files,
		Environment: maps.Clone(l.environment),
	}
	model, err = loader.LoadWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName(loadedName, true)
		o.Profiles = strings.FieldsFunc(l.environment[consts.ComposeProfiles], func(r rune) bool { return r == ',' || r == ' ' })
		skip(o)
		// These read files, whose paths have not been checked yet.
		o.SkipResolveEnvironment, o.SkipResolveLabels = true, true
	})
	if err != nil {
		return nil, err
	}
	return model.WithoutUnnecessaryResources(), nil
}

// resolveEnvironment leaves nothing in the model for Compose to look up in its
// own environment later.
func (l *loading) resolveEnvironment(model *types.Project) *types.Project {
	model, err := model.WithServicesEnvironmentResolved(true)
	if err == nil {
		model, err = model.WithServicesLabelsResolved(true)
	}
	if err != nil {
		l.explain(err)
		return nil
	}
	model.DisabledServices, model.DisabledJobs = nil, nil
	for _, name := range model.ServiceNames() {
		service := model.Services[name]
		l.dropUnset(service.Environment, "services", name, "environment")
		if service.Build != nil {
			l.dropUnset(service.Build.Args, "services", name, "build", "args")
		}
		for _, hook := range service.PreStart {
			l.dropUnset(hook.Environment, "services", name, "pre_start")
		}
		for _, hook := range slices.Concat(service.PostStart, service.PreStop) {
			l.dropUnset(hook.Environment.Resolve(model.Environment.Resolve), "services", name)
		}
	}
	return model
}

func (l *loading) dropUnset(variables types.MappingWithEquals, path ...string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if variables[name] == nil {
			delete(variables, name)
			l.warnUnset(l.locate(append(path, name)...), name)
		}
	}
}
