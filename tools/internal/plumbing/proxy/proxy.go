// Package proxy hands a company's proxy and certificate authority to the programs
// that fetch something. The load and the component never get them.
package proxy

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// addressNames hold a proxy's address, which may hold a password.
var addressNames = []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"}

// fetchNames lead programs to a private certificate authority, or to a mirror.
var fetchNames = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB",
}

// Variables returns the job's settings for fetching. A proxy is named in upper and
// lower case, as programs differ in which they read. It is not used for the direct hosts.
func Variables(getenv func(string) string, direct ...string) map[string]string {
	variables := map[string]string{}
	set := func(name, value string) {
		if value != "" {
			variables[name], variables[strings.ToLower(name)] = value, value
		}
	}
	for _, name := range addressNames {
		set(name, either(getenv, name))
	}
	if len(variables) > 0 {
		hosts := append([]string{either(getenv, "NO_PROXY")}, direct...)
		set("NO_PROXY", strings.Join(slices.DeleteFunc(hosts, func(host string) bool { return host == "" }), ","))
	}
	for _, name := range fetchNames {
		if value := getenv(name); value != "" {
			variables[name] = value
		}
	}
	return variables
}

// Address returns the job's proxy, or nil if it names none that can be read.
func Address(getenv func(string) string) *url.URL {
	for _, name := range addressNames {
		if address := parse(either(getenv, name)); address != nil {
			return address
		}
	}
	return nil
}

// BuildArguments names the variables that the steps of an image's build need. There
// are none for a proxy on loopback, which is out of a container's reach.
func BuildArguments(getenv func(string) string) (names []string) {
	address := Address(getenv)
	if address == nil {
		return nil
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); ip.IsLoopback() || address.Hostname() == "localhost" {
		return nil
	}
	for name := range Variables(getenv) {
		if !slices.Contains(fetchNames, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Passwords returns those in the addresses of the job's proxies, to be masked.
func Passwords(getenv func(string) string) (passwords []string) {
	addresses := strings.FieldsFunc(getenv("GOPROXY"), func(r rune) bool { return r == ',' || r == '|' })
	for _, name := range addressNames {
		addresses = append(addresses, either(getenv, name))
	}
	for _, text := range addresses {
		if address := parse(text); address != nil {
			if password, has := address.User.Password(); has {
				passwords = append(passwords, password)
			}
		}
	}
	return passwords
}

func either(getenv func(string) string, name string) string {
	return cmp.Or(getenv(name), getenv(strings.ToLower(name)))
}

// parse takes host:port for an http address, as curl and Go do.
func parse(text string) *url.URL {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	if address, err := url.Parse(text); err == nil && address.Hostname() != "" {
		return address
	}
	return nil
}
