package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
)

// addresses says where scripts will find the component.
type addresses struct {
	// origin is its scheme, host and port, or "" if the port is chosen at each start.
	origin string
	// services are those whose published ports a script can name.
	services []compose.Service
	// source is the repository's Compose file, if one is used.
	source *compose.Source
}

// loadedAt records the service that takes the load, by its first port.
func (c *component) loadedAt(entry compose.Service) {
	port := entry.Ports[0]
	if port.Inside == 443 || port.Inside == 8443 {
		c.Scheme = "https"
	}
	c.origin, c.services = fmt.Sprintf("%s://localhost:%d", cmp.Or(c.Scheme, "http"), port.Declared), append(c.services, entry)
}

// locate fills in the addresses of a component that the draft does not put in a container.
func (d *Draft) locate(ctx context.Context, c *component, existing *config.Folder) {
	switch {
	case c.URL != "":
		c.origin = c.URL
	case c.Command != "" && c.Port != 0:
		c.origin = fmt.Sprintf("http://localhost:%d", c.Port)
	case len(existing.ComposeFiles) > 0:
		c.source = &compose.Source{Root: existing.Root, File: filepath.Join(existing.Root, existing.ComposeFiles[0]), Clues: d.clues()}
		project, _ := compose.Load(ctx, *c.source) // Check reports the problems
		if project == nil {
			return
		}
		main, _ := project.MainService("")
		if entry, err := project.Open(main); err == nil {
			c.services = project.Services()
			c.loadedAt(entry)
		}
	}
}

func (a *addresses) answersAt(hostPort string) bool {
	if origin, err := url.Parse(a.origin); err == nil && a.origin != "" && (k6script.Address{URL: origin}).HostPort() == hostPort {
		return true
	}
	return slices.ContainsFunc(a.services, func(s compose.Service) bool { return s.Role <= compose.Helper && s.AnswersAt(hostPort) })
}

// supportsAt reports whether an address belongs to any service of the project, such as a mail catcher.
func (a *addresses) supportsAt(hostPort string) bool {
	return slices.ContainsFunc(a.services, func(s compose.Service) bool { return s.AnswersAt(hostPort) })
}

// interpolates reports whether a variable would change the Compose file too.
func (a *addresses) interpolates(variable string) bool {
	return a.source != nil && compose.Mentions(*a.source, variable)
}
