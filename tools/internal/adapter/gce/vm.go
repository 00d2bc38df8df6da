package gce

import (
	"context"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
)

//go:embed startup.sh
var startupScript string

// VM describes a machine. It gets no service account, and admits one SSH key.
type VM struct {
	Name, Zone               string
	MachineType, CPUPlatform string
	Spot                     bool

	Image string
	// DiskType defaults to one that the machine type accepts.
	DiskType string
	DiskGB   int64

	Network, Subnetwork string
	InternalOnly        bool
	Tags                []string

	// User must be a plain account name, as it enters the startup script.
	User, AuthorizedKey string
	SSHPort             uint16
}

// Region returns the region of a zone.
func Region(zone string) string { return zone[:max(strings.LastIndex(zone, "-"), 0)] }

// NewVM prepares the creation of a VM that Compute Engine itself deletes at the
// end of the batch's lifetime.
func (c *Client) NewVM(batch Batch, vm VM) *Creation {
	instance := &computepb.Instance{
		Name:              &vm.Name,
		Labels:            batch.labels(),
		MachineType:       new("zones/" + vm.Zone + "/machineTypes/" + vm.MachineType),
		Tags:              &computepb.Tags{Items: vm.Tags},
		Disks:             []*computepb.AttachedDisk{vm.disk(batch)},
		NetworkInterfaces: []*computepb.NetworkInterface{vm.networkInterface()},
		Scheduling:        vm.scheduling(batch),
		Metadata:          vm.metadata(),
	}
	if vm.CPUPlatform != "" {
		instance.MinCpuPlatform = &vm.CPUPlatform
	}
	return c.newCreation(Resource{vm.Name, vm.Zone}, func(ctx context.Context, id *string) (*compute.Operation, error) {
		return c.instances.Insert(ctx, &computepb.InsertInstanceRequest{Project: c.project, Zone: vm.Zone, InstanceResource: instance, RequestId: id})
	})
}

// hyperdiskOnly lists the machine series that take no Persistent Disk.
var hyperdiskOnly = []string{"c4", "c4a", "c4d", "n4", "n4a", "n4d"}

func (vm VM) disk(batch Batch) *computepb.AttachedDisk {
	diskType := vm.DiskType
	if diskType == "" {
		diskType = "pd-balanced"
		if series, _, _ := strings.Cut(vm.MachineType, "-"); slices.Contains(hyperdiskOnly, series) {
			diskType = "hyperdisk-balanced"
		}
	}
	return &computepb.AttachedDisk{
		Boot:       new(true),
		AutoDelete: new(true),
		InitializeParams: &computepb.AttachedDiskInitializeParams{
			SourceImage: &vm.Image,
			DiskType:    new("zones/" + vm.Zone + "/diskTypes/" + diskType),
			DiskSizeGb:  &vm.DiskGB,
			Labels:      batch.labels(),
		},
	}
}

func (vm VM) networkInterface() *computepb.NetworkInterface {
	nic := &computepb.NetworkInterface{Network: new("global/networks/" + vm.Network)}
	if vm.Subnetwork != "" {
		nic.Subnetwork = new("regions/" + Region(vm.Zone) + "/subnetworks/" + vm.Subnetwork)
	}
	if !vm.InternalOnly {
		nic.AccessConfigs = []*computepb.AccessConfig{{Type: new("ONE_TO_ONE_NAT")}}
	}
	return nic
}

func (vm VM) scheduling(batch Batch) *computepb.Scheduling {
	// A standard E2 refuses TERMINATE, and a Spot VM cannot migrate.
	model, maintenance := "STANDARD", "MIGRATE"
	if vm.Spot {
		model, maintenance = "SPOT", "TERMINATE"
	}
	return &computepb.Scheduling{
		ProvisioningModel:         &model,
		OnHostMaintenance:         &maintenance,
		AutomaticRestart:          new(false),
		MaxRunDuration:            &computepb.Duration{Seconds: new(batch.seconds())},
		InstanceTerminationAction: new("DELETE"),
	}
}

func (vm VM) metadata() *computepb.Metadata {
	item := func(key, value string) *computepb.Items { return &computepb.Items{Key: &key, Value: &value} }
	return &computepb.Metadata{Items: []*computepb.Items{
		item("ssh-keys", vm.User+":"+vm.AuthorizedKey),
		item("block-project-ssh-keys", "TRUE"),
		// With OS Login the key above would be ignored.
		item("enable-oslogin", "FALSE"),
		item("enable-guest-attributes", "TRUE"),
		// An update that downloads during a test would be measured with it.
		item("cos-update-strategy", "update_disabled"),
		item("startup-script", strings.NewReplacer("@USER@", vm.User, "@PORT@", strconv.Itoa(int(vm.SSHPort))).Replace(startupScript)),
	}}
}
