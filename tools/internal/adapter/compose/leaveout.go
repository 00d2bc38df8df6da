package compose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// clockFiles give a container the host's time zone.
var clockFiles = []string{"/etc/localtime", "/etc/timezone"}

// leaveOut removes what a developer's file holds and a test does without: load
// tools, and the tools and proxies that would be refused. Nothing is let in by it.
func (l *loading) leaveOut(model *types.Project) {
	dropClockMounts(model)
	services := (&Project{model: model}).Services()
	for _, s := range services {
		needed := slices.ContainsFunc(services, func(other Service) bool {
			return other.DependsOn[s.Name] != "" && other.Role != Tool && other.Role != LoadTool
		})
		at := l.locate("services", s.Name)
		switch {
		case slices.Contains(l.Keep, s.Name):
		case s.Role == LoadTool:
			removeService(model, s.Name)
			l.loadTools = append(l.loadTools, s.Name)
		case len(services) > 1 && (s.Role == Tool || s.Role == Proxy && !needed):
			if cause := l.refusal(model, model.Services[s.Name]); cause != "" {
				removeService(model, s.Name)
				l.warn(at, fmt.Sprintf("the service %s is not started, as %s", s.Name, cause), "")
			}
		}
	}
	*model = *model.WithoutUnnecessaryResources()
}

// refusal returns the first cause for which a service would be refused, or "".
func (l *loading) refusal(model *types.Project, service types.ServiceConfig) string {
	trial := *l
	trial.problems, trial.warnings, trial.locked, trial.uses = nil, nil, nil, nil
	if trial.checkService(model, service); len(trial.problems) == 0 {
		return ""
	}
	return trial.sortedProblems()[0].Cause
}

func removeService(model *types.Project, name string) {
	delete(model.Services, name)
	names := func(reference string) bool { return strings.Split(reference, ":")[0] == name }
	for key, other := range model.Services {
		maps.DeleteFunc(other.DependsOn, func(dependency string, _ types.ServiceDependency) bool { return dependency == name })
		other.Links, other.VolumesFrom = slices.DeleteFunc(other.Links, names), slices.DeleteFunc(other.VolumesFrom, names)
		model.Services[key] = other
	}
}

// dropClockMounts leaves each container with its image's time zone.
func dropClockMounts(model *types.Project) {
	for name, service := range model.Services {
		service.Volumes = slices.DeleteFunc(service.Volumes, func(mount types.ServiceVolumeConfig) bool {
			return mount.Type == types.VolumeTypeBind && slices.Contains(clockFiles, mount.Source)
		})
		model.Services[name] = service
	}
}
