package scaffold

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
)

const (
	overridesFile    = "overrides.yml"
	profilesVariable = "COMPOSE_PROFILES"
)

// overrides is what the tests need changed in the repository's Compose file.
type overrides struct {
	Services map[string]override
	// Networks and Volumes are external there, and each run's own here.
	Networks, Volumes map[string]bool
}

func (o overrides) empty() bool { return len(o.Services)+len(o.Networks)+len(o.Volumes) == 0 }

// override is what the tests need changed in one of the repository's services.
type override struct {
	// LeftOut keeps the service from starting.
	LeftOut bool
	// Port replaces its ports; with Tell it is also given as $PORT.
	Port compose.Port
	Tell bool
	// EnvFiles replaces its env files, if NewEnvFiles is set.
	EnvFiles    []string
	NewEnvFiles bool
	// EmptyFolders are places in the container that get a new volume in place of a host's folder.
	EmptyFolders []string
}

// reuse includes the repository's Compose file. It returns the services that a component built beside them may need.
func (d *Draft) reuse(ctx context.Context, composed string, hasDockerfile bool, c *component, api *document, file *setup) ([]string, error) {
	files := append([]string{composed}, d.overridesOf(ctx, composed)...)
	source, dir := compose.Source{Root: d.Root, File: composed}, filepath.Dir(composed)
	env := d.standIn(ctx, filepath.Join(dir, ".env"))
	if filepath.Base(env) != ".env" {
		file.EnvFile, source.Variables = d.fromSetup(env), compose.ReadEnvFile(d.Root, env)
	}
	services, problems := compose.Outlines(ctx, source, files[1:]...)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	main, err := d.mainService(composed, services, hasDockerfile)
	if err != nil {
		return nil, err
	}
	changes := overrides{Services: map[string]override{}, Networks: map[string]bool{}, Volumes: map[string]bool{}}
	var needed []string
	if main != nil {
		needed = needs(services, main.Name)
	}
	// An included file's env file selects no profile.
	profiles := profilesOf(services, needed, compose.ReadEnvFile(d.Root, env)[profilesVariable])
	if len(profiles) > 0 {
		c.Variables[profilesVariable] = strings.Join(profiles, ",")
	}
	started := d.adapt(ctx, dir, services, needed, profiles, changes)
	c.source, c.services = &source, slices.Clone(started)
	if main != nil {
		c.services = slices.DeleteFunc(c.services, func(s compose.Service) bool { return s.Name == main.Name })
		entry := d.adopt(*main, compose.ProxyOf(main.Service, started), c, api, changes)
		c.loadedAt(entry)
		d.foundf("%s starts the component: the service %s, on port %d.", d.relative(composed), compose.DescribeMain(c.Service, entry.Name), entry.Ports[0].Inside)
	}
	for _, path := range files {
		file.Include = append(file.Include, d.fromSetup(path))
	}
	maps.DeleteFunc(changes.Services, func(_ string, o override) bool {
		return !o.LeftOut && o.Port.Inside == 0 && !o.NewEnvFiles && o.EmptyFolders == nil
	})
	if !changes.empty() {
		file.Include, file.overrides = append(file.Include, overridesFile), changes
	}
	return compose.Names(slices.DeleteFunc(started, func(s compose.Service) bool { return s.Role == compose.Tool })), nil
}

// overridesOf returns the file that Compose merges in unasked, unless it is one developer's own.
func (d *Draft) overridesOf(ctx context.Context, composed string) []string {
	for _, extension := range []string{".yml", ".yaml"} {
		if file := strings.TrimSuffix(composed, filepath.Ext(composed)) + ".override" + extension; exists(file) && !git.Ignores(ctx, d.Root, file) {
			return []string{file}
		}
	}
	return nil
}

// adopt makes a service the component, and returns the one whose first port takes the load.
func (d *Draft) adopt(main compose.Outline, proxy *compose.Service, c *component, api *document, changes overrides) compose.Service {
	c.Service, c.sources = main.Name, cmp.Or(main.Context, c.sources)
	_, c.HealthPath = probed(cmp.Or(main.Health.String(), d.stageOf(main).healthCheck))
	if proxy != nil && len(main.Ports) == 0 && c.Port == 0 {
		return *proxy
	}
	o := changes.Services[main.Name]
	named := d.portInScripts(main.Service)
	c.Port = cmp.Or(c.Port, named.Inside)
	if c.Port = cmp.Or(c.Port, d.portOf(main)); c.Port == 0 && len(main.Ports) > 0 && main.Ports[0].Inside > 1 {
		c.Port = main.Ports[0].Inside
	} else if c.Port == 0 {
		c.Port, o.Tell = d.guessPort(c, api, "setup/"+overridesFile), true
	}
	if len(main.Ports) == 0 || main.Ports[0].Inside != c.Port {
		if o.Port = (compose.Port{Declared: c.Port, Inside: c.Port}); named.Inside == c.Port {
			o.Port = named
		}
		main.Ports = []compose.Port{o.Port}
	}
	changes.Services[main.Name] = o
	return main.Service
}

// adapt leaves out the services that cperf would refuse, if the component can do
// without them, and replaces what a pipeline will lack. It returns those that start.
func (d *Draft) adapt(ctx context.Context, dir string, services []compose.Outline, needed, profiles []string, changes overrides) (started []compose.Service) {
	for _, s := range services {
		if len(s.Profiles) > 0 && !slices.ContainsFunc(s.Profiles, func(p string) bool { return slices.Contains(profiles, p) }) {
			continue
		}
		if slices.ContainsFunc(needs(services, s.Name), func(name string) bool {
			other := serviceNamed(services, name)
			return other != nil && other.Refused && !d.isAlwaysLeftOut(*other) && !slices.Contains(needed, name)
		}) {
			d.guessf("the service %s is left out: it, or one that it depends on, reaches outside the repository or into the Docker host", s.Name)
			changes.Services[s.Name] = override{LeftOut: true}
			continue
		}
		if d.isAlwaysLeftOut(s) {
			continue
		}
		o := override{EmptyFolders: s.HostFolders}
		o.EnvFiles, o.NewEnvFiles = d.envFilesOf(ctx, dir, s)
		started, changes.Services[s.Name] = append(started, s.Service), o
		for _, folder := range s.HostFolders {
			d.guessf("the service %s gets an empty %s, in place of a path outside the repository", s.Name, folder)
		}
		for _, network := range s.ExternalNetworks {
			changes.Networks[network] = true
			d.guessf("each run gets its own network %s, in place of the external one", network)
		}
		for _, volume := range s.ExternalVolumes {
			changes.Volumes[volume] = true
			d.guessf("each run gets its own empty volume %s, in place of the external one", volume)
		}
	}
	return started
}

// isAlwaysLeftOut reports whether a run does without a service by itself.
func (d *Draft) isAlwaysLeftOut(s compose.Outline) bool {
	return s.Name != d.flags.Service && (s.Role == compose.LoadTool || s.Role == compose.Tool && (s.Refused || s.HostFolders != nil))
}

// envFilesOf returns the env files that a service can have, relative to the project's folder.
func (d *Draft) envFilesOf(ctx context.Context, dir string, s compose.Outline) (files []string, changed bool) {
	for _, file := range s.EnvFiles {
		used := d.standIn(ctx, file)
		if changed = changed || used != file || !exists(used); exists(used) {
			files = append(files, relativeTo(dir, used))
		} else {
			d.guessf("there is no %s, so its variables are not set; give those that matter under environment in setup/%s", d.relative(file), overridesFile)
		}
	}
	return files, changed
}

// standIn returns the committed example of an env file that is not there, else the file.
func (d *Draft) standIn(ctx context.Context, file string) string {
	if exists(file) {
		if git.Ignores(ctx, d.Root, file) {
			d.guessf("git ignores %s, so a pipeline will not have it; give its values under variables and secrets in cperf.yml", d.relative(file))
		}
		return file
	}
	for _, suffix := range []string{".example", ".sample", ".dist", ".template", "-example", "-sample", "_example", "_sample"} {
		if exists(file + suffix) {
			d.guessf("there is no %s, so its %s is used", d.relative(file), suffix)
			return file + suffix
		}
	}
	return file
}

// profilesOf returns the selected profiles, and enough more to start the named services.
func profilesOf(services []compose.Outline, needed []string, selected string) []string {
	profiles := strings.FieldsFunc(selected, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range needed {
		s := serviceNamed(services, name)
		if s != nil && len(s.Profiles) > 0 && !slices.ContainsFunc(s.Profiles, func(p string) bool { return slices.Contains(profiles, p) }) {
			profiles = append(profiles, s.Profiles[0])
		}
	}
	return profiles
}
