package compose

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// Isolation makes one copy of a project distinct from every other on an engine.
type Isolation struct {
	// Name is the copy's project name, and prefixes its networks and volumes.
	Name string
	// Labels go on each container, network and volume.
	Labels map[string]string
	// Images replaces services' images, by service.
	Images map[string]string
	// HostIP is the interface to publish on; empty leaves that to the engine.
	HostIP string
	// CPUSet confines the services that do not choose their own cores.
	CPUSet string
	// Watched lists the services whose health checks the engine is not to run.
	Watched []string
	// Mount says where the engine finds a path, given relative to the repository.
	Mount func(path string) string
}

// Isolated returns a Compose file that starts a copy of the project which shares
// no name, port, volume or mounted file with another. It neither builds nor pulls,
// and leaves it to the caller to wait until a dependency is healthy or has finished.
func (p *Project) Isolated(iso Isolation) ([]byte, error) {
	model := p.copyAs(iso.Name)
	byContainerName := map[string]string{}
	for name, service := range model.Services {
		if service.ContainerName != "" {
			byContainerName[service.ContainerName] = name
		}
	}
	p.eachMount(model, func(source *string, relative string, _ bool) { *source = iso.Mount(relative) })
	for name, service := range model.Services {
		isolateService(&service, iso, byContainerName)
		model.Services[name] = service
	}
	for key, network := range model.Networks {
		if network.External {
			continue
		}
		network.Name, network.Labels = iso.Name+"_"+key, withLabels(network.Labels, iso.Labels)
		delete(network.DriverOpts, "com.docker.network.bridge.name")
		if !p.hasFixedAddress(key) {
			network.Ipam = types.IPAMConfig{}
		}
		model.Networks[key] = network
	}
	for key, volume := range model.Volumes {
		if !volume.External {
			volume.Name, volume.Labels = iso.Name+"_"+key, withLabels(volume.Labels, iso.Labels)
			model.Volumes[key] = volume
		}
	}
	return encode(model)
}

func isolateService(service *types.ServiceConfig, iso Isolation, byContainerName map[string]string) {
	if image, ok := iso.Images[service.Name]; ok {
		service.Image = image
	}
	service.Build, service.Develop, service.PullPolicy = nil, nil, types.PullPolicyNever
	service.Labels = withLabels(service.Labels, iso.Labels)
	// The engine hands logs back only from its own drivers.
	service.Logging = &types.LoggingConfig{Driver: "json-file", Options: types.Options{"max-size": "50m", "max-file": "2"}}
	if service.CPUSet == "" {
		service.CPUSet = iso.CPUSet
	}

	if slices.Contains(iso.Watched, service.Name) {
		service.HealthCheck = &types.HealthCheckConfig{Disable: true}
	}
	for name, dependency := range service.DependsOn {
		dependency.Condition = OnStarted
		service.DependsOn[name] = dependency
	}

	// Other services may still call it by its fixed name.
	for key, joined := range service.Networks {
		if service.ContainerName != "" {
			if joined == nil {
				joined = &types.ServiceNetworkConfig{}
			}
			joined.Aliases = append(joined.Aliases, service.ContainerName)
			service.Networks[key] = joined
		}
	}
	service.ContainerName = ""
	for _, mode := range []*string{&service.NetworkMode, &service.Ipc, &service.Pid} {
		if other, ok := strings.CutPrefix(*mode, types.ContainerPrefix); ok && byContainerName[other] != "" {
			*mode = types.ServicePrefix + byContainerName[other]
		}
	}

	for i := range service.Ports {
		service.Ports[i].Published, service.Ports[i].HostIP = "", iso.HostIP
	}
	// Two host ports for one inside are now the same request.
	seen := map[string]bool{}
	service.Ports = slices.DeleteFunc(service.Ports, func(port types.ServicePortConfig) bool {
		key := fmt.Sprint(port.Target, port.Protocol)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

// ForImages returns a Compose file to build or pull with, in which images
// renames services' images. It makes no attempt at isolation: never start it.
func (p *Project) ForImages(name string, images map[string]string) ([]byte, error) {
	model := p.copyAs(name)
	for service, image := range images {
		config := model.Services[service]
		config.Image = image
		if config.Build != nil {
			config.Build.Tags = nil
		}
		model.Services[service] = config
	}
	return encode(model)
}

// copyAs returns a model that Compose cannot complete from its own environment.
func (p *Project) copyAs(name string) *types.Project {
	model := p.model.WithoutUnnecessaryResources() // a deep copy
	model.Name = name
	unset := func(_ string, value *string) bool { return value == nil }
	for key, service := range model.Services {
		maps.DeleteFunc(service.Environment, unset)
		if service.Build != nil {
			maps.DeleteFunc(service.Build.Args, unset)
		}
		service.EnvFiles, service.LabelFiles, service.Profiles = nil, nil, nil
		model.Services[key] = service
	}
	return model
}

func withLabels(own types.Labels, more map[string]string) types.Labels {
	all := types.Labels{}
	maps.Copy(all, own)
	maps.Copy(all, more)
	return all
}

// encode escapes each dollar sign: the model is interpolated already.
func encode(model *types.Project) ([]byte, error) {
	data, err := model.MarshalYAML()
	if err != nil {
		return nil, fmt.Errorf("write the Compose project: %w", err)
	}
	return bytes.ReplaceAll(data, []byte("$"), []byte("$$")), nil
}
