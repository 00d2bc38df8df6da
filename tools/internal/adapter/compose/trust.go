package compose

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// containedCapabilities are Docker's defaults, and those that databases and
// profilers ask for and that do not reach beyond the container.
var containedCapabilities = []string{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE",
	"NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	"IPC_LOCK", "NET_ADMIN", "NET_BROADCAST", "SYS_NICE", "SYS_PTRACE", "SYS_RESOURCE",
}

var engineSocket = regexp.MustCompile(`/(docker(\.raw)?|podman|containerd)\.sock$`)

// needs reports a feature whose opt-in was not given.
func (l *loading) needs(optIn string, at position, what string) {
	if !slices.Contains(l.Allow, optIn) {
		l.report(at, what+" gives access to the Docker host", fmt.Sprintf("remove it, or have the runner's owner opt in with --allow %s", optIn))
	}
}

// foreign reports whether a mode joins a namespace from outside the project.
func foreign(mode string) bool { return mode == "host" || strings.HasPrefix(mode, "container:") }

func (l *loading) checkPrivileges(c types.ContainerSpec, at locator) {
	for key, used := range map[string]bool{"privileged": c.Privileged, "devices": len(c.Devices) > 0, "device_cgroup_rules": len(c.DeviceCgroupRules) > 0} {
		if used {
			l.needs(artifact.AllowPrivileged, at(key), key)
		}
	}
	for key, mode := range map[string]string{"pid": c.Pid, "ipc": c.Ipc, "uts": c.Uts, "userns_mode": c.UserNSMode, "cgroup": c.Cgroup} {
		if foreign(mode) {
			l.needs(artifact.AllowPrivileged, at(key), key+": "+mode)
		}
	}
	for _, capability := range c.CapAdd {
		if !slices.Contains(containedCapabilities, strings.TrimPrefix(strings.ToUpper(capability), "CAP_")) {
			l.needs(artifact.AllowPrivileged, at("cap_add", capability), "cap_add: "+capability)
		}
	}
	for _, option := range c.SecurityOpt {
		if !strings.HasPrefix(option, "no-new-privileges") {
			l.needs(artifact.AllowPrivileged, at("security_opt", option), "security_opt: "+option)
		}
	}
	for _, source := range c.VolumesFrom {
		if strings.HasPrefix(source, "container:") {
			l.needs(artifact.AllowPrivileged, at("volumes_from", source), "volumes_from: "+source)
		}
	}
	if foreign(c.NetworkMode) {
		l.needs(artifact.AllowHostNetwork, at("network_mode"), "network_mode: "+c.NetworkMode)
	}
	if c.UseAPISocket {
		l.needs(artifact.AllowDockerSocket, at("use_api_socket"), "use_api_socket")
	}
}

func (l *loading) checkBuildPrivileges(build *types.BuildConfig, at locator) {
	if build.Privileged {
		l.needs(artifact.AllowPrivileged, at("privileged"), "a privileged build")
	}
	if foreign(build.Network) {
		l.needs(artifact.AllowHostNetwork, at("network"), "network: "+build.Network)
	}
	for _, entitlement := range build.Entitlements {
		optIn := artifact.AllowPrivileged
		if entitlement == "network.host" {
			optIn = artifact.AllowHostNetwork
		}
		l.needs(optIn, at("entitlements", entitlement), "the entitlement "+entitlement)
	}
}

func (l *loading) checkBind(source string, at position) {
	if engineSocket.MatchString(source) {
		l.needs(artifact.AllowDockerSocket, at, "mounting "+source)
	} else if l.confine(at, "the bind mount", source) {
		l.warnOfLocked(at, source)
	}
}

// checkVolume looks for a host folder or device behind a named volume.
func (l *loading) checkVolume(volume types.VolumeConfig, at locator) {
	device, options := volume.DriverOpts["device"], strings.Split(volume.DriverOpts["o"], ",")
	switch {
	case slices.Contains(options, "bind") || slices.Contains(options, "rbind"):
		// compose-go resolves the path only where the driver is spelt out.
		volume.DriverOpts["device"] = absolute(filepath.Dir(l.File), device)
		l.checkBind(volume.DriverOpts["device"], at("driver_opts", "device"))
	case device != "" && !slices.Contains([]string{"tmpfs", "nfs", "nfs4", "cifs"}, volume.DriverOpts["type"]):
		l.needs(artifact.AllowPrivileged, at("driver_opts", "device"), "mounting the device "+device)
	}
}
