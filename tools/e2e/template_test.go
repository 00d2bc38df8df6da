package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

const localTemplate = "tests-performance-local"

// expandedJob is a job after includes, inputs and extends have been resolved.
type expandedJob struct {
	Stage        string
	Needs        *[]struct{ Job string }
	Tags         *[]string
	Rules        []any
	Image        struct{ Name string }
	Services     []struct{ Name, Alias string }
	Variables    map[string]string
	BeforeScript []string     `yaml:"before_script"`
	AllowFailure allowFailure `yaml:"allow_failure"`
	Artifacts    struct {
		Paths, Exclude []string
		Reports        map[string]string
	}
}

// allowFailure is either true, for any failure, or a list of exit codes.
type allowFailure struct {
	Any       bool
	ExitCodes []int `yaml:"exit_codes"`
}

func (a *allowFailure) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&a.Any)
	}
	type plain allowFailure
	return node.Decode((*plain)(a))
}

// jobs returns the jobs that would run, having checked them against GitLab's schema.
func (p *ciProject) jobs() map[string]expandedJob {
	p.t.Helper()
	out, log, code := p.ciLocal("--list-json")
	var listed []struct{ Name, When string }
	if err := json.Unmarshal([]byte(out[max(strings.Index(out, "[\n"), 0):]), &listed); err != nil || code != 0 {
		p.t.Fatalf("exit %d, %v:\n%s", code, err, log)
	}
	nodes := p.expanded()
	jobs := map[string]expandedJob{}
	for _, entry := range listed {
		var job expandedJob
		if err := new(nodes[entry.Name]).Decode(&job); err != nil {
			p.t.Fatal(err)
		}
		if entry.When != "never" {
			jobs[entry.Name] = job
		}
	}
	return jobs
}

// expanded returns the last listed pipeline, with the jobs that its rules leave out.
func (p *ciProject) expanded() map[string]yaml.Node {
	p.t.Helper()
	expanded, err := os.ReadFile(filepath.Join(p.dir, ".gitlab-ci-local", "expanded-gitlab-ci.yml"))
	if err != nil {
		p.t.Fatal(err)
	}
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal(expanded, &nodes); err != nil {
		p.t.Fatal(err)
	}
	return nodes
}

func TestTheIncludeLineAloneGivesOneJob(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "default:\n  before_script: [npm ci]\ninclude:\n"+p.include(localTemplate, ""))
	sha := p.commit()
	jobs := p.jobs()
	job, ok := jobs["tests:performance"]
	if !ok || len(jobs) != 1 {
		t.Fatalf("want tests:performance alone, got %+v", jobs)
	}
	for claim, holds := range map[string]bool{
		"keeps the order of stages":         job.Stage == "test" && job.Needs == nil,
		"keeps the pipeline's default tags": job.Tags == nil,
		"drops its default before_script":   len(job.BeforeScript) == 0,
		"pins its image to the include":     job.Image.Name == "$CI_REGISTRY/cperf/cperf:$CPERF_SHA" && job.Variables["CPERF_SHA"] == sha,
		"brings dind with TLS":              len(job.Services) == 1 && job.Variables["DOCKER_TLS_VERIFY"] == "1",
		"leaves the raw samples out":        slices.Equal(job.Artifacts.Exclude, []string{"cperf-out/**/samples.json.gz"}),
		"warns for the gate and the note":   slices.Equal(job.AllowFailure.ExitCodes, []int{1, 4}),
	} {
		if !holds {
			t.Errorf("it is not true that the job %s: %+v", claim, job)
		}
	}

	p.variables = map[string]string{"CI_DEFAULT_BRANCH": "main"}
	for branch, want := range map[string]int{"main": 1, "topic": 1} {
		p.variables["CI_COMMIT_BRANCH"] = branch
		if got := len(p.jobs()); got != want {
			t.Errorf("a push to %s gives %d jobs, want %d", branch, got, want)
		}
	}
}

func TestOneIncludesInputsDoNotReachAnothersJob(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "image-build: {stage: build, script: [make]}\ninclude:\n"+
		p.include(localTemplate, "")+
		p.include(localTemplate, "component: api, stage: deploy, needs: [{job: image-build}], tags: [big, quiet], dind: false, blocking: true")+
		p.include(localTemplate, "component: web")+
		p.include(localTemplate, "component: nightly, rules: [{if: $NIGHTLY}]"))
	p.commit()
	jobs := p.jobs()
	if len(jobs) != 4 {
		t.Fatalf("want the build and three more jobs, got %+v", jobs)
	}
	plain, api, web := jobs["tests:performance"], jobs["tests:performance:api"], jobs["tests:performance:web"]
	for claim, holds := range map[string]bool{
		"api waits for the build":     api.Stage == "deploy" && api.Needs != nil && len(*api.Needs) == 1 && (*api.Needs)[0].Job == "image-build",
		"api has its tags":            cmp.Equal(api.Tags, &[]string{"big", "quiet"}),
		"api leaves Docker alone":     api.Services == nil && !strings.Contains(fmt.Sprint(api.Variables), "DOCKER_"),
		"api's gate blocks":           slices.Equal(api.AllowFailure.ExitCodes, []int{4}),
		"web keeps the defaults":      web.Needs == nil && web.Tags == nil && len(web.Services) == 1 && slices.Contains(web.AllowFailure.ExitCodes, 1),
		"the plain job does too":      plain.Needs == nil && plain.Tags == nil && plain.Variables["CPERF_COMPONENT"] == "",
		"artifacts are apart":         slices.Equal(api.Artifacts.Paths, []string{"cperf-out/api/"}) && web.Artifacts.Reports["junit"] == "cperf-out/web/junit.xml",
		"one report feeds the widget": plain.Artifacts.Reports["load_performance"] != "" && api.Artifacts.Reports["load_performance"]+web.Artifacts.Reports["load_performance"] == "",
	} {
		if !holds {
			t.Errorf("it is not true that %s: %+v", claim, jobs)
		}
	}
}

func TestAComponentsNameCannotLeaveTheArtifactFolder(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+p.include(localTemplate, "component: ../api"))
	p.commit()
	if _, log, code := p.ciLocal("--list"); code == 0 || !strings.Contains(log, "does not match") {
		t.Errorf("exit %d:\n%s", code, log)
	}
}
