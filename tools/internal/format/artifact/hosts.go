package artifact

// HostsFile is the name of Hosts in an output folder.
const HostsFile = "hosts.json"

// Hosts is hosts.json, a public format: the SSH machines that a run uses. Each
// needs a Docker engine and nothing else. People may write it by hand.
type Hosts struct {
	Header
	// Component runs the Compose project. A URL target needs none.
	Component *Host `json:"component_host,omitempty"`
	// Load runs k6. Several share each test between them.
	Load []Host `json:"load_hosts"`
}

func (*Hosts) kind() kind { return kind{HostsFile, "gcp-provisioner", "load_hosts"} }

// Host is one machine.
type Host struct {
	Name string `json:"name,omitempty"`
	// Address is host or host:port, for SSH.
	Address string `json:"address"`
	User    string `json:"user"`
	// KeyFile is the private key's path, absolute or relative to hosts.json.
	KeyFile string `json:"key_file"`
	// HostKeys pins the machine: one or more public keys, as "type base64".
	HostKeys []string `json:"host_keys"`
	// InternalAddress is the IP address at which the load hosts reach it. It defaults to Address's.
	InternalAddress string `json:"internal_address,omitempty"`
	// DockerSocket defaults to /var/run/docker.sock.
	DockerSocket string `json:"docker_socket,omitempty"`

	MachineType string `json:"machine_type,omitempty"`
	CPUPlatform string `json:"cpu_platform,omitempty"`
	Zone        string `json:"zone,omitempty"`
	// Spot marks a machine that the cloud may take away at any time.
	Spot bool `json:"spot,omitempty"`
}
