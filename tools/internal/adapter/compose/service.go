package compose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// Service is what the runner needs to know of one service.
type Service struct {
	Name string
	// Aliases are the other names under which the project knows it.
	Aliases []string
	Image   string
	// Builds is true if the file says how to build the image.
	Builds bool
	// NeverPull and AlwaysPull follow pull_policy.
	NeverPull, AlwaysPull bool
	Ports                 []Port
	// Exposed holds the TCP ports that it is said to listen on, by expose or by a label for Traefik.
	Exposed     []int
	HostNetwork bool
	Role        Role
	Profiles    []string
	// DependsOn gives the condition on which it waits for each of its dependencies.
	DependsOn map[string]string
	Health    HealthCheck
	// ScaledToZero is true if it has no container.
	ScaledToZero bool
	// Awaited is true if another service waits for this one to finish.
	Awaited bool
	// LooksOneOff is a guess that it is meant to finish, although nothing says so.
	LooksOneOff bool
}

// The conditions of depends_on.
const (
	OnStarted   = types.ServiceConditionStarted
	OnHealthy   = types.ServiceConditionHealthy
	OnCompleted = types.ServiceConditionCompletedSuccessfully
)

// Port is a published TCP port.
type Port struct {
	// Declared is the host port in the file, else the same as Inside.
	Declared, Inside int
}

var (
	oneOffName = regexp.MustCompile(`(?i)seed|migrat|init($|[^a-z]|db|ial)|set-?up|fixture|bootstrap|populate|import|prepare`)
	// migration matches a command that ends by migrating or seeding a database.
	migration   = regexp.MustCompile(`((^|[\s/])(migrate( deploy| up)?|db:(migrate|prepare|seed)|(alembic|db) upgrade( heads?)?)( +--?[\w=-]+)*)\s*$`)
	traefikPort = regexp.MustCompile(`^traefik\.http\.services\..+\.loadbalancer\.server\.port$`)
	hostName    = regexp.MustCompile(`^[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?(\.[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?)*$`)
)

// Services describes the project's services, ordered by name.
func (p *Project) Services() []Service {
	conditions := map[string][]string{}
	for _, config := range p.model.Services {
		for name, dependency := range config.DependsOn {
			conditions[name] = append(conditions[name], dependency.Condition)
		}
	}
	var services []Service
	for _, name := range slices.Sorted(maps.Keys(p.model.Services)) {
		config := p.model.Services[name]
		serves := len(config.Ports)+len(config.Expose) > 0 || config.HealthCheck != nil
		persists := config.Restart == types.RestartPolicyAlways || config.Restart == types.RestartPolicyUnlessStopped
		endsAlone := config.Restart == types.RestartPolicyNo && len(conditions[name]) == 0
		service := Service{
			Name:         name,
			Aliases:      slices.DeleteFunc([]string{config.ContainerName, config.Hostname}, func(s string) bool { return s == "" }),
			Image:        config.Image,
			Builds:       config.Build != nil,
			NeverPull:    config.PullPolicy == types.PullPolicyNever || config.PullPolicy == types.PullPolicyBuild,
			AlwaysPull:   config.PullPolicy == types.PullPolicyAlways,
			Ports:        publishedPorts(config),
			HostNetwork:  config.NetworkMode == "host",
			Awaited:      slices.Contains(conditions[name], OnCompleted),
			LooksOneOff:  !serves && !persists && (endsAlone || oneOffName.MatchString(name) || migration.MatchString(commandOf(config))),
			Exposed:      exposedPorts(config),
			Profiles:     config.Profiles,
			DependsOn:    map[string]string{},
			Health:       healthCheckOf(config.HealthCheck),
			ScaledToZero: config.GetScale() == 0,
		}
		for other, dependency := range config.DependsOn {
			service.DependsOn[other] = cmp.Or(dependency.Condition, OnStarted)
		}
		service.Role = roleOf(config, service)
		services = append(services, service)
	}
	return services
}

func publishedPorts(config types.ServiceConfig) []Port {
	var ports []Port
	for _, port := range config.Ports {
		if cmp.Or(port.Protocol, "tcp") == "tcp" {
			first, _, _ := strings.Cut(port.Published, "-")
			declared, _ := strconv.Atoi(first) // 0 leaves the choice to the engine
			ports = append(ports, Port{Declared: cmp.Or(declared, int(port.Target)), Inside: int(port.Target)})
		}
	}
	return ports
}

func exposedPorts(config types.ServiceConfig) []int {
	texts := slices.Clone(config.Expose)
	for _, label := range slices.Sorted(maps.Keys(config.Labels)) {
		if traefikPort.MatchString(label) {
			texts = append(texts, config.Labels[label])
		}
	}
	var ports []int
	for _, text := range texts {
		if port, err := strconv.ParseUint(strings.TrimSuffix(text, "/tcp"), 10, 16); err == nil && port > 0 {
			ports = append(ports, int(port))
		}
	}
	return ports
}

// Addresses returns each host:port by which a script may mean one of the service's
// ports: as from the host, from a container beside it, or from the project's network.
func (s Service) Addresses(port Port) []string {
	declared, inside := ":"+strconv.Itoa(port.Declared), ":"+strconv.Itoa(port.Inside)
	addresses := []string{"localhost" + declared, "127.0.0.1" + declared, "host.docker.internal" + declared}
	for _, name := range append([]string{s.Name}, s.Aliases...) {
		if hostName.MatchString(name) { // k6 accepts no other in its hosts option
			addresses = append(addresses, name+declared, name+inside)
		}
	}
	return addresses
}

// AnswersAt reports whether a script's host:port means one of the service's published ports.
func (s Service) AnswersAt(address string) bool {
	return slices.ContainsFunc(s.Ports, func(port Port) bool { return slices.Contains(s.Addresses(port), address) })
}

// Names returns the names of services, in their order.
func Names(services []Service) []string {
	var names []string
	for _, s := range services {
		names = append(names, s.Name)
	}
	return names
}

// Exclusive says why two copies of the project cannot run side by side, or "" if they can.
func (p *Project) Exclusive() string {
	for _, name := range slices.Sorted(maps.Keys(p.model.Services)) {
		config := p.model.Services[name]
		if config.NetworkMode == "host" {
			return "service " + name + " uses the host's network"
		}
		for network := range config.Networks {
			if bool(p.model.Networks[network].External) || p.hasFixedAddress(network) {
				return "network " + network + " is external or has fixed addresses"
			}
		}
		for _, volume := range config.Volumes {
			if volume.Type == types.VolumeTypeVolume && bool(p.model.Volumes[volume.Source].External) && !volume.ReadOnly {
				return "volume " + volume.Source + " is external"
			}
		}
	}
	return ""
}

func (p *Project) hasFixedAddress(network string) bool {
	for _, config := range p.model.Services {
		if joined := config.Networks[network]; joined != nil && joined.Ipv4Address+joined.Ipv6Address != "" {
			return true
		}
	}
	return false
}
