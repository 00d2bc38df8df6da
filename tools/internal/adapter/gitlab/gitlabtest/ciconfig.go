package gitlabtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	configFile  = ".gitlab-ci.yml"
	maxIncludes = 150
	maxParallel = 200
)

var (
	globalKeys = []string{"default", "include", "stages", "variables", "workflow", "image", "services", "cache", "before_script", "after_script"}
	sourceRule = regexp.MustCompile(`^\$CI_PIPELINE_SOURCE == "(\w+)"$`)

	errNoConfig = errors.New("missing CI config file")
	errFiltered = errors.New("pipeline filtered out by workflow rules")
)

// ciConfig is as much of a configuration as decides who may run what: local
// includes, stages, tags, when, parallel, and workflow rules on the source.
type ciConfig struct {
	Stages   []string
	Default  struct{ Tags []string }
	Workflow struct {
		Name  string
		Rules []struct{ If, When string }
	}
	// jobs are in the order of their stages, and have no ids.
	jobs []Job
}

// config returns what a commit's pipeline is made from.
func (p *Project) config(sha string) (ciConfig, error) {
	files := p.repository.files[sha]
	if text, ok := files[configFile]; ok {
		return parseConfig(text, files)
	}
	if !p.settings.AutoDevOps {
		return ciConfig{}, errNoConfig
	}
	return parseConfig("auto-devops-build: {stage: build, script: build}", nil)
}

func parseConfig(text string, files map[string]string) (config ciConfig, err error) {
	keys, includes := map[string]yaml.Node{}, 0
	if err := gather(text, files, keys, &includes); err != nil {
		return config, err
	}
	for key, into := range map[string]any{"stages": &config.Stages, "default": &config.Default, "workflow": &config.Workflow} {
		if node, ok := keys[key]; ok {
			err = errors.Join(err, node.Decode(into))
		}
	}
	if config.Stages == nil {
		config.Stages = []string{"build", "test", "deploy"}
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(globalKeys, name) && !strings.HasPrefix(name, ".") {
			err = cmp.Or(err, config.addJob(name, keys[name]))
		}
	}
	if err == nil && len(config.jobs) == 0 {
		err = errors.New("jobs config should contain at least one visible job")
	}
	slices.SortStableFunc(config.jobs, func(a, b Job) int { return slices.Index(config.Stages, a.Stage) - slices.Index(config.Stages, b.Stage) })
	return config, err
}

// gather collects the top-level keys of a file and of those that it includes.
func gather(text string, files map[string]string, keys map[string]yaml.Node, includes *int) error {
	var own map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &own); err != nil {
		return err
	}
	var entries []*yaml.Node
	if node, ok := own["include"]; node.Kind == yaml.SequenceNode {
		entries = node.Content
	} else if ok {
		entries = []*yaml.Node{&node}
	}
	for _, entry := range entries {
		var include struct{ Local string }
		if entry.Decode(&include) != nil {
			include.Local = entry.Value
		}
		included, ok := files[strings.TrimPrefix(include.Local, "/")]
		if *includes++; *includes > maxIncludes {
			return fmt.Errorf("maximum of %d nested includes are allowed", maxIncludes)
		} else if !ok {
			return fmt.Errorf("local file `%s` does not exist", include.Local)
		}
		if err := gather(included, files, keys, includes); err != nil {
			return err
		}
	}
	maps.Copy(keys, own)
	return nil
}

func (c *ciConfig) addJob(name string, node yaml.Node) error {
	job := struct {
		Stage, When string
		Tags        []string
		Parallel    int
		Script      any
	}{Stage: "test", Tags: c.Default.Tags}
	switch err := node.Decode(&job); {
	case err != nil:
		return err
	case job.Script == nil:
		return fmt.Errorf("jobs:%s config should implement the script keyword", name)
	case job.Parallel > maxParallel:
		return fmt.Errorf("jobs:%s:parallel config must be less than or equal to %d", name, maxParallel)
	case !slices.Contains(c.Stages, job.Stage):
		return fmt.Errorf("%s job: chosen stage %s does not exist", name, job.Stage)
	}
	for i := range max(job.Parallel, 1) {
		made := Job{Name: name, Stage: job.Stage, Tags: job.Tags, Status: "created"}
		if job.Parallel > 0 {
			made.Name = fmt.Sprintf("%s %d/%d", name, i+1, job.Parallel)
		}
		if job.When == "manual" {
			made.Status = "manual"
		}
		c.jobs = append(c.jobs, made)
	}
	return nil
}

// admits applies the workflow rules. A condition that is not modelled holds.
func (c *ciConfig) admits(source string) bool {
	for _, rule := range c.Workflow.Rules {
		if match := sourceRule.FindStringSubmatch(rule.If); match == nil || match[1] == source {
			return rule.When != "never"
		}
	}
	return len(c.Workflow.Rules) == 0
}
