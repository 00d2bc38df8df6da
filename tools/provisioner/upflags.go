package provisioner

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const (
	maxLoadHosts = 32
	// The bounds of Compute Engine's run limit.
	minRunTime, maxRunTime = 30 * time.Second, 120 * 24 * time.Hour
)

type upFlags struct {
	access
	identity
	Plan string `arg:"" help:"The plan.json that validator wrote."`
	Out  string `from:"CPERF_GCP_OUT" default:"hosts.json" placeholder:"FILE" help:"Where to write hosts.json. The private key goes beside it, as hosts.key."`

	Zones           []string `from:"CPERF_GCP_ZONES" placeholder:"ZONE" help:"The zones to try, in order."`
	LoadHosts       int      `from:"CPERF_GCP_LOAD_HOSTS" default:"1" help:"The number of VMs that run k6."`
	MachineType     string   `from:"CPERF_GCP_MACHINE_TYPE" default:"n2-standard-4" help:"The component's machine type."`
	LoadMachineType string   `from:"CPERF_GCP_LOAD_MACHINE_TYPE" placeholder:"TYPE" help:"The load VMs' machine type. Default: the component's."`
	CPUPlatform     string   `name:"cpu-platform" from:"CPERF_GCP_CPU_PLATFORM" placeholder:"NAME" help:"The oldest CPU allowed for --machine-type, such as 'Intel Ice Lake'."`
	Spot            bool     `from:"CPERF_GCP_SPOT" help:"Use Spot VMs, which cost less and may be taken away."`
	Image           string   `from:"CPERF_GCP_IMAGE" default:"projects/cos-cloud/global/images/family/cos-stable" help:"A boot image that has Docker."`
	DiskType        string   `from:"CPERF_GCP_DISK_TYPE" placeholder:"TYPE" help:"The boot disk's type. Default: the balanced one that the machine type accepts."`
	DiskGB          int64    `name:"disk-gb" from:"CPERF_GCP_DISK_GB" default:"30" help:"The boot disk's size."`

	Network         string   `from:"CPERF_GCP_NETWORK" default:"default" help:"A VPC network of the project."`
	Subnetwork      string   `from:"CPERF_GCP_SUBNETWORK" placeholder:"NAME" help:"Its subnetwork in the zone's region."`
	InternalOnly    bool     `from:"CPERF_GCP_INTERNAL_ONLY" help:"Give the VMs no external address."`
	SSHSourceRanges []string `name:"ssh-source-ranges" from:"CPERF_GCP_SSH_SOURCE_RANGES" default:"0.0.0.0/0" help:"The IPv4 ranges that may reach SSH."`
	SSHPort         uint16   `name:"ssh-port" from:"CPERF_GCP_SSH_PORT" default:"22" help:"The port of the image's SSH server."`
	SSHUser         string   `name:"ssh-user" from:"CPERF_GCP_SSH_USER" default:"cperf" help:"The account that gets the run's key."`
	DockerSocket    string   `from:"CPERF_GCP_DOCKER_SOCKET" placeholder:"PATH" help:"The image's Docker socket, if not /var/run/docker.sock."`

	MaxRunTime time.Duration `from:"CPERF_GCP_MAX_RUN_TIME" default:"2h" help:"Compute Engine deletes each VM after this time."`
	Timeout    time.Duration `from:"CPERF_GCP_TIMEOUT" default:"10m" help:"How long the VMs may take to be ready."`
}

var (
	zoneName    = regexp.MustCompile(`^[a-z][-a-z0-9]*[a-z0-9]$`)
	cloudName   = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	accountName = regexp.MustCompile(`^[A-Za-z_][-\w.]{0,31}$`)
)

// check tidies the lists, and reports every mistake that can be seen without the API.
func (f *upFlags) check() error {
	f.Zones, f.SSHSourceRanges = tidy(f.Zones), tidy(f.SSHSourceRanges)
	var mistakes []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			mistakes = append(mistakes, cli.BadInputf(format, args...))
		}
	}
	require(len(f.Zones) > 0, "no zone; give --zones or set CPERF_GCP_ZONES")
	for _, zone := range f.Zones {
		require(zoneName.MatchString(zone), "--zones: %q is not a zone; write it like us-east1-b", zone)
	}
	for _, name := range [][2]string{
		{"machine-type", f.MachineType}, {"load-machine-type", f.LoadMachineType}, {"disk-type", f.DiskType},
		{"network", f.Network}, {"subnetwork", f.Subnetwork},
	} {
		require(name[1] == "" || cloudName.MatchString(name[1]), "--%s %q is not a name; give the short one, in lowercase and without a path", name[0], name[1])
	}
	require(len(f.SSHSourceRanges) > 0, "--ssh-source-ranges is empty; give the range that load-runner connects from")
	for _, source := range f.SSHSourceRanges {
		require(isIPv4Range(source), "--ssh-source-ranges: %q is not an IPv4 range; write it like 203.0.113.0/24", source)
	}
	require(f.LoadHosts >= 1 && f.LoadHosts <= maxLoadHosts, "--load-hosts must be from 1 to %d", maxLoadHosts)
	require(f.DiskGB >= 10, "--disk-gb must be at least 10")
	require(f.SSHPort != 0, "--ssh-port must be from 1 to 65535")
	require(accountName.MatchString(f.SSHUser), "--ssh-user %q is not an account name; use letters, digits and dashes", f.SSHUser)
	require(f.MaxRunTime >= minRunTime && f.MaxRunTime <= maxRunTime, "--max-run-time must be from 30s to 120 days")
	require(f.Timeout > 0, "--timeout must be above zero")
	return errors.Join(mistakes...)
}

func tidy(list []string) []string {
	var items []string
	for item := range strings.FieldsSeq(strings.Join(list, " ")) {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func isIPv4Range(text string) bool {
	if !strings.Contains(text, "/") {
		text += "/32"
	}
	prefix, err := netip.ParsePrefix(text)
	return err == nil && prefix.Addr().Is4()
}
