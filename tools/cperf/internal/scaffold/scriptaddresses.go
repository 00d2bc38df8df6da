package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/format/k6script"
)

// addressVariables are set by cperf itself.
var addressVariables = []string{"BASE_URL", "GITLAB_URL", "TARGET_HOST", "AI_GATEWAY_IP"}

// reading sorts the addresses of a script by what they mean for the component.
type reading struct {
	// arrives is true if one leads to the component as it stands.
	arrives bool
	// base is the default of BASE_URL, if the script gives one.
	base *k6script.Address
	// settable have a variable, and fixed have none. Neither lead to the component.
	settable, fixed []k6script.Address
}

func (c *component) read(script k6script.Script) (r reading) {
	for _, a := range script.Addresses() {
		switch {
		case a.Variable == "BASE_URL" && a.URL != nil:
			r.arrives, r.base = true, &a
		case slices.Contains(addressVariables, a.Variable), c.answersAt(a.HostPort()), a.IsLocalHost() && c.origin != "" && c.URL == "":
			r.arrives = true
		case a.Variable != "":
			r.settable = append(r.settable, a)
		default:
			r.fixed = append(r.fixed, a)
		}
	}
	if r.arrives {
		r.settable = slices.DeleteFunc(r.settable, func(a k6script.Address) bool { return a.URL == nil || c.supportsAt(a.HostPort()) })
	}
	return r
}

// otherSystem returns a variable's address that is not the one which the script takes for the component's.
func (r reading) otherSystem() *k6script.Address {
	for _, a := range r.settable {
		if r.base != nil && a.HostPort() != r.base.HostPort() || r.base == nil && (r.arrives || a.HostPort() != r.settable[0].HostPort()) {
			return &a
		}
	}
	return nil
}

// lead changes the settings so that a script loads the component, or says why none can.
func (c *component) lead(r reading) (whyNot string) {
	path := c.basePath()
	if r.base != nil {
		path = strings.TrimRight(r.base.URL.EscapedPath(), "/")
	}
	switch other, lost := r.otherSystem(), !r.arrives && len(r.settable) == 0; {
	case !c.canHavePath(path):
		return fmt.Sprintf("it expects BASE_URL to end in %q, and it will end in %q", path, c.basePath())
	case other != nil:
		return fmt.Sprintf("it would also load %s; give %s under variables", cmp.Or(other.HostPort(), "another address"), other.Variable)
	case lost && len(r.fixed) > 0:
		return fmt.Sprintf("it loads %s, which is not the component; have it read __ENV.BASE_URL", r.fixed[0].HostPort())
	case lost:
		return "nothing in it shows which address it loads; have it read __ENV.BASE_URL"
	}
	if whyNot = c.point(r.settable); whyNot == "" && r.base != nil && c.URL == "" {
		c.Path, c.pathChosen = path, true
	}
	return whyNot
}

// canHavePath reports whether BASE_URL can end in a path. The first script that needs one decides.
func (c *component) canHavePath(path string) bool {
	return path == c.basePath() || !c.pathChosen && c.Starts || c.URL != "" && path == ""
}

func (c *component) basePath() string {
	if address, err := url.Parse(c.URL); err == nil && c.URL != "" {
		return strings.TrimRight(address.EscapedPath(), "/")
	}
	return c.Path
}

// point gives variables the component's address, each with the path of its default.
func (c *component) point(addresses []k6script.Address) (whyNot string) {
	values := map[string]string{}
	for _, a := range addresses {
		value, known := c.addressFor(a)
		if cause, _ := config.NameFault(a.Variable); cause != "" || !known || c.interpolates(a.Variable) {
			return fmt.Sprintf("it takes its address from %s, which cperf cannot set; have it read __ENV.BASE_URL", a.Variable)
		}
		values[a.Variable] = value
		if other, set := c.Variables[a.Variable]; set && other != values[a.Variable] {
			return fmt.Sprintf("it needs %s=%s, and another script %s", a.Variable, values[a.Variable], other)
		}
	}
	maps.Copy(c.Variables, values)
	return ""
}

// addressFor returns the component's address in the form of a variable's default.
func (c *component) addressFor(a k6script.Address) (value string, known bool) {
	if c.origin == "" {
		// A command's port is chosen at each start.
		value = k6.BaseURLReference
		if a.URL != nil {
			value += (&url.URL{Path: a.URL.Path, RawQuery: a.URL.RawQuery}).String()
		}
		return value, c.Command != "" && c.Path == "" && (a.URL == nil || strings.HasPrefix(a.URL.Scheme, "http"))
	}
	origin, err := url.Parse(c.origin)
	switch {
	case err != nil:
		return "", false
	case a.URL == nil:
		return origin.String(), true
	case a.URL.Scheme == "":
		return origin.Host, true
	case strings.HasPrefix(a.URL.Scheme, "ws"):
		origin.Scheme = strings.Replace(origin.Scheme, "http", "ws", 1)
	}
	origin.Path, origin.RawQuery = a.URL.Path, a.URL.RawQuery
	return origin.String(), true
}
