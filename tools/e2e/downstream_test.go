package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// handoverSpy notes which secrets each job holds, and then is handover.
const handoverSpy = `#!/bin/sh
echo "$1:${CPERF_GITLAB_TOKEN:+bot}${CPERF_GCP_CREDENTIALS:+cloud}${SHOP_TOKEN:+shop}${OTHER_TOKEN:+other}" >>%q
exec %q "$@"
`

// scopedVariables are the central project's, in gitlab-ci-local's format.
const scopedVariables = `CPERF_GITLAB_TOKEN: {values: {cperf/bot: %s}}
CPERF_GCP_CREDENTIALS: {values: {cperf/cloud: unused-on-loopback}}
SHOP_TOKEN: {values: {cperf/tests/42: the-shops-secret}}
OTHER_TOKEN: {values: {cperf/tests/43: anothers-secret}}
`

// expandedPipeline returns the jobs of the last call of gitlab-ci-local.
func (p *ciProject) expandedPipeline() (jobs map[string]yaml.Node) {
	p.t.Helper()
	if err := yaml.Unmarshal(mustRead(p.t, p.dir, ".gitlab-ci-local", "expanded-gitlab-ci.yml"), &jobs); err != nil {
		p.t.Fatal(err)
	}
	return jobs
}

// forwarded returns what GitLab would send downstream. It reads the template,
// as gitlab-ci-local empties a job that triggers another project.
func (p *ciProject) forwarded(dotenv map[string]string) map[string]string {
	p.t.Helper()
	var bridge struct {
		Variables map[string]string
		Inherit   struct{ Variables any }
		Trigger   map[string]string
	}
	_, jobs := readTemplate(p.t, "tests-performance")
	text, _ := yaml.Marshal(jobs[".cperf-trigger:$[[ inputs.component ]]"]) // it came from YAML
	if err := yaml.Unmarshal(text, &bridge); err != nil {
		p.t.Fatal(err)
	}
	if bridge.Inherit.Variables != false || !maps.Equal(bridge.Trigger, map[string]string{"project": "$[[ inputs.project ]]", "strategy": "mirror"}) {
		p.t.Fatalf("the trigger job would forward more, or go elsewhere: %+v", bridge)
	}
	known := artifact.Variant{Variables: p.variables}.With(dotenv)
	for name, value := range bridge.Variables {
		bridge.Variables[name] = os.Expand(value, func(name string) string { return known[name] })
	}
	return bridge.Variables
}

func TestAMergeRequestIsMeasuredOnTheCentralProjectsMachines(t *testing.T) {
	const dockerfile = "FROM scratch\nCOPY bin/search /search\nENV HIGHLIGHT=%t\nCMD [\"/search\"]\n"
	shop := searchProject(t)
	cloud := gcetest.StartWithSSHD(t, gcetest.Options{})
	cloud.AddVM(gcetest.Zones[0], "database", nil)
	// The central pipeline refuses a PATH among its variables.
	spies := t.TempDir()
	held := filepath.Join(spies, "held")
	if err := os.WriteFile(filepath.Join(spies, "handover"), fmt.Appendf(nil, handoverSpy, held, filepath.Join(binDir(t), "handover")), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", spies+string(filepath.ListSeparator)+os.Getenv("PATH"))

	shop.addTest("performance-test", "search", "count>0")
	shop.write("lib/token.js", "if (!__ENV.SHOP_TOKEN || __ENV.CPERF_GITLAB_TOKEN) throw new Error('wrong secrets');\n")
	shop.write("performance-test/k6-test/test.js", "import '../../lib/token.js';\n"+fmt.Sprintf(pipelineScript, "search", "count>0"))
	shop.write(".gitlab-ci.yml", "variables: {PRIVATE: x}\ninclude:\n"+shop.include("tests-performance", "project: perf/central, budget: 1h, secrets: SHOP_TOKEN"))
	shop.write("Dockerfile", fmt.Sprintf(dockerfile, true))
	base := shop.commit()
	shop.git("switch", "--create", "plain-titles")
	shop.write("Dockerfile", fmt.Sprintf(dockerfile, false))
	head := shop.commit()
	shop.cloneShallow()
	shop.variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = base
	if _, log, code := shop.ciLocal(); code != 0 || strings.Contains(log, "WARN 2") {
		t.Fatalf("upstream: exit %d\n%s", code, log)
	}
	kept := filepath.Join(shop.dir, ".gitlab-ci-local", "artifacts", "dotenv-vars")
	forwarded := shop.forwarded(readDotenv(t, filepath.Join(kept, ".gitlab-ci-reports", "dotenv")))
	jobID, _ := strconv.Atoi(forwarded["JOB_WITH_ARTIFACTS_ID"])
	publish(shop.gitlab, base, head)
	shop.gitlab.Project.AddJob(gitlabtest.Job{
		ID: jobID, Pipeline: 80, Name: "dotenv-vars", Ref: detachedRef, SHA: head, Archive: zipFolder(t, kept, "cperf-handover"),
	})

	central := newCIProject(t, t.TempDir())
	central.write(".gitlab-ci.yml", "include:\n"+central.include("downstream", "")+central.include("sweep", ""))
	central.write("cperf-central.yml", centralPolicy(shop.gitlab, cloud)+"max_budget: 10s\nk6_image: "+testenv.K6Image(t)+"\n")
	central.write(".gitlab-ci-local-variables.yml", fmt.Sprintf(scopedVariables, shop.gitlab.Bot.Token))
	central.commit()
	central.variables = forwarded
	central.variables["CI_PIPELINE_SOURCE"] = "pipeline"
	_, log, code := central.ciLocal()
	// Ten seconds on a busy machine may raise the gate, which only warns.
	if endings := regexp.MustCompile(`(?m)^(fetch|validate|provision|run|destroy|report) +finished in [^A-Z\n]*(WARN 1)? *$`).FindAllString(log, -1); code != 0 || len(endings) != 6 {
		t.Fatalf("downstream: exit %d, want six jobs that pass\n%s", code, log)
	}

	var verdict artifact.Verdict
	central.artifact("report/verdict.json", &verdict)
	note := shop.onlyNote(log)
	if len(verdict.Findings) == 0 || verdict.Commit != head || !strings.Contains(note, base[:8]) || !strings.Contains(note, "budget is cut") {
		t.Errorf("want findings against %s, within the policy's budget:\n%s\n%s", base, note, log)
	}
	// Only an image built from the base's Dockerfile marks up its replies.
	var results artifact.Results
	central.artifact("report/results.json", &results)
	size := map[string]float64{}
	for _, test := range results.Tests {
		size[test.Variant] = test.Metrics["reply_bytes"].Values["avg"]
	}
	if size[artifact.Head] == 0 || size[artifact.Base] <= size[artifact.Head] {
		t.Errorf("want longer replies from base, got %v", size)
	}
	if left := cloud.Leftovers(); len(left) > 0 || len(cloud.Foreign()) != 1 || created(cloud) != 2 {
		t.Errorf("of %d VMs, %v are left, and of others' %v", created(cloud), left, cloud.Foreign())
	}
	want := []string{"destroy:cloud", "fetch:bot", "provision:cloud", "report:bot", "run:shop", "validate:shop"}
	if diff := cmp.Diff(want, slices.Sorted(strings.FieldsSeq(string(mustRead(t, held))))); diff != "" {
		t.Errorf("which job holds which secret: %s", diff)
	}
}

func TestTheCentralPipelineStartsOnlyWhatItsSourceAsksFor(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+p.include("downstream", "registry: registry.invalid/cperf")+p.include("sweep", ""))
	sha := p.commit()
	for source, want := range map[string][]string{"schedule": {"sweep"}, "pipeline": {"destroy", "fetch", "provision", "report", "run", "validate"}} {
		p.variables = map[string]string{"CI_PIPELINE_SOURCE": source, "PROJECT_ID": "42"}
		if got := slices.Sorted(maps.Keys(p.jobs())); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", source, got)
		}
	}
	jobs := map[string]struct {
		When         string
		Dependencies []string
		Image        struct{ Name string }
		Artifacts    struct{ Access string }
		IDTokens     map[string]any `yaml:"id_tokens"`
	}{}
	for name, node := range p.expandedPipeline() {
		if job := jobs[name]; node.Kind == yaml.MappingNode && node.Decode(&job) == nil {
			jobs[name] = job
		}
	}
	for claim, holds := range map[string]bool{
		"destroy and report always run":     jobs["destroy"].When == "always" && jobs["report"].When == "always",
		"cloud jobs take fetch's artifacts": slices.Equal(slices.Concat(jobs["provision"].Dependencies, jobs["destroy"].Dependencies), []string{"fetch", "fetch"}),
		"only members read the key":         jobs["provision"].Artifacts.Access == "developer",
		"the tests get no ID token":         jobs["validate"].IDTokens == nil && jobs["run"].IDTokens == nil && jobs["provision"].IDTokens != nil,
		"no variable picks the image":       jobs["report"].Image.Name == "registry.invalid/cperf:"+sha,
	} {
		if !holds {
			t.Errorf("it is not true that %s: %+v", claim, jobs)
		}
	}
}

func TestEachComponentTriggersAfterItsOwnHandover(t *testing.T) {
	t.Parallel()
	p := newCIProject(t, t.TempDir())
	p.write(".gitlab-ci.yml", "include:\n"+p.include("tests-performance", "project: a/b, component: api, blocking: true, tags: [big]")+
		p.include("tests-performance", "project: a/b, component: web"))
	sha := p.commit()
	jobs := p.jobs()
	api, web, trigger := jobs["dotenv-vars:api"], jobs["dotenv-vars:web"], jobs["tests:performance:web"]
	for claim, holds := range map[string]bool{
		"each has two jobs":           len(jobs) == 4,
		"inputs reach dotenv-vars":    api.Variables["CPERF_BLOCKING"] == "true" && web.Variables["CPERF_BLOCKING"] == "false" && api.Tags != nil && web.Tags == nil,
		"its image is pinned":         api.Variables["CPERF_SHA"] == sha,
		"a faulty test is handed on":  slices.Equal(api.AllowFailure.ExitCodes, []int{2, 3}),
		"a trigger needs its own one": trigger.Needs != nil && len(*trigger.Needs) == 1 && (*trigger.Needs)[0].Job == "dotenv-vars:web",
	} {
		if !holds {
			t.Errorf("it is not true that %s: %+v", claim, jobs)
		}
	}
}

func TestTheTriggerBringsTheSameDotenvVarsAsItsOwnTemplate(t *testing.T) {
	aloneInputs, alone := readTemplate(t, "dotenv-vars")
	inputs, jobs := readTemplate(t, "tests-performance")
	maps.DeleteFunc(jobs, func(name string, _ any) bool { return alone[name] == nil })
	delete(jobs[".cperf-pack:$[[ inputs.component ]]"].(map[string]any), "allow_failure")
	if diff := cmp.Diff(alone, jobs) + cmp.Diff(aloneInputs, inputs[1:], cmp.Transformer("row", inputRow)); diff != "" {
		t.Error(diff)
	}
}
