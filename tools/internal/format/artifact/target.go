package artifact

import "time"

// The kinds of Target.
const (
	TargetCompose = "compose"
	TargetCommand = "command"
	TargetURL     = "url"
)

// Target says how the component starts. In Build, Command, URL and the seed's
// command, ${NAME} stands for one of the variant's variables or a secret.
type Target struct {
	Kind string `json:"kind"`

	ComposeFile string `json:"compose_file,omitempty"`
	// Service is the main service. For a command or a URL it is the component's name.
	Service string `json:"service"`
	// OneOff lists services that must exit with 0 before the tests begin.
	OneOff []string `json:"one_off,omitempty"`
	// Allow lists the opt-ins of the infrastructure's owner: the Allow constants.
	Allow []string `json:"allow,omitempty"`

	// Build runs once per variant, before Command. Both run in Dir.
	Build   []string `json:"build,omitempty"`
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Port is set for a command that ignores $PORT and listens here instead.
	Port int `json:"port,omitempty"`

	URL string `json:"url,omitempty"`

	// Scheme is http or https, for a Compose project or a command.
	Scheme string `json:"scheme,omitempty"`
	// Path ends the scripts' BASE_URL, for a Compose project.
	Path  string `json:"path,omitempty"`
	Ready Ready  `json:"ready"`
	Seed  *Seed  `json:"seed,omitempty"`
}

// NamedServices returns the Compose services that the target names.
func (t Target) NamedServices() []string {
	names := append([]string{t.Service}, t.OneOff...)
	if t.Seed != nil {
		names = append(names, t.Seed.Service)
	}
	return names
}

// What a Compose file may use only with an opt-in.
const (
	AllowPrivileged   = "privileged"
	AllowHostNetwork  = "host-network"
	AllowDockerSocket = "docker-socket"
)

// Ready says when a started component counts as answering.
type Ready struct {
	Path string `json:"path"`
	// Status is the one status that means ready; 0 accepts any below 500.
	Status  int           `json:"status,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}

// Seed is a command that fills a started component with data. The NAME=value
// lines that it prints become variables of the scripts.
type Seed struct {
	Command []string `json:"command"`
	// Service is the Compose service to run it in; without one it runs in the test folder.
	Service string        `json:"service,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}
