package e2e_test

import (
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

const versionsTemplate = "version-compare"

// Release 1.10 takes some fifty times the CPU. With these margins nothing else
// counts, however busy the machine is, and the verdicts come early.
const releasesSettings = `ready: {path: /health}
round: 1s
warmup: 0s
margins: {cpu: 80%, median: 100000%, p90: 100000%, memory: 100000%, errors: 100 points}
`

const releasesScript = `import http from 'k6/http';

export const options = {
  scenarios: { search: { executor: 'constant-arrival-rate', rate: 4, duration: '5s', preAllocatedVUs: 8 } },
  thresholds: { http_reqs: ['count>0'] },
};

export default function () {
  http.get(__ENV.BASE_URL + '/search?q=red+wool+jacket');
}
`

// versionsProject returns a repository whose scheduled pipeline includes the template.
func versionsProject(t *testing.T, dir, inputs string) *ciProject {
	t.Helper()
	p := newCIProject(t, dir)
	maps.DeleteFunc(p.variables, func(name, _ string) bool { return strings.HasPrefix(name, "CI_MERGE_REQUEST") })
	p.variables["CI_PIPELINE_SOURCE"] = "schedule"
	p.variables["PATH"] = binDir(t) + string(filepath.ListSeparator) + os.Getenv("PATH")
	p.write("parent.yml", "include:\n"+p.include(versionsTemplate, inputs))
	return p
}

// generate runs the parent pipeline. gitlab-ci-local starts no child, so that
// becomes the project's pipeline, with the variables that the trigger job forwards.
func (p *ciProject) generate(suffix, list string) {
	p.t.Helper()
	p.write("performance-test/versions.yml", list)
	p.write(".gitlab-ci.yml", p.read("parent.yml"))
	p.commit()
	jobs := p.jobs()
	if got := slices.Sorted(maps.Keys(jobs)); !slices.Equal(got, []string{"version-compare" + suffix, "version-plan" + suffix}) {
		p.t.Fatalf("the parent's jobs are %q", got)
	}
	if _, log, code := p.ciLocal("version-plan" + suffix); code != 0 {
		p.t.Fatalf("exit %d:\n%s", code, log)
	}
	p.write(".gitlab-ci.yml", p.read("cperf-versions/pipeline.yml"))
	for name, value := range jobs["version-compare"+suffix].Variables {
		p.variables[name] = os.Expand(value, func(name string) string { return p.variables[name] })
	}
}

func (p *ciProject) read(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

// buildReleases makes the search example's images, under a name of this test's own.
func buildReleases(p *ciProject) {
	p.t.Helper()
	compose := testenv.Tool(p.t, "docker-compose")
	p.variables["DOCKER_HOST"], p.variables["CI_REGISTRY_IMAGE"] = testenv.Docker(p.t), "cperf-releases-"+strings.ToLower(rand.Text())
	run := func(program string, args ...string) {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "DOCKER_HOST="+p.variables["DOCKER_HOST"], "CI_REGISTRY_IMAGE="+p.variables["CI_REGISTRY_IMAGE"])
		if out, err := cmd.CombinedOutput(); err != nil {
			p.t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
		}
	}
	run(testenv.Tool(p.t, "make"), "releases", "COMPOSE="+compose)
	p.t.Cleanup(func() {
		for _, release := range []string{"1.8", "1.9", "1.10", "1.11"} {
			run("env", "IMAGE_TAG="+release, compose, "-p", p.variables["CI_REGISTRY_IMAGE"], "-f", "performance-test/setup/docker-compose.yml", "down", "--rmi", "all")
		}
	})
}

// cpuVerdicts returns, for each comparison CSV, its verdict on CPU if it has an interval.
func (p *ciProject) cpuVerdicts() map[string]string {
	p.t.Helper()
	verdicts := map[string]string{}
	for _, name := range p.filesIn("cperf-versions/comparisons") {
		rows, err := csv.NewReader(strings.NewReader(p.read("cperf-versions/comparisons/" + name))).ReadAll()
		if err != nil {
			p.t.Fatal(err)
		}
		for _, row := range rows {
			if row[0] == "search" && row[1] == artifact.MetricCPU && row[6] != "" && row[7] != "" {
				verdicts[name] = row[5]
			}
		}
	}
	return verdicts
}

func (p *ciProject) filesIn(dir string) []string {
	entries, _ := os.ReadDir(filepath.Join(p.dir, dir)) // callers compare it with what they expect
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestASlowReleaseOpensAnIssueAndItsFixClosesIt(t *testing.T) {
	testenv.Tool(t, "k6")
	p := versionsProject(t, copyExample(t, "search"), "dind: false, budget: 3m")
	buildReleases(p)
	p.write("performance-test/cperf.yml", releasesSettings)
	p.write("performance-test/k6-test/search.js", releasesScript)
	if err := os.Remove(filepath.Join(p.dir, "performance-test/k6-test/product.js")); err != nil {
		t.Fatal(err)
	}
	fourVersions := p.read("performance-test/versions.yml")
	month := func(list, state string, results []string, verdicts map[string]string) {
		t.Helper()
		p.generate("", list)
		_, log, code := p.ciLocal()
		issues := p.gitlab.Project.Issues()
		if code != 0 || len(issues) != 1 || issues[0].State != state || !strings.Contains(issues[0].Title, "1.10") {
			t.Fatalf("exit %d, want one issue that is %s: %+v\n%s", code, state, issues, log)
		}
		if diff := cmp.Diff([]any{results, verdicts}, []any{p.filesIn("cperf-versions/results"), p.cpuVerdicts()}); diff != "" {
			t.Fatalf("%s\n%s", diff, log)
		}
		if strings.Contains(p.read(".gitlab-ci.yml"), "pages") {
			t.Error("the site would be deployed to Pages unasked")
		}
		if site := p.read("cperf-versions/site/index.html"); !strings.Contains(site, "1.9_to_1.10.csv") {
			t.Errorf("the site does not offer the comparison:\n%s", site)
		}
		if err := os.RemoveAll(filepath.Join(p.dir, "cperf-versions")); err != nil {
			t.Fatal(err)
		}
	}
	verdicts := map[string]string{"1.8_to_1.9.csv": "unchanged", "1.9_to_1.10.csv": "regressed"}
	month(strings.Replace(fourVersions, "  - 1.11\n", "", 1), gitlabtest.Opened, []string{"1.10.csv", "1.8.csv", "1.9.csv"}, verdicts)
	verdicts["1.10_to_1.11.csv"], verdicts["1.9_to_1.11.csv"] = "improved", "unchanged"
	month(fourVersions, gitlabtest.Closed, []string{"1.10.csv", "1.11.csv", "1.8.csv", "1.9.csv"}, verdicts)
}

// The example's Compose file can build its image, which must not pass for a release.
func TestAReleaseWithoutAnImageIsAGapAndIsNotBuilt(t *testing.T) {
	testenv.Tool(t, "k6")
	p := &ciProject{t: t, dir: copyExample(t, "search")}
	p.write("performance-test/versions.yml", "variable: IMAGE_TAG\nversions: [0.1, 0.2]\n")
	_, log, code := p.exec("env", "DOCKER_HOST="+testenv.Docker(t), filepath.Join(binDir(t), "version-matrix"), "run", "--set", "PULL_POLICY=never")
	if code != 3 || !strings.Contains(log, "0.1 is a gap: the image example-search:0.1") || !strings.Contains(log, "0.2 is a gap") {
		t.Errorf("exit %d:\n%s", code, log)
	}
}

func TestTheGeneratedJobsFollowTheInputs(t *testing.T) {
	t.Parallel()
	p := versionsProject(t, t.TempDir(), "component: api, tags: [big, 'no'], timeout: 3h, pages: true, image: tools:1")
	var names []string
	for minor := range 12 {
		names = append(names, fmt.Sprint("12.", minor))
	}
	p.generate(":api", "variable: TAG\nversions_per_job: 3\nextra_pairs: [[12.8, 12.10]]\nversions: ["+strings.Join(names, ", ")+"]")
	listed, log, code := p.ciLocal("--list") // which checks GitLab's schema
	if code != 0 || strings.Count(listed, "compare 12.") != 7 {
		t.Fatalf("exit %d, want 7 jobs that compare:\n%s", code, log)
	}
	var child map[string]any
	if err := yaml.Unmarshal([]byte(p.read(".gitlab-ci.yml")), &child); err != nil {
		t.Fatal(err)
	}
	defaults, measuring, last := child["default"].(map[string]any), child[".measure"].(map[string]any), child["merge and publish"].(map[string]any)
	for claim, holds := range map[string]bool{
		"jobs are named after versions": child["compare 12.8 to 12.10"] != nil && child["also compare 12.8 to 12.10"] != nil,
		"they have the image and tags":  defaults["image"].(map[string]any)["name"] == "tools:1" && cmp.Equal(defaults["tags"], []any{"big", "no"}),
		"they have the timeout":         measuring["timeout"] == "3h",
		"the last always runs":          last["when"] == "always" && last["needs"] == nil,
		"the site is deployed":          child["deploy the site"] != nil,
	} {
		if !holds {
			t.Errorf("it is not true that %s:\n%s", claim, p.read(".gitlab-ci.yml"))
		}
	}

	_, local := readTemplate(t, localTemplate)
	dind := local[".cperf-dind:true"].(map[string]any)
	dind["services"].([]any)[0].(map[string]any)["name"] = "docker:28.5.1-dind"
	if diff := cmp.Diff(dind, map[string]any{"services": measuring["services"], "variables": measuring["variables"]}); diff != "" {
		t.Errorf("the jobs reach Docker in another way than %s:\n%s", localTemplate, diff)
	}
}
