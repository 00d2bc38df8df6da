package handover

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/handover/internal/bundle"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/format/config"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/spelling"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// The tokens that an artifact can be fetched with.
const (
	byBotToken = "bot-token"
	byJobToken = "job-token"
)

var optIns = []string{artifact.AllowPrivileged, artifact.AllowHostNetwork, artifact.AllowDockerSocket}

// policy is cperf-central.yml: all that the central project's owner decides.
type policy struct {
	APIURL        string            `yaml:"api_url"`
	FetchWith     string            `yaml:"fetch_with"`
	MaxArtifactMB uint32            `yaml:"max_artifact_mb"`
	MaxUnpackedMB uint32            `yaml:"max_unpacked_mb"`
	MaxFiles      uint32            `yaml:"max_files"`
	MaxBudget     time.Duration     `yaml:"max_budget"`
	NoHelpers     bool              `yaml:"no_helpers"`
	K6Image       string            `yaml:"k6_image"`
	Store         string            `yaml:"store"`
	GCP           map[string]option `yaml:"gcp"`
	Variables     map[string]string `yaml:"variables"`
	Projects      []grant           `yaml:"projects"`

	file string
	text []byte
}

// grant is what a project, or each project below GROUP/*, may have.
type grant struct {
	Path    string            `yaml:"path"`
	Secrets []string          `yaml:"secrets"`
	Allow   []string          `yaml:"allow"`
	GCP     map[string]option `yaml:"gcp"`
}

// option is the value of one of gcp-provisioner's flags. A list is joined by commas.
type option string

func (o *option) UnmarshalYAML(node *yaml.Node) error {
	items := []string{node.Value}
	if node.Kind != yaml.ScalarNode {
		if err := node.Decode(&items); err != nil {
			return err
		}
	}
	*o = option(strings.Join(items, ","))
	return nil
}

func readPolicy(file string) (*policy, error) {
	text, err := yamlfile.Read(file)
	if err != nil {
		return nil, cli.Problem{File: file, Cause: "cannot be read: " + err.Error(), Remedy: "commit it at the root of the central project"}.Err()
	}
	p := &policy{FetchWith: byBotToken, MaxArtifactMB: 200, MaxUnpackedMB: 1000, MaxFiles: 100_000, MaxBudget: 5 * time.Minute, file: file, text: text}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(p); err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlfile.Problems(file, text, err).Err()
	}
	return p, p.check().Err()
}

func (p *policy) check() (problems cli.Problems) {
	require := func(holds bool, near, cause, remedy string) {
		if !holds {
			problems = append(problems, cli.Problem{File: p.file, Line: p.lineOf(near), Cause: cause, Remedy: remedy})
		}
	}
	require(p.APIURL != "", "api_url:", "api_url is missing", "add it, as in https://gitlab.example.com/api/v4")
	require(p.GCP["project"] != "" && p.GCP["zones"] != "", "gcp:", "gcp needs project and zones", "add them")
	require(p.FetchWith == byBotToken || p.FetchWith == byJobToken, "fetch_with:",
		fmt.Sprintf("fetch_with cannot be %q", p.FetchWith), spelling.Remedy(p.FetchWith, []string{byBotToken, byJobToken}))
	require(p.MaxBudget > 0, "max_budget:", "max_budget is not above zero", "give a time such as 5m")
	require(p.Store != "gitlab", "store:", "store must name its project", "write gitlab:GROUP/PROJECT")
	require(len(p.Projects) > 0, "projects:", "no project may use this one", "list them under projects")
	for _, g := range p.Projects {
		group, _ := strings.CutSuffix(g.Path, "/*")
		require(strings.Contains(g.Path, "/") && !strings.Contains(group, "*"), "path: "+g.Path,
			fmt.Sprintf("%q is not a project's path", g.Path), "write GROUP/PROJECT, or GROUP/* for all below a group")
		for _, name := range accessOptions {
			require(g.GCP[name] == "", "path: "+g.Path, fmt.Sprintf("%s has a gcp %s of its own, which destroy and sweep would not use", g.Path, name), "remove it")
		}
		for _, word := range g.Allow {
			require(slices.Contains(optIns, word), word, fmt.Sprintf("allow cannot hold %q", word), spelling.Remedy(word, optIns))
		}
		for _, name := range g.Secrets {
			cause, remedy := config.NameFault(name)
			require(cause == "", name, cause, remedy)
			require(!strings.HasPrefix(name, "CPERF_GCP_"), name, name+" is the cloud's, which tests never get", "remove it")
		}
	}
	return problems
}

// lineOf returns the first line that holds a text outside a comment, or 0.
func (p *policy) lineOf(text string) int {
	return 1 + slices.IndexFunc(strings.Split(string(p.text), "\n"), func(line string) bool {
		code, _, _ := strings.Cut(line, "#")
		return strings.Contains(code, text)
	})
}

// grantFor returns the first entry that covers a project.
func (p *policy) grantFor(project string) (grant, error) {
	for _, g := range p.Projects {
		path, asked := strings.ToLower(g.Path), strings.ToLower(project)
		if group, whole := strings.CutSuffix(path, "*"); path == asked || whole && strings.HasPrefix(asked, group) {
			return g, nil
		}
	}
	return grant{}, cli.BadInputf("the project %s may not use this central project; its owner can add it under projects in %s", project, p.file)
}

func (p *policy) limits() bundle.Limits {
	return bundle.Limits{Bytes: int64(p.MaxUnpackedMB) << 20, Files: int(p.MaxFiles)}
}
