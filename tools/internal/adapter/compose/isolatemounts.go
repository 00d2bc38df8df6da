package compose

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// Mounts lists the repository's paths that services mount. None lies inside another.
type Mounts struct {
	// ReadOnly paths can serve every start. Each start needs its own Writable ones.
	ReadOnly, Writable []string
}

// Mounts returns the mounted paths, relative to the repository.
func (p *Project) Mounts() Mounts {
	writable := map[string]bool{}
	var paths []string
	p.eachMount(p.copyAs(p.model.Name), func(_ *string, path string, writes bool) {
		paths, writable[path] = append(paths, path), writable[path] || writes
	})
	slices.Sort(paths)
	paths = slices.Compact(paths)

	var mounts Mounts
	for _, path := range paths {
		switch {
		case slices.ContainsFunc(paths, func(other string) bool { return other != path && within(path, other) }):
		case slices.ContainsFunc(paths, func(other string) bool { return writable[other] && within(other, path) }):
			mounts.Writable = append(mounts.Writable, path)
		default:
			mounts.ReadOnly = append(mounts.ReadOnly, path)
		}
	}
	return mounts
}

// Writes reports whether a mounted path is, or lies inside, one of the writable ones.
func (m Mounts) Writes(path string) bool {
	return slices.ContainsFunc(m.Writable, func(top string) bool { return within(path, top) })
}

func within(path, top string) bool {
	return top == "." || path == top || strings.HasPrefix(path, top+string(filepath.Separator))
}

// eachMount visits every way in which a model hands the repository's files to a
// container. Paths outside it, such as the Docker socket, are the engine's own.
func (p *Project) eachMount(model *types.Project, visit func(source *string, relative string, writable bool)) {
	root, _ := realPath(p.root, maxLinks) // Load has followed these links
	inside := func(source *string, writable bool) {
		path, followed := realPath(*source, maxLinks)
		if relative, err := filepath.Rel(root, path); followed && *source != "" && err == nil && filepath.IsLocal(relative) {
			visit(source, relative, writable)
		}
	}
	for _, service := range model.Services {
		for i, volume := range service.Volumes {
			if volume.Type == types.VolumeTypeBind {
				inside(&service.Volumes[i].Source, !volume.ReadOnly)
			}
		}
	}
	for _, volume := range model.Volumes {
		if device := volume.DriverOpts["device"]; strings.Contains(volume.DriverOpts["o"], "bind") {
			inside(&device, true)
			volume.DriverOpts["device"] = device
		}
	}
	for name, secret := range model.Secrets {
		inside(&secret.File, false)
		model.Secrets[name] = secret
	}
	for name, config := range model.Configs {
		inside(&config.File, false)
		model.Configs[name] = config
	}
}
