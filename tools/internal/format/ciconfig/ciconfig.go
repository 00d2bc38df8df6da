// Package ciconfig reads a project's .gitlab-ci.yml, to tell whether its own jobs and
// cperf's are in the same pipeline. Where a push makes both a branch pipeline and a
// merge request pipeline, only the second decides the merge.
package ciconfig

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/yamlfile"
)

// Workflow gives each push one pipeline: the merge request's, if there is one.
const Workflow = `workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always
`

// GitLab's own limits.
const (
	maxIncludes = 150
	maxExtends  = 11
)

// Pipeline is what a project's configuration says of merge requests.
type Pipeline struct {
	// File is the configuration's path in the repository.
	File                  string
	HasWorkflow, HasCperf bool
	// Unseen names an included file that is not in the repository, and may hold a workflow.
	Unseen string

	root string
	read []string
	jobs map[string]map[string]any
	// ownRules is true if cperf's job has a rule for merge requests.
	ownRules bool
}

// Read follows local includes. Its error is fs.ErrNotExist if the repository has no configuration.
func Read(root string, getenv func(string) string) (*Pipeline, error) {
	p := &Pipeline{File: cmp.Or(getenv("CI_CONFIG_PATH"), ".gitlab-ci.yml"), root: root, jobs: map[string]map[string]any{}}
	return p, p.readFile(filepath.Join(root, p.File))
}

func (p *Pipeline) readFile(file string) error {
	if slices.Contains(p.read, file) || len(p.read) > maxIncludes {
		return nil
	}
	p.read = append(p.read, file)
	content, err := yamlfile.Read(file)
	if err != nil {
		return err
	}
	// A header with inputs may come first.
	for _, document := range documentStart.Split(string(content), -1) {
		var keys map[string]any
		if err := yaml.Unmarshal([]byte(document), &keys); err != nil {
			return yamlfile.Problems(file, []byte(document), err).Err()
		}
		for _, entry := range list(keys["include"]) {
			if err := p.include(entry); err != nil {
				return err
			}
		}
		p.addJobs(keys)
	}
	return nil
}

var (
	documentStart  = regexp.MustCompile(`(?m)^---\s*$`)
	cperfComponent = regexp.MustCompile(`/(tests-performance-local|tests-performance|dotenv-vars)@`)
	cperfJob       = regexp.MustCompile(`^(tests:performance|dotenv-vars|baseline:update)`)
	// Of GitLab's own templates, only these have a workflow.
	workflowTemplate = regexp.MustCompile(`^Workflows/|^Auto-DevOps`)
	globalKeywords   = []string{"spec", "include", "workflow", "default", "stages", "variables", "image", "services", "cache"}
)

func (p *Pipeline) include(entry any) error {
	keys, _ := entry.(map[string]any)
	text := func(key string) string {
		value, _ := keys[key].(string)
		return value
	}
	local, _ := entry.(string)
	switch local = cmp.Or(local, text("local")); {
	case cperfComponent.MatchString(text("component")):
		inputs, _ := keys["inputs"].(map[string]any)
		if p.HasCperf = true; len(list(inputs["rules"])) > 0 {
			p.ownRules = p.ownRules || matchMergeRequests(inputs["rules"])
		} else if len(list(inputs["needs"])) > 0 || inputs["image_variable"] != nil || !strings.Contains(text("component"), "-local@") {
			p.ownRules = true
		}
	case workflowTemplate.MatchString(text("template")):
		p.HasWorkflow = true
	case text("project")+text("remote") != "" || strings.ContainsAny(local, ":$") || strings.Contains(local, "**"):
		p.Unseen = cmp.Or(text("project"), text("remote"), local)
	case local != "":
		files, _ := filepath.Glob(filepath.Join(p.root, path.Join("/", local))) // a bad pattern matches nothing
		for _, file := range files {
			if err := p.readFile(file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pipeline) addJobs(keys map[string]any) {
	for name, value := range keys {
		job, isMapping := value.(map[string]any)
		if name == "workflow" && job["rules"] != nil {
			p.HasWorkflow = true
		} else if isMapping && !slices.Contains(globalKeywords, name) {
			if p.jobs[name] == nil {
				p.jobs[name] = map[string]any{}
			}
			maps.Copy(p.jobs[name], job)
		}
	}
}

// keyword returns a job's own value, or that of the last job that it extends.
func (p *Pipeline) keyword(job, key string, depth int) any {
	if value, has := p.jobs[job][key]; has || depth > maxExtends {
		return value
	}
	for _, parent := range slices.Backward(list(p.jobs[job]["extends"])) {
		if value := p.keyword(fmt.Sprint(parent), key, depth+1); value != nil {
			return value
		}
	}
	return nil
}

// Problem says which jobs do not decide the merge, once cperf is included.
func (p *Pipeline) Problem() (problem cli.Problem, found bool) {
	if p.HasWorkflow || p.Unseen != "" {
		return problem, false
	}
	ownRules := p.ownRules
	var branchOnly, inMergeRequests []string
	for _, name := range slices.Sorted(maps.Keys(p.jobs)) {
		rules, only := p.keyword(name, "rules", 0), p.keyword(name, "only", 0)
		inMergeRequest := matchMergeRequests(rules) || strings.Contains(fmt.Sprint(only), "merge_requests")
		switch {
		case cperfJob.MatchString(name):
			ownRules = ownRules || inMergeRequest
		case strings.HasPrefix(name, "."), p.keyword(name, "script", 0) == nil && p.keyword(name, "trigger", 0) == nil:
		case inMergeRequest:
			inMergeRequests = append(inMergeRequests, name)
		case rules == nil && only == nil:
			branchOnly = append(branchOnly, name)
		}
	}
	problem = cli.Problem{File: p.File, Remedy: "add workflow:rules, so that a push makes one pipeline; cperf init prints them"}
	switch {
	case ownRules && len(branchOnly) > 0:
		problem.Cause = "the job " + branchOnly[0] + " has no rules, so it is not in the merge request pipeline with cperf's job, and cannot block a merge"
	case !ownRules && len(inMergeRequests) > 0:
		problem.Cause = "the job " + inMergeRequests[0] + " makes a merge request pipeline, so cperf's job in the branch pipeline cannot block a merge"
	}
	return problem, problem.Cause != ""
}

var mergeRequestCondition = regexp.MustCompile(`== *["']merge_request_event|\$CI_MERGE_REQUEST_`)

// matchMergeRequests goes by the first rule that names merge requests or has no condition.
func matchMergeRequests(rules any) bool {
	for _, rule := range list(rules) {
		keys, isMapping := rule.(map[string]any)
		if condition, has := keys["if"].(string); isMapping && (!has || mergeRequestCondition.MatchString(condition)) {
			return keys["when"] != "never"
		}
	}
	return false
}

// list flattens what may be one value, a list, or a list of lists.
func list(value any) (items []any) {
	nested, isList := value.([]any)
	if !isList && value != nil {
		return []any{value}
	}
	for _, item := range nested {
		items = append(items, list(item)...)
	}
	return items
}
