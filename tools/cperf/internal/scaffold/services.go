package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

// mainService returns the service under test, or nil if all of them only support it.
// With a Dockerfile to fall back on, another's image must look like a server to count.
func (d *Draft) mainService(file string, outlines []compose.Outline, hasDockerfile bool) (*compose.Outline, error) {
	services := d.asTheyWillStart(outlines)
	if named := d.flags.Service; named != "" {
		if main := serviceNamed(outlines, named); main != nil {
			return main, nil
		}
		return nil, cli.Problem{File: d.relative(file), Cause: "has no service " + named, Remedy: spelling.Remedy(named, compose.Names(services))}.Err()
	}
	ranked, _ := compose.Rank(services, d.clues())
	if len(ranked) == 0 {
		return nil, nil
	}
	first := ranked[0]
	if hasDockerfile && !first.Builds && (first.Role != compose.App || len(first.Ports)+len(first.Exposed) == 0) {
		return nil, nil
	}
	if rivals := slices.DeleteFunc(ranked[1:], func(s compose.Service) bool { return s.Role != first.Role }); len(rivals) > 0 {
		d.guessf("%s is taken for the service under test, rather than %s; to change that, remove the test folder and give --service",
			first.Name, strings.Join(compose.Names(rivals), " or "))
	}
	return serviceNamed(outlines, first.Name), nil
}

func (d *Draft) clues() compose.Clues {
	return compose.Clues{Folder: filepath.Base(d.repo.dir), Addresses: k6script.HostPorts(d.scripts)}
}

// asTheyWillStart describes the services after the draft's changes: it can publish
// the port of any that listens, and leaves out a proxy that would be refused.
func (d *Draft) asTheyWillStart(outlines []compose.Outline) []compose.Service {
	var services []compose.Service
	for _, s := range outlines {
		if port := d.portOf(s); port != 0 || s.Builds {
			s.Exposed = []int{cmp.Or(port, defaultPort)}
		}
		if s.Role != compose.Proxy || !s.Refused && len(s.Profiles) == 0 {
			services = append(services, s.Service)
		}
	}
	return services
}

// portInScripts returns the first of a service's published ports that a script names, if any.
func (d *Draft) portInScripts(s compose.Service) compose.Port {
	named := d.clues().Addresses
	for _, port := range s.Ports {
		if slices.ContainsFunc(s.Addresses(port), func(address string) bool { return slices.Contains(named, address) }) {
			return port
		}
	}
	return compose.Port{}
}

// portOf returns the port that a service's container says it listens on, or 0.
func (d *Draft) portOf(s compose.Outline) int {
	var published []int
	for _, port := range s.Ports {
		published = append(published, port.Inside)
	}
	checked, _ := probed(s.Health.String())
	told := webPort(number(s.Environment["PORT"]))
	if slices.Contains(published, told) && told != 0 {
		return told
	}
	built := d.stageOf(s)
	return cmp.Or(webPort(published...), checked, webPort(s.Exposed...), told, portIn(portInCommand, s.Command), built.port(), usualPort(s.Image))
}

func (d *Draft) stageOf(s compose.Outline) stage {
	if !filepath.IsAbs(s.Dockerfile) || !compose.Inside(d.Root, s.Dockerfile) {
		return stage{}
	}
	return readStage(beginning(s.Dockerfile), s.Stage)
}

// needs returns a service's name and those of all that it depends on.
func needs(services []compose.Outline, name string) []string {
	needed := []string{name}
	for i := 0; i < len(needed); i++ {
		for _, other := range slices.Sorted(maps.Keys(cmp.Or(serviceNamed(services, needed[i]), &compose.Outline{}).DependsOn)) {
			if !slices.Contains(needed, other) {
				needed = append(needed, other)
			}
		}
	}
	return needed
}

func serviceNamed(services []compose.Outline, name string) *compose.Outline {
	if i := slices.IndexFunc(services, func(s compose.Outline) bool { return s.Name == name }); i >= 0 {
		return &services[i]
	}
	return nil
}
