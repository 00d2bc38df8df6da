package gcetest

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"
)

var (
	validName        = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	validLabel       = regexp.MustCompile(`^[a-z][-_a-z0-9]{0,62}=[-_a-z0-9]{0,63}$`)
	validMetadataKey = regexp.MustCompile(`^[-\w]{1,127}$`)
	validImage       = regexp.MustCompile(`^(projects/[^/]+/)?global/images/(family/)?[^/]+$`)
	validNetwork     = regexp.MustCompile(`^(projects/[^/]+/)?global/networks/[^/]+$`)

	// diskTypes lists the boot disks of each machine series that the fake knows.
	diskTypes = map[string][]string{
		"e2": {"pd-balanced", "pd-ssd", "pd-standard"},
		"n2": {"pd-balanced", "pd-ssd", "pd-standard"},
		"c3": {"pd-balanced", "pd-ssd", "hyperdisk-balanced"},
		"c4": {"hyperdisk-balanced"},
		"n4": {"hyperdisk-balanced"},
	}
)

func checkVM(zone string, vm *computepb.Instance) *apiError {
	series, _, _ := strings.Cut(strings.TrimPrefix(vm.GetMachineType(), "zones/"+zone+"/machineTypes/"), "-")
	switch {
	case diskTypes[series] == nil:
		return invalid("resource.machineType", vm.GetMachineType())
	case series == "e2" && vm.GetMinCpuPlatform() != "":
		return invalid("resource.minCpuPlatform", vm.GetMinCpuPlatform())
	}
	return cmp.Or(
		checkNames(append([]string{vm.GetName()}, vm.GetTags().GetItems()...)),
		checkAnnotations(vm), checkDisks(series, vm.GetDisks()), checkInterfaces(zone, vm.GetNetworkInterfaces()), checkScheduling(series, vm.GetScheduling()),
	)
}

func checkNames(names []string) *apiError {
	for _, name := range names {
		if !validName.MatchString(name) {
			return invalid("resource.name", name)
		}
	}
	return nil
}

func checkAnnotations(vm *computepb.Instance) *apiError {
	for key, value := range vm.GetLabels() {
		if !validLabel.MatchString(key + "=" + value) {
			return invalid("resource.labels", key+"="+value)
		}
	}
	seen := map[string]bool{}
	for _, item := range vm.GetMetadata().GetItems() {
		if !validMetadataKey.MatchString(item.GetKey()) || seen[item.GetKey()] || len(item.GetValue()) > 256<<10 {
			return invalid("resource.metadata", item.GetKey())
		}
		seen[item.GetKey()] = true
	}
	return nil
}

func checkDisks(series string, disks []*computepb.AttachedDisk) *apiError {
	if len(disks) == 0 || !disks[0].GetBoot() {
		return invalid("resource.disks", "no boot disk")
	}
	switch disk := disks[0].GetInitializeParams(); {
	case !validImage.MatchString(disk.GetSourceImage()):
		return invalid("resource.disks[0].initializeParams.sourceImage", disk.GetSourceImage())
	case !slices.Contains(diskTypes[series], path.Base(disk.GetDiskType())):
		return invalid("resource.disks[0].initializeParams.diskType", disk.GetDiskType())
	}
	return nil
}

func checkInterfaces(zone string, nics []*computepb.NetworkInterface) *apiError {
	if len(nics) == 0 || !validNetwork.MatchString(nics[0].GetNetwork()) {
		return invalid("resource.networkInterfaces", nics)
	}
	region := zone[:strings.LastIndex(zone, "-")]
	if subnetwork := nics[0].GetSubnetwork(); subnetwork != "" && !strings.HasPrefix(subnetwork, "regions/"+region+"/subnetworks/") {
		return invalid("resource.networkInterfaces[0].subnetwork", subnetwork)
	}
	return nil
}

func checkScheduling(series string, s *computepb.Scheduling) *apiError {
	spot, limit := s.GetProvisioningModel() == "SPOT", s.GetMaxRunDuration()
	switch {
	case limit != nil && (limit.GetSeconds() < 30 || limit.GetSeconds() > 120*24*60*60):
		return invalid("resource.scheduling.maxRunDuration", limit.GetSeconds())
	case limit != nil && !spot && s.GetInstanceTerminationAction() == "":
		return invalid("resource.scheduling.instanceTerminationAction", "")
	case spot && s.GetAutomaticRestart():
		return invalid("resource.scheduling.automaticRestart", true)
	case spot && s.GetOnHostMaintenance() == "MIGRATE", !spot && series == "e2" && s.GetOnHostMaintenance() == "TERMINATE":
		return invalid("resource.scheduling.onHostMaintenance", s.GetOnHostMaintenance())
	}
	return nil
}

func checkRule(rule *computepb.Firewall) *apiError {
	for _, source := range rule.GetSourceRanges() {
		_, prefixErr := netip.ParsePrefix(source)
		if _, addressErr := netip.ParseAddr(source); prefixErr != nil && addressErr != nil {
			return invalid("resource.sourceRanges", source)
		}
	}
	switch {
	case !validNetwork.MatchString(rule.GetNetwork()):
		return invalid("resource.network", rule.GetNetwork())
	case (len(rule.GetAllowed()) == 0) == (len(rule.GetDenied()) == 0):
		return invalid("resource.allowed", "exactly one of allowed and denied is needed")
	case rule.GetPriority() < 0 || rule.GetPriority() > 65535:
		return invalid("resource.priority", rule.GetPriority())
	}
	return checkNames(slices.Concat([]string{rule.GetName()}, rule.GetSourceTags(), rule.GetTargetTags()))
}
