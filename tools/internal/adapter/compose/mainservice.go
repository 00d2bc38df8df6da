package compose

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
)

var (
	frontendName = regexp.MustCompile(`(^|-)(front(-?end)?|ui|webui|client|spa|dashboard|admin|vite)($|-)`)
	serverName   = regexp.MustCompile(`^(api|app|back-?end|server)$`)
	serverWord   = regexp.MustCompile(`(^|-)(api|app|back-?end|server|service|web)($|-)`)
)

// Clues is what speaks for a service from outside the Compose file.
type Clues struct {
	// Folder is the name of the folder that holds the test folder.
	Folder string
	// Addresses holds each host:port that the scripts name.
	Addresses []string
}

// Rank is the one rule for the main service. It returns the services that can be
// the component, the likeliest first, and how many of them share the first place.
func Rank(services []Service, clues Clues) (ranked []Service, tied int) {
	ranked = slices.DeleteFunc(slices.Clone(services), func(s Service) bool { return s.Role > Helper || s.Awaited })
	order := func(a, b Service) int {
		return slices.Compare(merits(b, services, clues), merits(a, services, clues))
	}
	slices.SortStableFunc(ranked, order)
	for tied < len(ranked) && order(ranked[0], ranked[tied]) == 0 {
		tied++
	}
	return ranked, tied
}

// merits lists what speaks for a service, the weightiest first.
func merits(s Service, all []Service, clues Clues) []int {
	name := plainName(s.Name)
	usedByApp := slices.ContainsFunc(all, func(other Service) bool {
		return other.Role == App && len(other.Ports) > 0 && other.DependsOn[s.Name] != ""
	})
	proxied := s.Role == App && ProxyOf(s, all) != nil
	var merits []int
	for _, holds := range []bool{
		len(s.Ports) > 0 || !usedByApp && (proxied || s.Role == App && len(s.Exposed) > 0),
		s.Role == App,
		s.Role == Proxy,
		slices.ContainsFunc(clues.Addresses, s.AnswersAt),
		s.Builds,
		len(s.Profiles) == 0,
		!frontendName.MatchString(name),
		name == plainName(clues.Folder),
		serverName.MatchString(name),
		!usedByApp,
		len(s.Ports) > 0,
		strings.HasSuffix(name, "gateway"),
		serverWord.MatchString(name),
	} {
		if merits = append(merits, 0); holds {
			merits[len(merits)-1] = 1
		}
	}
	return merits
}

// ProxyOf returns the proxy with a published port that seems to lead to a service, or nil.
func ProxyOf(s Service, all []Service) *Service {
	for _, proxy := range all {
		// Without depends_on, only the proxy's own configuration says where it leads.
		inFront := proxy.DependsOn[s.Name] != "" || len(proxy.DependsOn) == 0 && (s.Builds || serverWord.MatchString(plainName(s.Name)))
		if proxy.Role == Proxy && proxy.Name != s.Name && len(proxy.Ports) > 0 && inFront && s.DependsOn[proxy.Name] == "" {
			return &proxy
		}
	}
	return nil
}

// MainService returns the service under test: the named one, else the first by Rank.
func (p *Project) MainService(named string) (string, error) {
	if all := p.ServiceNames(); named != "" && !slices.Contains(all, named) {
		return "", fmt.Errorf("the Compose file has no service %q; %s", named, spelling.Remedy(named, all))
	} else if named != "" {
		return named, nil
	}
	ranked, tied := Rank(p.Services(), p.clues)
	if tied == 0 {
		return "", errors.New(`every service looks like a database, a dashboard or a job; add the component, or name it in cperf.yml, as in "service: NAME"`)
	}
	if tied > 1 {
		return "", fmt.Errorf(`the main service could be any of %s; name it in cperf.yml, as in "service: %s"`, strings.Join(Names(ranked[:tied]), ", "), ranked[0].Name)
	}
	return ranked[0].Name, nil
}

// Open returns the service that takes the load for the main one: itself if it
// publishes a port, else a proxy in front of it. Failing both, the project
// publishes the main service's first exposed port from now on.
func (p *Project) Open(main string) (Service, error) {
	services := p.Services()
	at := slices.IndexFunc(services, func(s Service) bool { return s.Name == main })
	if at < 0 {
		return Service{}, fmt.Errorf("the Compose file has no service %q", main)
	}
	service := services[at]
	if len(service.Ports) > 0 {
		return service, nil
	}
	if proxy := ProxyOf(service, services); proxy != nil {
		return *proxy, nil
	}
	if len(service.Exposed) == 0 {
		return Service{}, fmt.Errorf("the service %q publishes no TCP port; add one under its ports, so that the tests can reach it", main)
	}
	config := p.model.Services[main]
	config.Ports = append(config.Ports, types.ServicePortConfig{Mode: "ingress", Protocol: "tcp", Target: uint32(service.Exposed[0])})
	p.model.Services[main] = config
	return p.Services()[at], nil
}

// DescribeMain names the main service, and the one that takes its load if that is another.
func DescribeMain(main, entry string) string {
	if cmp.Or(entry, main) == main {
		return main
	}
	return main + ", loaded through " + entry
}
