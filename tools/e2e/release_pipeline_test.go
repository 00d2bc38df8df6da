package e2e_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/k6"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const centralTemplates = ".gitlab/central-templates.yml"

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// ownPipeline is cperf's repository as a mirror under another path has it, with file as its pipeline.
func ownPipeline(t *testing.T, file string, variables map[string]string) *ciProject {
	t.Helper()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", repositoryFile(t, file))
	p.write(centralTemplates, repositoryFile(t, centralTemplates))
	p.commit()
	p.variables = map[string]string{"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BRANCH": "", "CI_PIPELINE_SOURCE": "push"}
	maps.Copy(p.variables, variables)
	return p
}

func TestOnlyASemverTagReleases(t *testing.T) {
	t.Parallel()
	checks := []string{
		"build-image", "build-example", "test", "test-short", "dist", "central-templates",
		"tests:performance-shard:search: [1/2]", "tests:performance-shard:search: [2/2]", "tests:performance:search",
		"dotenv-vars:search", "version-plan",
	}
	recorded := append(slices.Clone(checks), "baseline:update:search")
	released := append(slices.Clone(recorded), "publish-image", "publish-archives", "release")
	for name, c := range map[string]struct {
		variables map[string]string
		want      []string
	}{
		"merge request":  {map[string]string{"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "7"}, checks},
		"default branch": {map[string]string{"CI_COMMIT_BRANCH": "main"}, recorded},
		"semver tag":     {map[string]string{"CI_COMMIT_TAG": "v1.20.0-rc.1"}, released},
		"other tag":      {map[string]string{"CI_COMMIT_TAG": "v1.2"}, recorded},
		"schedule":       {map[string]string{"CI_PIPELINE_SOURCE": "schedule", "CI_COMMIT_BRANCH": "main"}, []string{"vulnerabilities"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jobs := ownPipeline(t, ".gitlab-ci.yml", c.variables).jobs()
			if diff := cmp.Diff(slices.Sorted(slices.Values(c.want)), slices.Sorted(maps.Keys(jobs))); diff != "" {
				t.Errorf("the jobs differ:\n%s", diff)
			}
		})
	}
}

// The project's own pipeline sets the inputs that a mirror sets, and so shows that they suffice.
func TestAMirrorsJobsUseOnlyItsOwnPinnedImages(t *testing.T) {
	t.Parallel()
	pinned := regexp.MustCompile(`^(\$CI_REGISTRY_IMAGE:(\$CPERF_SHA|[0-9a-f]{40})|\$\{IMAGE_PREFIX\}[a-z/]+:\d+\.\d+\.\d+[a-z-]*|\$RELEASE_IMAGE|)$`)
	for _, file := range []string{".gitlab-ci.yml", centralTemplates} {
		p := ownPipeline(t, file, map[string]string{"CI_COMMIT_BRANCH": "main"})
		if got := slices.Collect(maps.Keys(p.jobs())); file == centralTemplates && !slices.Equal(got, []string{"central-image"}) {
			t.Errorf("%s would run %v", file, got)
		}
		sha := p.git("rev-parse", "HEAD")
		for name, node := range p.expanded() {
			var job struct {
				Image     struct{ Name string }
				Variables map[string]string
			}
			if node.Kind != yaml.MappingNode || strings.HasPrefix(name, ".") {
				continue
			} else if err := node.Decode(&job); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if !pinned.MatchString(job.Image.Name) {
				t.Errorf("%s runs in %s", name, job.Image.Name)
			}
			if strings.HasSuffix(job.Image.Name, "$CPERF_SHA") && job.Variables["CPERF_SHA"] != sha {
				t.Errorf("%s runs the image of %q, not of %s", name, job.Variables["CPERF_SHA"], sha)
			}
			if text, err := yaml.Marshal(&node); err != nil || strings.Contains(string(text), "cperf/cperf") {
				t.Errorf("no input moves %s away from cperf/cperf (%v):\n%s", name, err, text)
			}
		}
	}
}

func TestThePipelineIncludesEveryTemplateAtItsOwnCommit(t *testing.T) {
	t.Parallel()
	included := map[string]bool{}
	for _, file := range []string{".gitlab-ci.yml", centralTemplates} {
		var pipeline struct {
			Include []struct {
				Component string
				Inputs    map[string]any
			}
		}
		if err := yaml.Unmarshal([]byte(repositoryFile(t, file)), &pipeline); err != nil {
			t.Fatal(err)
		}
		for _, include := range pipeline.Include {
			name := strings.TrimSuffix(strings.TrimPrefix(include.Component, "$CI_SERVER_FQDN/$CI_PROJECT_PATH/"), "@$CI_COMMIT_SHA")
			included[name] = true
			inputs, _ := readTemplate(t, name)
			for _, input := range inputs {
				delete(include.Inputs, input.name)
			}
			// GitLab refuses an unknown input, which gitlab-ci-local lets pass.
			if len(include.Inputs) > 0 {
				t.Errorf("%s: %s has no inputs %v", file, name, include.Inputs)
			}
		}
	}
	for _, name := range templateNames(t) {
		if !included[name] {
			t.Errorf(".gitlab-ci.yml does not include %s; if it cannot run there, give it `rules: *never`", name)
		}
	}
}

// releaseLinks returns the URLs of the release's assets, as a job with these variables sees them.
func releaseLinks(t *testing.T, variables map[string]string) (urls []string) {
	t.Helper()
	var pipeline struct {
		Job struct {
			Variables map[string]string
			Release   struct {
				Assets struct{ Links []struct{ URL string } }
			}
		} `yaml:"release"`
	}
	if err := yaml.Unmarshal([]byte(repositoryFile(t, ".gitlab-ci.yml")), &pipeline); err != nil {
		t.Fatal(err)
	}
	var value func(string) string
	value = func(name string) string { return variables[name] + os.Expand(pipeline.Job.Variables[name], value) }
	for _, link := range pipeline.Job.Release.Assets.Links {
		urls = append(urls, os.Expand(link.URL, value))
	}
	return urls
}

func TestTheReleaseLinksToWhatWasUploaded(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	p := newCIProject(t, t.TempDir())
	// Cross-compiling takes minutes, and only the archives' names matter here.
	p.write("stub/go", "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\nmkdir \"$2\"\n")
	if err := os.Chmod(filepath.Join(p.dir, "stub", "go"), 0o755); err != nil {
		t.Fatal(err)
	}
	variables := p.gitlab.Env()
	variables["CI_COMMIT_TAG"], variables["CI_JOB_TOKEN"] = "v1.2.3", p.gitlab.Bot.JobToken
	release := func() (log string, code int) {
		var args []string
		for name, value := range variables {
			args = append(args, name+"="+value)
		}
		script := `PATH=$PWD/stub:$PATH VERSION=$CI_COMMIT_TAG DIST=$PWD/dist "$0/.ci/dist" && "$0/.ci/publish" dist/*`
		_, log, code = p.exec("env", append(args, "sh", "-c", script, testenv.Root(t))...)
		return log, code
	}
	if log, code := release(); code == 0 || !strings.Contains(log, "403") {
		t.Errorf("a Reporter's upload was refused, yet exit %d:\n%s", code, log)
	}
	p.gitlab.Project.SetRole(p.gitlab.Bot, gitlabtest.Maintainer)
	if log, code := release(); code != 0 {
		t.Fatalf("exit %d:\n%s", code, log)
	}
	var uploaded []string
	for _, file := range p.gitlab.Project.PackageFiles("cperf", "v1.2.3") {
		uploaded = append(uploaded, p.gitlab.APIURL+"/projects/42/packages/generic/cperf/v1.2.3/"+file.Name)
	}
	links := releaseLinks(t, variables)
	if diff := cmp.Diff(slices.Sorted(slices.Values(uploaded)), slices.Sorted(slices.Values(links))); diff != "" || len(links) != 5 {
		t.Errorf("want links to four archives and their checksums, got %v:\n%s", links, diff)
	}
}

func TestTheImageHoldsTheVersionsThatAreTested(t *testing.T) {
	t.Parallel()
	find := func(file, pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(repositoryFile(t, file))
		if match == nil {
			t.Fatalf("%s does not match %s", file, pattern)
		}
		return match[1]
	}
	for what, versions := range map[string][]string{
		"k6":      {find("Dockerfile", `K6_RELEASE=(\S+)`), find(".ci/with-tools", `k6\) version=(\S+)`), strings.TrimPrefix(k6.DefaultImage, "grafana/k6:")},
		"Compose": {find("Dockerfile", `compose-bin:v(\S+)`), find(".ci/with-tools", `docker-compose\) version=(\S+)`)},
		"py-spy":  {find("Dockerfile", `py-spy==(\S+)`), find(".ci/with-tools", `py-spy\) version=(\S+)`)},
		"rbspy":   {find("Dockerfile", `rbspy:(\S+)-musl`), find(".ci/with-tools", `rbspy\) version=(\S+)`)},
		"Go":      {find("Dockerfile", `golang:(\S+)`), find(".gitlab-ci.yml", `golang:(\S+)`)},
		"Docker":  {find("Dockerfile", `docker:(\S+)-cli`), find("templates/"+localTemplate+".yml", `docker:(\S+)-dind`)},
	} {
		if len(slices.Compact(slices.Clone(versions))) != 1 {
			t.Errorf("%s is pinned to %v", what, versions)
		}
	}
}

func TestAReleasesTemplatesNameItsImageWithoutSpecComponent(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+p.include(localTemplate, ""))
	p.git("config", "user.name", "Test")
	p.git("config", "user.email", "test@example.com")
	main := p.commit()
	if _, log, code := p.exec(filepath.Join(testenv.Root(t), ".ci", "release"), "v1.2.3"); code != 0 {
		t.Fatalf("exit %d:\n%s", code, log)
	}
	if p.git("rev-parse", "HEAD") != main || p.git("rev-parse", "v1.2.3^") != main || p.git("status", "--porcelain") != "" {
		t.Error("want the tag on a child of the branch, and the checkout as it was")
	}
	if found, _, _ := p.exec("git", "grep", "-E", `component\.sha|component: \[`, "v1.2.3", "--", "templates"); found != "" {
		t.Errorf("these lines need GitLab 18.7:\n%s", found)
	}
	p.git("checkout", "v1.2.3")
	if tag := p.jobs()["tests:performance"].Variables["CPERF_SHA"]; tag != "v1.2.3" {
		t.Errorf("the image's tag is %q", tag)
	}
}
