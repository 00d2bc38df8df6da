package scaffold

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"gitlab.com/cperf/cperf/tools/internal/adapter/compose"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

const defaultPort = 8080

// component is what the starter files say of the service under test.
type component struct {
	// Starts is true if a Compose file, or a file that is kept, says how it starts.
	Starts              bool
	Command, Build, URL string
	Port                int
	Service, Scheme     string
	HealthPath          string
	// Scripts are relative to the test folder, and Path ends their BASE_URL.
	Scripts   []string
	Path      string
	Variables map[string]string

	addresses
	// pathChosen is true once a script relies on Path.
	pathChosen bool
	// sources is the folder of its code.
	sources string
}

// setup is the Compose file of the test folder. Paths are relative to that file.
type setup struct {
	Include   []string
	EnvFile   string
	Built     *built
	overrides overrides
}

// built is a service that the repository has only a Dockerfile for.
type built struct {
	Name, Context, Dockerfile string
	Port                      int
	DependsOn                 []string
}

var (
	composeFiles = []*regexp.Regexp{
		regexp.MustCompile(`^compose\.ya?ml$`),
		regexp.MustCompile(`^docker-compose\.ya?ml$`),
		regexp.MustCompile(`^(docker-)?compose[._-](ci|local|dev|development)\.ya?ml$`),
		regexp.MustCompile(`^(docker-)?compose[._-].+\.ya?ml$`),
	}
	dockerfiles = []*regexp.Regexp{
		regexp.MustCompile(`^([Dd]ocker|Container)file$`),
		regexp.MustCompile(`^Dockerfile[._-]prod(uction)?$|^prod(uction)?\.Dockerfile$`),
		regexp.MustCompile(`^Dockerfile[._-]\w+$|\.[Dd]ockerfile$`),
	}
	// packagingFolder holds a Dockerfile that is built from the component's top.
	packagingFolder = regexp.MustCompile(`^(\.?docker|build|deploy(ments?)?|ci|infra|ops|packaging|cmd)/`)
)

// containerize drafts the Compose file, if the repository has one or a Dockerfile.
func (d *Draft) containerize(ctx context.Context, c *component, api *document) error {
	composed, err := d.choose(d.flags.Compose, d.flags.Dockerfile == "", composeFiles)
	if err != nil {
		return err
	}
	dockerfile, err := d.choose(d.flags.Dockerfile, true, dockerfiles)
	if err != nil {
		return err
	}
	var file setup
	var others []string
	if composed == "" && d.flags.Service != "" {
		return cli.BadInputf("--service applies only to a Compose file, and none was found; name one with --compose")
	} else if composed != "" {
		if others, err = d.reuse(ctx, composed, dockerfile != "", c, api, &file); err != nil {
			return err
		}
	}
	if c.Service == "" && dockerfile == "" {
		return nil
	} else if c.Service == "" {
		file.Built = d.build(dockerfile, others, c, api)
	}
	c.Starts = true
	d.add("setup/docker-compose.yml", file)
	if !file.overrides.empty() {
		d.add("setup/"+overridesFile, file.overrides)
	}
	return nil
}

// choose returns a flag's file, else the best that a search finds, else "".
func (d *Draft) choose(flag string, search bool, patterns []*regexp.Regexp) (string, error) {
	if flag != "" {
		return d.given(flag)
	}
	if found := d.repo.find(2, patterns...); search && len(found) > 0 {
		return found[0], nil
	}
	return "", nil
}

func (d *Draft) build(dockerfile string, others []string, c *component, api *document) *built {
	if c.sources = filepath.Dir(dockerfile); packagingFolder.MatchString(relativeTo(d.repo.dir, dockerfile)) {
		c.sources = d.repo.dir
	}
	for c.Service = d.name(); slices.Contains(others, c.Service); {
		c.Service += "-app"
	}
	last := readStage(beginning(dockerfile), "")
	_, c.HealthPath = probed(last.healthCheck)
	if c.Port = cmp.Or(c.Port, last.port()); c.Port == 0 {
		c.Port = d.guessPort(c, api, "setup/docker-compose.yml")
	}
	d.foundf("%s builds the component: the service %s, on port %d.", d.relative(dockerfile), c.Service, c.Port)
	port := compose.Port{Declared: c.Port, Inside: c.Port}
	c.loadedAt(compose.Service{Name: c.Service, Ports: []compose.Port{port}})
	if len(others) > 0 {
		d.guessf("the Compose file has only supporting services; give %s their addresses under environment in setup/docker-compose.yml", c.Service)
	}
	return &built{Name: c.Service, Context: d.fromSetup(c.sources), Dockerfile: relativeTo(c.sources, dockerfile), Port: c.Port, DependsOn: others}
}

// guessPort is for a container that does not say where it listens.
func (d *Draft) guessPort(c *component, api *document, writtenTo string) int {
	port, source := d.repo.listensOn(c.sources)
	if port == 0 && api != nil {
		port, source = webPort(api.Port), api.file
	}
	if port == 0 {
		d.guessf("nothing says which port %s listens on; it gets PORT=%d, so if it ignores that, correct %s", c.Service, defaultPort, writtenTo)
		return defaultPort
	}
	d.guessf("port %d is a guess from %s; if it is wrong, correct %s", port, d.relative(source), writtenTo)
	return port
}

func (d *Draft) fromSetup(path string) string {
	return relativeTo(filepath.Join(d.Folder, "setup"), path)
}
