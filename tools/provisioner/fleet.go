package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// The roles of the VMs, which are also their network tags.
const (
	roleComponent = "component"
	roleLoad      = "load"
)

// fleet is the VMs and firewall rules of one attempt.
type fleet struct {
	flags         upFlags
	client        *gce.Client
	progress      *cli.Progress
	batch         gce.Batch
	authorizedKey string
	hasComponent  bool

	// Each is recorded here before it is requested.
	vms, rules []*gce.Creation
}

func (f *fleet) create(ctx context.Context) (hosts *artifact.Hosts, err error) {
	group, ctx := errgroup.WithContext(ctx)
	for _, rule := range f.firewall() {
		creation := f.client.NewRule(f.batch, rule)
		f.rules = append(f.rules, creation)
		group.Go(func() error { return creation.Do(ctx) })
	}
	group.Go(func() (err error) {
		hosts, err = f.createInSomeZone(ctx)
		return err
	})
	err = group.Wait()
	return hosts, err
}

// firewall closes the VMs to all but SSH and the load. Without the rule that
// denies, the default network would admit every other VM of the project.
func (f *fleet) firewall() []gce.Rule {
	component, load := []string{f.batch.Name(roleComponent)}, []string{f.batch.Name(roleLoad)}
	all := []string{component[0], load[0]}
	network := f.flags.Network
	rules := []gce.Rule{
		{Name: f.batch.Name("ssh"), Network: network, TCPPort: f.flags.SSHPort, SourceRanges: f.flags.SSHSourceRanges, TargetTags: all},
		{Name: f.batch.Name("deny"), Network: network, Deny: true, SourceRanges: []string{"0.0.0.0/0"}, TargetTags: all},
	}
	if f.hasComponent {
		// All ports, as load-runner chooses the published ones later.
		rules = append(rules, gce.Rule{Name: f.batch.Name("traffic"), Network: network, SourceTags: load, TargetTags: component})
	}
	return rules
}

// createInSomeZone keeps all VMs in one zone, since a hop between zones would be measured.
func (f *fleet) createInSomeZone(ctx context.Context) (*artifact.Hosts, error) {
	var failures []error
	overQuota := map[string]bool{}
	for _, zone := range f.flags.Zones {
		if overQuota[gce.Region(zone)] {
			continue
		}
		if len(failures) > 0 {
			f.progress.Warnf("%v; trying %s", failures[len(failures)-1], zone)
			if err := undo(ctx, f.vms); err != nil {
				return nil, err
			}
		}
		hosts, err := f.createIn(ctx, zone)
		quota := errors.Is(err, gce.ErrQuota)
		if curable := quota || errors.Is(err, gce.ErrExhausted) || errors.Is(err, gce.ErrLost); !curable || ctx.Err() != nil {
			return hosts, err
		}
		if quota {
			overQuota[gce.Region(zone)] = true
		}
		failures = append(failures, err)
	}
	remedy := "add zones to --zones, choose another machine type, or try later"
	if len(overQuota) > 0 {
		remedy = "raise the quota, or add a zone of another region to --zones"
	}
	return nil, fmt.Errorf("no zone could provide the VMs; %s\n%w", remedy, errors.Join(failures...))
}

func (f *fleet) createIn(ctx context.Context, zone string) (*artifact.Hosts, error) {
	hosts := &artifact.Hosts{Load: make([]artifact.Host, f.flags.LoadHosts)}
	group, ctx := errgroup.WithContext(ctx)
	start := func(vm gce.VM, host *artifact.Host) {
		creation := f.client.NewVM(f.batch, vm)
		f.vms = append(f.vms, creation)
		f.progress.Infof("creating %s (%s)", creation, vm.MachineType)
		group.Go(func() (err error) {
			*host, err = f.boot(ctx, creation, vm)
			return err
		})
	}
	if f.hasComponent {
		hosts.Component = new(artifact.Host)
		start(f.vm(zone, roleComponent, "", f.flags.MachineType), hosts.Component)
	}
	for i := range hosts.Load {
		start(f.vm(zone, roleLoad, strconv.Itoa(i+1), cmp.Or(f.flags.LoadMachineType, f.flags.MachineType)), &hosts.Load[i])
	}
	return hosts, group.Wait()
}

func (f *fleet) vm(zone, role, number, machineType string) gce.VM {
	vm := gce.VM{
		Name: f.batch.Name(role + number), Zone: zone, MachineType: machineType, Spot: f.flags.Spot,
		Image: f.flags.Image, DiskType: f.flags.DiskType, DiskGB: f.flags.DiskGB,
		Network: f.flags.Network, Subnetwork: f.flags.Subnetwork, InternalOnly: f.flags.InternalOnly, Tags: []string{f.batch.Name(role)},
		User: f.flags.SSHUser, AuthorizedKey: f.authorizedKey, SSHPort: f.flags.SSHPort,
	}
	// A platform belongs to a machine series: load VMs of another would be refused.
	if machineType == f.flags.MachineType {
		vm.CPUPlatform = f.flags.CPUPlatform
	}
	return vm
}

func (f *fleet) boot(ctx context.Context, creation *gce.Creation, vm gce.VM) (artifact.Host, error) {
	if err := creation.Do(ctx); err != nil {
		return artifact.Host{}, err
	}
	machine, err := f.client.AwaitBoot(ctx, creation.Resource)
	if err != nil {
		return artifact.Host{}, err
	}
	address := cmp.Or(machine.ExternalIP, machine.InternalIP)
	f.progress.Infof("%s is ready at %s", vm.Name, address)
	return artifact.Host{
		Name:            vm.Name,
		Address:         net.JoinHostPort(address, strconv.Itoa(int(vm.SSHPort))),
		User:            vm.User,
		KeyFile:         filepath.Base(keyPath(f.flags.Out)),
		HostKeys:        machine.HostKeys,
		InternalAddress: machine.InternalIP,
		DockerSocket:    f.flags.DockerSocket,
		MachineType:     vm.MachineType,
		CPUPlatform:     machine.CPUPlatform,
		Zone:            vm.Zone,
		Spot:            vm.Spot,
	}, nil
}
