package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/secret"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

// locator finds a key below one service, volume or network.
type locator func(path ...string) position

func (l *loading) below(prefix ...string) locator {
	return func(path ...string) position { return l.locate(slices.Concat(prefix, path)...) }
}

func (l *loading) checkModel(model *types.Project) {
	// A value that still holds its ${...} has its problem, and would only get false ones here.
	known := len(l.problems)
	defer func() {
		l.problems = append(l.problems[:known], slices.DeleteFunc(l.problems[known:], l.isUninterpolated)...)
	}()
	if len(model.Services) == 0 {
		l.report(l.locate("services"), "there is no service to start", "add one, or select a profile with --set COMPOSE_PROFILES=NAME")
	}
	for _, name := range model.ServiceNames() {
		l.checkService(model, model.Services[name])
	}
	for name, job := range model.Jobs {
		l.checkContainer(job.ContainerSpec, l.below("jobs", name))
		l.checkBuild(job.Build, job.Image, l.below("jobs", name, "build"))
	}
	for name, volume := range model.Volumes {
		l.checkVolume(volume, l.below("volumes", name))
	}
	for name, network := range model.Networks {
		if network.Name == "host" || slices.Contains([]string{"host", "macvlan", "ipvlan"}, network.Driver) {
			l.needs(artifact.AllowHostNetwork, l.locate("networks", name), "the network "+name)
		}
	}
	for name, file := range model.Secrets {
		l.checkFileObject(types.FileObjectConfig(file), "the secret's file", l.below("secrets", name))
	}
	for name, file := range model.Configs {
		l.checkFileObject(types.FileObjectConfig(file), "the config's file", l.below("configs", name))
	}
}

func (l *loading) isUninterpolated(problem cli.Problem) bool {
	return slices.ContainsFunc(l.uninterpolated, func(at position) bool {
		return l.relative(at.file) == problem.File && at.line == problem.Line
	})
}

func (l *loading) checkService(model *types.Project, service types.ServiceConfig) {
	at := l.below("services", service.Name)
	l.checkContainer(service.ContainerSpec, at)
	l.checkBuild(service.Build, service.Image, l.below("services", service.Name, "build"))
	for i, hook := range service.PreStart {
		l.checkContainer(hook.ContainerSpec, l.below("services", service.Name, "pre_start", fmt.Sprint(i)))
	}
	for key, hooks := range map[string][]types.ServiceHook{"post_start": service.PostStart, "pre_stop": service.PreStop} {
		if slices.ContainsFunc(hooks, func(hook types.ServiceHook) bool { return hook.Privileged }) {
			l.needs(artifact.AllowPrivileged, at(key), "a privileged hook")
		}
	}
	switch image := service.Image; {
	case service.Provider != nil:
		l.needs(artifact.AllowPrivileged, at("provider"), "a provider, which runs a program on the host,")
	case service.Build != nil:
	case image == "":
		l.report(at("image"), fmt.Sprintf("service %q has neither an image nor a build context specified", service.Name), "give it image or build")
	case strings.HasSuffix(image, ":") || strings.HasSuffix(image, "@") || strings.ContainsAny(image[:1], "/:"):
		l.report(at("image"), fmt.Sprintf("the image name %q is incomplete", image), "write it as NAME:TAG")
	}
	for name, dependency := range service.DependsOn {
		if _, ok := model.Services[name]; !ok && dependency.Required {
			cause := fmt.Sprintf("service %q depends on undefined service %q", service.Name, name)
			l.report(at("depends_on", name), cause, spelling.Remedy(name, model.ServiceNames()))
		}
	}
}

func (l *loading) checkContainer(container types.ContainerSpec, at locator) {
	l.checkPrivileges(container, at)
	for _, file := range container.EnvFiles {
		place := at("env_file", filepath.Base(file.Path))
		if l.confine(place, "env_file", file.Path) && bool(file.Required) {
			l.mustExist(place, "env_file", file.Path)
		}
	}
	for _, file := range container.LabelFiles {
		if place := at("label_file", filepath.Base(file)); l.confine(place, "label_file", file) {
			l.mustExist(place, "label_file", file)
		}
	}
	for _, mount := range container.Volumes {
		if mount.Type == types.VolumeTypeBind || mount.Type == types.VolumeTypeNamedPipe {
			l.checkBind(mount.Source, at("volumes", mount.Target))
		}
	}
}

func (l *loading) checkBuild(build *types.BuildConfig, image string, at locator) {
	if build == nil {
		return
	}
	l.checkBuildPrivileges(build, at)
	if filepath.IsAbs(build.Context) && l.confine(at("context"), "the build context", build.Context) && build.DockerfileInline == "" {
		l.checkDockerfile(absolute(build.Context, build.Dockerfile), image, at("dockerfile"))
	}
	for name, context := range build.AdditionalContexts {
		if path := strings.TrimPrefix(context, "oci-layout://"); filepath.IsAbs(path) || path != context {
			l.confine(at("additional_contexts", name), "the build context", path)
		}
	}
	for _, key := range build.SSH {
		if key.Path != "" {
			l.confine(at("ssh"), "the SSH key", key.Path)
		}
	}
	for key, caches := range map[string][]string{"cache_from": build.CacheFrom, "cache_to": build.CacheTo} {
		for field := range strings.SplitSeq(strings.Join(caches, ","), ",") {
			if name, path, _ := strings.Cut(field, "="); name == "src" || name == "dest" {
				l.confine(at(key, field), "the build cache", absolute(filepath.Dir(l.File), path))
			}
		}
	}
}

func (l *loading) checkDockerfile(path, image string, at position) {
	if !l.confine(at, "the Dockerfile", path) {
		return
	}
	if _, err := os.Stat(path); err != nil && image != "" {
		l.warn(at, fmt.Sprintf("the Dockerfile %s does not exist, so only the image %s can be used", l.relative(path), image), "")
		return
	}
	l.mustExist(at, "the Dockerfile", path)
}

func (l *loading) checkFileObject(object types.FileObjectConfig, what string, at locator) {
	if object.File != "" && l.confine(at("file"), what, object.File) {
		l.mustExist(at("file"), what, object.File)
	}
	_, given := l.environment[object.Environment]
	switch name := object.Environment; {
	case name == "" || given || object.Content != "":
	case secret.Reserved(name):
		l.report(at("environment"), name+" is a token of cperf or GitLab, which a Compose file never gets", "pass a token of its own with --secret")
	default:
		l.report(at("environment"), "the variable "+name+" is not set", giveVariable)
	}
}
