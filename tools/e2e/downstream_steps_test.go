package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gitlab.com/cperf/cperf/tools/internal/adapter/gce/gcetest"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitlab/gitlabtest"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

func TestCPTsVariablesAndFolderAloneGiveAComparison(t *testing.T) {
	testenv.Tool(t, "k6")
	c := newCentralJobs(t, "")
	if err := os.CopyFS(filepath.Join(c.shop, "gateway", "load"), os.DirFS(filepath.Join(c.shop, "performance_tests"))); err != nil {
		t.Fatal(err)
	}
	c.keep("gateway", detachedRef, headSHA)
	for name, value := range map[string]string{
		"JOB_WITH_ARTIFACTS": "dotenv-vars", "PARENT_PIPELINE_SOURCE": "merge_request_event", "PARENT_PIPELINE_CONTEXT": "7",
		"COMPONENT_MR_CI_COMMIT_SHA": headSHA[:8], "COMPONENT_SERVICE_NAME": "gateway",
		"TEST_FILE_LOCATION": "gateway/load/k6_test", "DOCKER_COMPOSE_FILE_LOCATION": "gateway/load/setup/docker-compose.yml",
	} {
		c.env[name] = value
	}
	c.job("fetch", 0)
	c.job("validate", 0)
	plan := c.plan()
	var images []string
	for _, variant := range plan.Variants {
		images = append(images, variant.Variables["CI_REGISTRY_IMAGE"]+":"+variant.Variables["COMPONENT_MR_CI_COMMIT_SHA"])
	}
	if diff := cmp.Diff([]string{"registry.invalid/team/shop:bbbbbbbb", "registry.invalid/team/shop:cccccccc"}, images); diff != "" || plan.Component != "gateway" {
		t.Errorf("%s: %s", plan.Component, diff)
	}
}

func TestFreeTextReachesThePlanUnchanged(t *testing.T) {
	testenv.Tool(t, "k6")
	c := newCentralJobs(t, "")
	c.write(c.shop, "performance_tests/cperf.yml", "component: 50%a% $off\npass_variables: [PRICE]\n")
	c.pack(0)
	want := map[string]string{
		"JOB_WITH_ARTIFACTS": "dotenv-vars", "JOB_WITH_ARTIFACTS_ID": "900", "COMPONENT_MR_CI_COMMIT_SHA": "cccccccc",
		"TEST_FILE_LOCATION": "performance_tests/k6_test/a.js", "DOCKER_COMPOSE_FILE_LOCATION": "performance_tests/setup/docker-compose.yml",
	}
	if diff := cmp.Diff(want, readDotenv(t, c.shop)); diff != "" {
		t.Error(diff)
	}
	c.keep("cperf-handover", "topic", headSHA)
	c.job("fetch", 0)
	c.job("validate", 0)
	plan := c.plan()
	if plan.Component != "50%a% $off" || plan.Variants[0].Ref != baseSHA || plan.Variants[1].Variables["PRICE"] != "$5 or 10%x%" || strings.Contains(strings.Join(plan.Warnings, ""), "PRICE") {
		t.Errorf("%+v", plan)
	}
}

func TestATokenIsNeverPacked(t *testing.T) {
	c := newCentralJobs(t, "")
	if log := c.pack(2, "--variables=AUTH=Bearer the-jobs-token"); !strings.Contains(log, "the value of AUTH holds a secret") {
		t.Error(log)
	}
}

func TestAMistakeUpstreamReachesTheNoteWithoutAMachine(t *testing.T) {
	testenv.Tool(t, "k6")
	c := newCentralJobs(t, "")
	c.write(c.shop, "performance_tests/k6_test/a.js", "export default function ( {\n")
	c.pack(2, "--component=api")
	c.keep("cperf-handover", detachedRef, headSHA)
	c.job("fetch", 2)
	c.job("destroy", 0)
	c.job("report", 3)
	c.noteSays("api", "performance_tests/k6_test/a.js")
}

func TestThePolicyDecidesWhatATestMayUse(t *testing.T) {
	testenv.Tool(t, "k6")
	for want, files := range map[string][2]string{
		"may not have the secret OTHER_TOKEN": {"cperf.yml", "secrets: [SHOP_TOKEN, OTHER_TOKEN]"},
		"target.command would run":            {"cperf.yml", "target: {command: [./serve]}"},
		"seed.command would run":              {"cperf.yml", "seed: {command: [./seed]}"},
		"--allow privileged":                  {"setup/docker-compose.yml", "services: {api: {image: a, ports: [80], privileged: true}}"},
	} {
		t.Run(want, func(t *testing.T) {
			c := newCentralJobs(t, "")
			c.env["CPERF_ALLOW"], c.env["SHOP_TOKEN"], c.env["OTHER_TOKEN"] = "privileged", "the-shops-secret", "anothers-secret"
			c.write(c.shop, "performance_tests/"+files[0], files[1])
			c.keep("performance_tests", detachedRef, headSHA)
			c.job("fetch", 0)
			c.job("validate", 2)
			c.job("report", 3)
			c.noteSays(want)
		})
	}
}

func TestAFailureToProvisionReachesTheNote(t *testing.T) {
	c := newCentralJobs(t, "")
	c.cloud.Intercept(func(call gcetest.Call) gcetest.Fault {
		if call.Route == gcetest.InsertVM {
			return gcetest.Quota
		}
		return ""
	})
	c.keep("performance_tests", detachedRef, headSHA)
	c.job("fetch", 0)
	c.job("provision", 3)
	c.job("report", 3)
	c.noteSays("QUOTA")
}

func TestForwardedVariablesSteerNoJobThatHoldsACredential(t *testing.T) {
	c := newCentralJobs(t, "")
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s", r.URL) }))
	defer other.Close()
	for name, value := range map[string]string{
		"CI_API_V4_URL": other.URL, "CPERF_INFLUX_URL": other.URL, "CPERF_STORE": other.URL + "?bucket=b", "CI_JOB_URL": other.URL,
		"CPERF_GCP_LOAD_HOSTS": "9", "CPERF_GCP_PROJECT": "another", "CPERF_GCP_DRY_RUN": "true", "CI_MERGE_REQUEST_IID": "8",
	} {
		c.env[name] = value
	}
	c.keep("performance_tests", detachedRef, headSHA)
	c.job("fetch", 0)
	c.job("provision", 0)
	c.cloud.Age(24 * time.Hour)
	c.job("sweep", 0)
	if left := c.cloud.Leftovers(); created(c.cloud) != 2 || len(left) > 0 {
		t.Errorf("of %d VMs, %v are left", created(c.cloud), left)
	}
	c.measured(true)
	c.job("report", 0)
	if note := c.gitlab.MergeRequest.NotesBy(c.gitlab.Bot); len(note) != 1 || strings.Contains(note[0].Body, other.URL) || strings.Contains(note[0].Body, "billing") {
		t.Errorf("%+v", note)
	}
}

func TestTheReportsExitCodeFollowsTheGate(t *testing.T) {
	testenv.Tool(t, "k6")
	for flag, code := range map[string]int{"--blocking=false": 1, "--blocking=true": 5} {
		t.Run(flag, func(t *testing.T) {
			c := newCentralJobs(t, "")
			c.pack(0, flag)
			c.keep("cperf-handover", detachedRef, headSHA)
			c.job("fetch", 0)
			c.job("report", 3)
			c.noteSays("killed")
			c.measured(false)
			c.job("report", code)
			c.noteSays("count")
			c.gitlab.Inject(gitlabtest.Fault{Status: http.StatusForbidden, Times: 2})
			c.job("report", code)
			c.measured(true)
			c.job("report", 4)
		})
	}
}

func TestALinkAmongTheRunsArtifactsIsNotFollowed(t *testing.T) {
	c := newCentralJobs(t, "")
	c.keep("performance_tests", detachedRef, headSHA)
	c.job("fetch", 0)
	c.measured(true)
	if err := os.Symlink(filepath.Join(c.central, "cperf-central.yml"), filepath.Join(c.central, "cperf-out", "run", "failure.txt")); err != nil {
		t.Fatal(err)
	}
	c.job("report", 3)
	c.noteSays("not a plain file")
}

func TestOnlyAVerifiedDefaultBranchUpdatesTheBaseline(t *testing.T) {
	for ref, want := range map[string]int{"main": 1, "lone": 0, "topic": 0, detachedRef: 0} {
		t.Run(ref, func(t *testing.T) {
			c := newCentralJobs(t, "store: gitlab:perf/central\n")
			central := c.gitlab.AddProject(1, "perf/central")
			central.AddMember(c.gitlab.Bot)
			central.SetRole(c.gitlab.Bot, gitlabtest.Developer)
			c.keep("performance_tests", ref, headSHA)
			c.job("fetch", 0)
			c.measured(true)
			log := c.job("report", 0)
			c.job("report", 0)
			var baseline artifact.Baseline
			err := artifact.Read(filepath.Join(c.central, "cperf-out", "report", artifact.BaselineFile), &baseline)
			if err != nil || len(baseline.Runs) != want || want > 0 && (baseline.Project != "team/shop" || baseline.Commit != headSHA) {
				t.Errorf("%v: %+v\n%s", err, baseline, log)
			}
		})
	}
}
