package compose

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/consts"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// Outline is a service of a Compose file that was not written for cperf. Paths are absolute.
type Outline struct {
	Service
	// Context, Dockerfile and Stage say how it is built.
	Context, Dockerfile, Stage string
	// Command is the words of its command, joined by spaces.
	Command     string
	Environment map[string]string
	EnvFiles    []string
	// HostFolders holds the places in the container where it mounts a path from outside the repository.
	HostFolders []string
	// ExternalNetworks and ExternalVolumes are those that it uses and the file does not create.
	ExternalNetworks, ExternalVolumes []string
	// Refused is true if Load would refuse something other than its env files and HostFolders.
	Refused bool
}

// Outlines describes the services of every profile, even where Load would refuse
// the project. Overrides are further files, merged into the source's in order.
func Outlines(ctx context.Context, source Source, overrides ...string) ([]Outline, cli.Problems) {
	l, content := survey(source)
	if len(l.problems) > len(l.uninterpolated) {
		return nil, l.sortedProblems()
	}
	files := []types.ConfigFile{{Filename: l.File, Content: content}}
	for _, file := range overrides {
		if l.confine(position{file: file}, "the file", file) {
			files = append(files, types.ConfigFile{Filename: file, Content: l.surveyFile(file, scope{dir: filepath.Dir(l.File), variables: l.environment})})
		}
	}
	if len(l.problems) > len(l.uninterpolated) {
		return nil, l.sortedProblems()
	}
	model, err := l.sketch(ctx, files)
	if err != nil {
		l.standInForUnset()
		model, err = l.sketch(ctx, files)
	}
	if err != nil {
		l.diagnose(ctx, err)
		return nil, l.sortedProblems()
	}
	dropClockMounts(model)
	var outlines []Outline
	for _, service := range (&Project{model: model}).Services() {
		outlines = append(outlines, l.outline(model, service))
	}
	return outlines, nil
}

// sketch is build for all profiles and several files.
func (l *loading) sketch(ctx context.Context, files []types.ConfigFile) (*types.Project, error) {
	l.environment[consts.ComposeProfiles] = "*"
	return l.buildFiles(ctx, files, func(o *loader.Options) { o.SkipConsistencyCheck = true })
}

// standInForUnset gives a value, which passes for a port too, to each variable that has neither one nor a default.
func (l *loading) standInForUnset() {
	names := slices.Collect(maps.Values(l.blanks))
	for _, doc := range l.documents {
		names = slices.AppendSeq(names, maps.Keys(template.ExtractVariables(doc.data, template.DefaultPattern)))
	}
	for _, name := range names {
		if l.environment[name] == "" {
			l.environment[name] = "1"
		}
	}
}

func (l *loading) outline(model *types.Project, service Service) Outline {
	config := model.Services[service.Name]
	o := Outline{Service: service, Command: strings.Join(config.Command, " "), Environment: config.Environment.ToMapping()}
	if build := config.Build; build != nil {
		o.Context, o.Dockerfile, o.Stage = build.Context, absolute(build.Context, build.Dockerfile), build.Target
	}
	for _, network := range slices.Sorted(maps.Keys(config.Networks)) {
		if model.Networks[network].External {
			o.ExternalNetworks = append(o.ExternalNetworks, network)
		}
	}
	config.Volumes = slices.DeleteFunc(slices.Clone(config.Volumes), func(mount types.ServiceVolumeConfig) bool {
		if mount.Type == types.VolumeTypeVolume && model.Volumes[mount.Source].External {
			o.ExternalVolumes = append(o.ExternalVolumes, mount.Source)
		}
		outside := mount.Type == types.VolumeTypeBind && !engineSocket.MatchString(mount.Source) && !Inside(l.Root, mount.Source)
		if outside {
			o.HostFolders = append(o.HostFolders, mount.Target)
		}
		return outside
	})
	for _, file := range config.EnvFiles {
		if file.Required {
			o.EnvFiles = append(o.EnvFiles, file.Path)
		}
	}
	config.EnvFiles = nil
	o.Refused = l.refusal(model, config) != ""
	return o
}

// ReadEnvFile returns what can be read of the variables in one of a repository's env files.
func ReadEnvFile(root, file string) map[string]string {
	if !Inside(root, file) {
		return nil
	}
	return (&loading{Source: Source{Root: root, File: file}}).withEnvFiles(nil, file)
}
