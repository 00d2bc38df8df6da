package k6script

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Address is a URL that a script holds, or a variable that it takes one from, or both.
type Address struct {
	// Variable is the name in __ENV, or "" for a URL that no variable replaces.
	Variable string
	// URL is nil for a variable without a default. It lacks a scheme if the text is host:port.
	URL *url.URL
}

// HostPort returns where the URL leads, or "" without one.
func (a Address) HostPort() string {
	if a.URL == nil {
		return ""
	}
	port := "80"
	if a.URL.Scheme == "https" || a.URL.Scheme == "wss" {
		port = "443"
	}
	return net.JoinHostPort(a.URL.Hostname(), cmp.Or(a.URL.Port(), port))
}

// IsLocalHost reports whether the address names this machine, and the script adds the port elsewhere.
func (a Address) IsLocalHost() bool {
	return a.URL != nil && a.URL.Port() == "" && (a.URL.Scheme == "" || strings.HasSuffix(a.URL.Host, ":")) &&
		slices.Contains([]string{"localhost", "127.0.0.1", "host.docker.internal"}, a.URL.Hostname())
}

const (
	quote    = "[\"'`]"
	variable = `__ENV(?:\.(\w+)|\[["'](\w+)["']\])`
	// urlText is a URL up to any ${…} in it, or this machine's name with or without a port.
	urlText = quote + `((?:http|ws)s?://[^\s"'\x60$]+|(?:localhost|127\.0\.0\.1|host\.docker\.internal)(?::\d*)?)["'\x60$]`
)

var (
	// addressText matches variables with the URL that they fall back on, as in
	// __ENV.A || __ENV.B || 'http://…' and __ENV.A ? __ENV.A : 'http://…', or either alone.
	addressText  = regexp.MustCompile(`((?:` + variable + `\s*(?:\|\||\?\??|:)\s*)*)` + urlText + `|` + variable)
	variableText = regexp.MustCompile(variable)
	// urlVariable matches the names that mean the address of what is tested.
	urlVariable = regexp.MustCompile(`^(K6_)?((BASE|API|API_BASE|TARGET|TARGET_BASE|APP|SERVER|SERVICE|BACKEND|GITLAB)_?)?UR[LI]$|^(TARGET_HOST|AI_GATEWAY_IP)$`)
)

// Addresses returns the addresses in the script and its modules, each once.
func (s Script) Addresses() []Address {
	var addresses []Address
	add := func(a Address) {
		at := slices.IndexFunc(addresses, func(b Address) bool {
			return a.Variable == b.Variable && (a.Variable != "" || a.HostPort() == b.HostPort())
		})
		if at < 0 {
			addresses = append(addresses, a)
		} else if addresses[at].URL == nil {
			addresses[at] = a
		}
	}
	for _, module := range s {
		for _, match := range addressText.FindAllStringSubmatch(importOf.ReplaceAllString(module.text, ""), -1) {
			if name := match[5] + match[6]; urlVariable.MatchString(name) {
				add(Address{Variable: name})
			} else if parsed, err := parse(match[4]); err == nil && parsed.Hostname() != "" {
				add(Address{Variable: winningVariable(match[1]), URL: parsed})
			}
		}
	}
	return addresses
}

func parse(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	return url.Parse(text)
}

// winningVariable returns which of the variables before a URL gives the value:
// BASE_URL, which cperf always sets, else the first.
func winningVariable(text string) (name string) {
	for _, match := range variableText.FindAllStringSubmatch(text, -1) {
		if found := match[1] + match[2]; name == "" || found == "BASE_URL" {
			name = found
		}
	}
	return name
}

// HostPorts returns where several scripts expect what they test. In one that reads BASE_URL, only its default says so.
func HostPorts(scripts []Script) []string {
	var all []string
	for _, script := range scripts {
		addresses := script.Addresses()
		if at := slices.IndexFunc(addresses, func(a Address) bool { return a.Variable == "BASE_URL" }); at >= 0 {
			addresses = addresses[at : at+1]
		}
		for _, address := range addresses {
			if address.URL != nil {
				all = append(all, address.HostPort())
			}
		}
	}
	return all
}
